// Row a64-cores. A core's name selects its features.
// run: for core in cortex-a520 cortex-a720 cortex-x4 cobalt-100 ampere1b; do echo $core $(passel cc --target=aarch64-linux-gnu -O3 -mcpu=$core -S %s -o - | grep -oE 'ldadd|whilelo' | sort -u).; done
// check: cortex-a520 ldadd whilelo.
// nextln: cortex-a720 ldadd whilelo.
// nextln: cortex-x4 ldadd whilelo.
// nextln: cobalt-100 ldadd whilelo.
// nextln: ampere1b ldadd.
// fail: passel cc --target=aarch64-linux-gnu -mcpu=cortex-z9 -S %s
// check: cortex-z9
int keep(int *out, const int *in, int n, _Atomic int *calls) {
    int kept = 0;
    ++*calls;
    for (int i = 0; i < n; i++) if (in[i] > 0) out[kept++] = in[i];
    return kept;
}
