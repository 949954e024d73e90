// Outer loops, interchange, distribution, vector library calls and `omp simd`.
// run: passel cc -O3 -march=x86-64-v3 --target=x86_64-linux-gnu --verify-each -fopenmp-simd --remarks -S -o out.s %s 2>&1 | grep applied; cat out.s
// requires: sse2

// check: interchanged
// sameln: in product]
// check: loop vectorized: 32 iterations
// sameln: in product]
void product(float *c, const float *a, const float *b, int n, int m) {
    for (int j = 0; j < n; j++) {
        float s = 0;
        for (int k = 0; k < m; k++) s += a[k] * b[k * n + j];
        c[j] = s;
    }
}

// check: split into a parallel and a serial part
// check: loop vectorized
// sameln: in running]
void running(float *d, const float *a, const float *b, int n) {
    float s = 0;
    for (int i = 0; i < n; i++) d[i] = s += a[i] / b[i];
}

// check: loop vectorized
// sameln: in dot]
float dot(const float *a, const float *b, int n) {
    float s = 0;
#pragma omp simd reduction(+ : s) simdlen(8)
    for (int i = 0; i < n; i++) s += a[i] * b[i];
    return s;
}

// The sums of a whole strip stay in registers.
// regex: FMA=vfmadd\d+ps
// check: product:
// check: vpbroadcastd
// nextln: $FMA
// nextln: $FMA
// nextln: $FMA
// nextln: $FMA
