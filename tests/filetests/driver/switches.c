// The standard pipelines heed the last word on some of gcc's switches.
// run: echo 'passel cc -O3 --emit=ir %s "$@" | grep -o "call @\|speculative_load" | sort -u | xargs echo found' > find
// run: sh find && sh find -fno-tree-vectorize -fno-inline && sh find -fno-inline -finline -fno-vectorize
// check: found speculative_load
// nextln: found call @
// nextln: found
// not: call

// A pipeline without -O gets from the front end what its base would.
// run: printf 'schema = 1\nextends = "Os"\n' > p.toml && passel cc --pipeline=p.toml --emit=ir %s | cmp - <(passel cc -Os --emit=ir %s)
static int is_wanted(int value) { return value == 42; }

long find(const int *values, long count) {
    for (long i = 0; i < count; i++)
        if (is_wanted(values[i])) return i;
    return -1;
}
