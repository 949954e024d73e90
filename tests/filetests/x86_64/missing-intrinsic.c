// A configure script that only compiles must learn which intrinsics exist.
// run: passel cc -O2 -S -o - %s
// check: rdrand %
// nextln: setc
// fail: passel cc -DMISSING -c %s
// check: error: implicit declaration of function '_xbegin'
#include <immintrin.h>

int present(unsigned long long *number) { return _rdrand64_step(number); }

#ifdef MISSING
int missing(void) { return _xbegin(); }
#endif
