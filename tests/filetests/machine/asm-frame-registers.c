// An `asm` cannot take a register through which its function reaches the frame, but may read it.
// fail: passel cc --target=x86_64-linux-gnu -O2 -DBASE -S %s
// check: cannot use `rbx`, which this function needs for its frame
// fail: passel cc --target=x86_64-linux-gnu -O2 -DFRAME -S %s
// check: cannot use `rbp`
// run: passel cc --target=x86_64-linux-gnu -O2 -S %s
void use(void *, void *);

void *dynamic(int n) {
    char varying[n];
    _Alignas(64) int aligned[4];
    use(varying, aligned);
#if defined BASE
    __asm__ volatile("cpuid" : "=b"(aligned[0]) : : "rax", "rcx", "rdx");
#elif defined FRAME
    __asm__ volatile("" : : : "rbp");
#endif
    register void *frame __asm__("rbp");
    __asm__("" : "=r"(frame));
    return frame;
}

void fixed(void) { __asm__ volatile("" : : : "rbp", "rbx"); }
