// run: passel cc -O2 -fno-tree-vectorize --verify-each --set=regalloc.check=true -S %s -o -
int work(int *);
void fail(void) __attribute__((noreturn));

// The early return builds no frame.
// check: wrapped:
// not: pushq
// check: testq
// check: pushq
int wrapped(int *p) { return p ? work(p) + *p : 0; }

// The constant leaves the loop, the loop is aligned, and the failure goes last.
// check: scale:
// check: movsd .LC$(=\d)
// check: .p2align
// check: mulsd
// check: ret
// check: call fail
void scale(double *a, long n) {
    for (long i = 0; i < n; i++) {
        if (a[i] < 0) fail();
        a[i] *= 1.1;
    }
}

// Each handler has an indirect jump of its own.
// check: interpret:
// check: jmp *
// check: jmp *
// check: jmp *
int interpret(const unsigned char *code) {
    static void *const handlers[] = {&&add, &&twice, &&done};
    int total = 0;
    goto *handlers[*code++];
add:
    total += 7;
    goto *handlers[*code++];
twice:
    total *= 2;
    goto *handlers[*code++];
done:
    return total;
}
