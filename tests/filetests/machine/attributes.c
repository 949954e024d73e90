// An object's ELF attributes say what its code assumes, even if it was assembled without our flags.
// requires: arm-linux-gnueabihf-gcc riscv64-linux-gnu-gcc
// run: passel cc --target=arm-linux-gnueabihf -c %s -o arm.o && readelf -A arm.o
// check: Tag_ABI_enum_size: int
// check: Tag_ABI_VFP_args: VFP registers
// check: Tag_CPU_unaligned_access: v6
// run: passel cc --target=riscv64-linux-gnu -march=rv64gc_zbb -mno-strict-align -O2 -S %s -o rv.s
// run: riscv64-linux-gnu-gcc -c rv.s && readelf -A rv.o
// check: Tag_RISCV_stack_align: 16-bytes
// check: $(=_zbb)
// check: Tag_RISCV_unaligned_access: Unaligned access
int count(unsigned x) { return __builtin_popcount(x); }
