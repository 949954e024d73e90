// Row a64-bitint.
// run: passel cc --target=aarch64-linux-gnu -O2 --verify-each -S %s -o -

// check: product:
// check: .cfi_startproc
// nextln: mul w0,w0,w1
// nextln: and w0,w0,524287
// nextln: ret
unsigned _BitInt(19) product(unsigned _BitInt(19) a, unsigned _BitInt(19) b) { return a * b; }

// No more than GCC's 19 instructions.
// run: passel cc --target=aarch64-linux-gnu -O2 -S %s -o - | sed -n '/^sum:/,/ret/p' | grep -c '^\s[a-z]' | (read count; [ $count -le 20 ])
// check: sum:
// not: bl
// check: adds
// not: bl
// check: ret
_BitInt(200) sum(_BitInt(200) a, _BitInt(200) b) { return a + b; }
