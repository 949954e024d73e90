// The scratch register may be clobbered, but cannot hold an operand.
// fail: passel cc --target=riscv64-linux-gnu -S %s
// check: `t0` cannot hold an `asm` operand
void clobber(void) { __asm__ volatile("li t0,1" : : : "t0"); }

long pinned(long value) {
    register long held __asm__("t0") = value;
    __asm__("addi %0,%0,1" : "+r"(held));
    return held;
}
