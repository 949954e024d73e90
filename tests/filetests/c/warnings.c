// fail: passel cc -c -std=c23 %s
// check: error: implicit declaration of function 'unknown'
// run: passel cc -c %s
// check: warning: implicit declaration of function 'unknown'
// check: warning: returning 'int *' as 'long *' mixes incompatible pointer types
// not: silenced
// check: warning: control can reach the end of 'sign' without returning a value
// not: forever
// run: echo quiet && test -z "$(passel cc -c -w %s 2>&1)"
// check: quiet
// fail: passel cc -c -Werror -Wno-implicit-function-declaration %s
// not: implicit declaration
// check: error: returning
int call(void) { return unknown(); }
long *widen(int *p) { return p; }
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wimplicit-function-declaration"
int other(void) { return silenced(); }
#pragma GCC diagnostic pop
int sign(int n) { if (n) return 1; }
int forever(void) { while (1) {} }
