// Row rv-czero. QEMU 7 lacks Zicond, so the encodings are checked, and then a program runs with each
// such instruction replaced by what the specification says it does.
// requires: riscv64-linux-gnu-gcc qemu-riscv64
// run: passel cc --target=riscv64-linux-gnu -march=rv64gc_zicond -O2 -c %s -o zicond.o && riscv64-linux-gnu-objdump -d zicond.o
// run: passel cc --target=riscv64-linux-gnu -march=rv64gc_zicond -O2 -S "$ROOT/bench/embedded/soft_float.c" -o real.s && grep -q czero real.s
// run: sed -E 's/.insn r 0x33,([57]),7,(\w+),(\w+),(\w+).*/is\1 t0,\4; neg t0,t0; and \2,\3,t0/; s/is5 /snez /; s/is7 /seqz /' real.s > modelled.s
// run: passel run --target=riscv64-linux-gnu modelled.s
// run: ! passel cc --target=riscv64-linux-gnu -O2 -S %s -o - | grep czero

// check: <if_set>:
// nextln: 0ea5d533
// nextln: ret
long if_set(long c, long a) { return c ? a : 0; }

// check: <if_clear>:
// nextln: 0ea5f533
// nextln: ret
long if_clear(long c, long a) { return c ? 0 : a; }
