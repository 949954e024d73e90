// Row libmvec. Under fast math, a loop calls the C library's vector functions.
// requires: avx2
// run: passel cc -Ofast -march=x86-64-v3 --verify-each -S -o - %s
// run: passel cc -Ofast -march=native %s -o fast -lm && ./fast && passel cc -Ofast %s -o fast -lm && ./fast
// run: echo exact: && passel cc -O3 -march=x86-64-v3 -S -o - %s
#include <math.h>

float x[640], y[640];
double powers[100];

// check: exponentials:
// check: _ZGVdN8v_expf
void exponentials(void) { for (int i = 0; i < 640; i++) y[i] = expf(x[i]); }

// check: raised:
// check: _ZGVdN4vv_pow
void raised(double *d, int n, double e) { for (int i = 0; i < n; i++) d[i] = d[i] > 0 ? pow(d[i], e) : 7; }

// check: exact:
// not: _ZGV
int main(void) {
    static volatile int n = 37;
    for (int i = 0; i < 640; i++) x[i] = i / 640.f, powers[i % 100] = i % 100;
    exponentials();
    raised(powers, n, n - 35);
    return fabs(y[320] - 1.6487213) > 1e-5 || powers[0] != 7 || fabs(powers[36] - 1296) > 1e-9 || powers[37] != 37;
}
