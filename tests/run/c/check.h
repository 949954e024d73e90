#include <stdio.h>
#include <stdlib.h>

#define CHECK(...) ((__VA_ARGS__) ? (void)0 : (printf("%s:%d: %s\n", __FILE__, __LINE__, #__VA_ARGS__), exit(1)))
#define HAS_TYPE(value, type) _Generic(value, type: 1, default: 0)
