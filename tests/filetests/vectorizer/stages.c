// What each stage leaves in the IR.
// run: passel cc -O3 -march=x86-64-v4 -S -o /dev/null --verify-each --dump-after=if-convert --dump-after=exit-select --dump-after=early-break --dump-after=compress-store --dump-after=lcssa-peel --dump-after=vectorize %s 2>&1
// check: if-convert
// check: masked_store
// check: exit-select
// check: note "vector.exit" "1 #
// check: early-break
// check: speculative_load
// check: compress-store
// check: compress_store
// check: index_update
// check: lcssa-peel
// check: note "vector.plan" "main 64 careful 64 short 0 least 4 prologue #
// check: vectorize
// not: guard
// check: <64 x i32> = speculative_load
int keep_until(int *restrict out, const int *restrict in, int n)
{
    int kept = 0;
    for (int i = 0; i < n; i++) {
        if (in[i] > 9)
            out[kept++] = in[i];
        if (in[i] == 77)
            break;
    }
    return kept;
}
