/* glibc says which functions have vector forms only to GCC 6 and later. */
#include <features.h>
#pragma push_macro("__GNUC_PREREQ")
#undef __GNUC_PREREQ
#define __GNUC_PREREQ(major, minor) ((major) <= 6)
#include_next <bits/math-vector.h>
#pragma pop_macro("__GNUC_PREREQ")
