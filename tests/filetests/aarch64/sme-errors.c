// fail: passel cc --target=aarch64-linux-gnu -march=armv9-a+sme -O2 -S %s -DCASE=1
// check: this call shares ZA, but the caller has none
// fail: passel cc --target=aarch64-linux-gnu -march=armv9-a+sme -O2 -S %s -DCASE=2
// check: scalable values cannot be passed across a change of streaming mode
// fail: passel cc --target=aarch64-linux-gnu -march=armv9-a+sme -O2 -S %s -DCASE=3
// check: a call can pass 8 scalable vectors and 4 predicates
// fail: passel cc --target=aarch64-linux-gnu -march=armv9-a+sme -O2 -S %s -DCASE=4
// check: has no fixed size
// check: the only supported state is "za"
// check: must follow a function's parameters
// check: but was 'void (void) streaming'
// fail: passel cc --target=aarch64-linux-gnu -O2 -S %s -DCASE=5
// check: streaming mode and ZA need `+sme`
#if CASE < 5
#include <arm_sme.h>
#endif

#if CASE == 1
void f(void) __arm_streaming { svzero_za(); }
#elif CASE == 2
void f(svbool_t p, svfloat32_t v) __arm_inout("za") { svmopa_za32_m(0, p, p, v, v); }
#elif CASE == 3
void f(svbool_t a, svbool_t b, svbool_t c, svbool_t d, svbool_t e) {}
#elif CASE == 4
int size = sizeof(svint32_t);
void lookup(void) __arm_in("zt0");
__arm_streaming int object;
void twice(void) __arm_streaming;
void twice(void);
#else
void g(void) __arm_streaming;
void f(void) { g(); }
#endif
