// requires: riscv64-linux-gnu-gcc qemu-riscv64
// run: passel run --target=riscv64-linux-gnu -march=rv64gc_zbb_zbc_zbkb -O2 %s && passel run --target=riscv64-linux-gnu -march=rv64gc_zbb_zbc_zbkb %s
// fail: passel cc --target=riscv64-linux-gnu -march=rv64gc_zbb_zbkb -S %s
// check: __riscv_clmul_32
#include <assert.h>
#include <riscv_bitmanip.h>

volatile uint64_t zero, word = 0x80000300, top = 1ul << 63;

int main(void) {
    assert(__riscv_clz_32(zero) == 32 && __riscv_ctz_64(zero) == 64 && __riscv_clz_64(word) == 32);
    assert(__riscv_ctz_32(word) == 8 && __riscv_cpop_32(word) == 3 && __riscv_cpop_64(~word) == 61);
    assert(__riscv_orc_b_32(word) == 0xff00ff00 && __riscv_orc_b_64(word) == 0xff00ff00);
    assert(__riscv_rol_32(word, 33) == 0x601 && __riscv_ror_64(word, zero + 9) == (top | 0x400001));
    assert(__riscv_rev8_32(word) == 0x30080 && __riscv_brev8_32(word) == 0x0100c000);
    assert(__riscv_clmul_32(word, 3) == 0x80000500 && __riscv_clmul_64(word, 3) == 0x180000500);
    assert(__riscv_clmulh_64(top, 6) == 3 && __riscv_clmulr_64(top, 6) == 6);
}
