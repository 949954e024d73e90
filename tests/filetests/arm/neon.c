// NEON needs its flag, and computes with floats only under fast math, since it flushes denormals.
// run: passel cc --target=arm-linux-gnueabihf -O3 -march=armv7-a -mfpu=neon --verify-each --reparse-each -S %s -o -
// run: passel cc --target=arm-linux-gnueabihf -O3 -march=armv7-a -mfpu=neon -ffast-math -S %s -o - | grep -q 'vadd.f32 q'
// run: passel cc --target=arm-linux-gnueabihf -O3 -ffast-math -S %s -o - | (! grep -E 'vld1|\bq[0-9]')

// Row a32-eb-neon.
// check: find:
// check: vld1
// check: vceq.i32
// check: vpmax.u32
// nextln: vpmax.u32
// nextln: vmov.32 r$(=\d+)
// nextln: cmp
// nextln: bne
int find(const int *a, int n, int x) {
    for (int i = 0; i < n; i++)
        if (a[i] == x) return i;
    return -1;
}

// check: add:
// not: $(=f32 q)
// check: vadd.f32 s$(=\d)
// not: $(=f32 q)
void add(float *restrict d, float *a, int n) { for (int i = 0; i < n; i++) d[i] += a[i]; }
