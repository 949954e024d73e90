// Each scalar row of the expected code, whole. The assembler then refuses any instruction whose
// extension is off.
// requires: riscv64-linux-gnu-as riscv64-unknown-elf-as
// run: passel cc --target=riscv64-linux-gnu -march=rv64gc_zba_zbb_zbc_zbs_zbkb -O2 --verify-each --reparse-each -S %s -o -
// run: for z in '' _zba _zbb _zbc _zbs _zbkb; do for base in rv64gc rv32imc; do passel cc --target=riscv64-linux-gnu -march=$base$z -O2 -w -c %s || exit; done; done
typedef unsigned long ul;

// rv-bseti
// check: set_high:
// nextln: .cfi_startproc
// nextln: bseti a0,a0,55
// nextln: ret
ul set_high(ul v) { return v | 1ul << 55; }

// rv-bit-ops
// check: clear_high:
// nextln: .cfi_startproc
// nextln: bclri a0,a0,41
// nextln: ret
ul clear_high(ul v) { return v & ~(1ul << 41); }
// check: flip_high:
// nextln: .cfi_startproc
// nextln: binvi a0,a0,63
// nextln: ret
ul flip_high(ul v) { return v ^ 1ul << 63; }
// check: read_high:
// nextln: .cfi_startproc
// nextln: bexti a0,a0,37
// nextln: ret
ul read_high(ul v) { return v >> 37 & 1; }
// check: has_high:
// nextln: .cfi_startproc
// nextln: bexti a0,a0,37
// nextln: ret
int has_high(ul v) { return (v & 1ul << 37) != 0; }
// check: set:
// nextln: .cfi_startproc
// nextln: bset a0,a0,a1
// nextln: ret
ul set(ul v, int k) { return v | 1ul << k; }
// check: clear:
// nextln: .cfi_startproc
// nextln: bclr a0,a0,a1
// nextln: ret
ul clear(ul v, int k) { return v & ~(1ul << k); }
// check: flip:
// nextln: .cfi_startproc
// nextln: binv a0,a0,a1
// nextln: ret
ul flip(ul v, int k) { return v ^ 1ul << (k & 63); }
// check: read:
// nextln: .cfi_startproc
// nextln: bext a0,a0,a1
// nextln: ret
ul read(ul v, int k) { return v >> k & 1; }
// check: has:
// nextln: .cfi_startproc
// nextln: bext a0,a0,a1
// nextln: ret
int has(ul v, int k) { return (v & 1ul << k) != 0; }

// rv-bset-word
// check: set_in_word:
// nextln: .cfi_startproc
// nextln: bset a0,a0,a1
// nextln: sext.w a0,a0
// nextln: ret
int set_in_word(unsigned w, int k) { return w | 1u << k; }

// rv-pow2
// check: power:
// nextln: .cfi_startproc
// nextln: bseti a0,zero,45
// nextln: ret
ul power(void) { return 1ul << 45; }

// rv-clz, rv-ctz, rv-cpop
// check: leading:
// nextln: .cfi_startproc
// nextln: clz a0,a0
// nextln: ret
int leading(ul v) { return __builtin_clzl(v); }
// check: trailing:
// nextln: .cfi_startproc
// nextln: ctzw a0,a0
// nextln: ret
int trailing(unsigned w) { return __builtin_ctz(w); }
// check: ones:
// nextln: .cfi_startproc
// nextln: cpopw a0,a0
// nextln: ret
int ones(unsigned w) { return __builtin_popcount(w); }

// The same as loops
// check: ones_by_loop:
// nextln: .cfi_startproc
// nextln: cpopw a0,a0
// nextln: ret
int ones_by_loop(unsigned w) { int n = 0; for (; w; w >>= 1) n += w & 1; return n; }
// check: ones_by_index:
// nextln: .cfi_startproc
// nextln: cpop a0,a0
// nextln: ret
int ones_by_index(ul v) { int n = 0; for (int i = 0; i < 64; i++) if (v >> i & 1) n++; return n; }
// check: trailing_by_loop:
// nextln: .cfi_startproc
// nextln: ctz a0,a0
// nextln: ret
int trailing_by_loop(ul v) { if (!v) return 64; int n = 0; while (!(v & 1)) v >>= 1, n++; return n; }
// check: leading_by_loop:
// nextln: .cfi_startproc
// nextln: clzw a0,a0
// nextln: ret
int leading_by_loop(unsigned w) { if (!w) return 32; int n = 0; while (w < 1u << 31) w <<= 1, n++; return n; }

// rv-bswap16, rv-bswap
// check: swap16:
// nextln: .cfi_startproc
// nextln: rev8 a0,a0
// nextln: srli a0,a0,48
// nextln: ret
unsigned short swap16(unsigned short h) { return h << 8 | h >> 8; }
// check: swap32:
// nextln: .cfi_startproc
// nextln: rev8 a0,a0
// nextln: srai a0,a0,32
// nextln: ret
unsigned swap32(unsigned w) { return __builtin_bswap32(w); }
// check: swap64:
// nextln: .cfi_startproc
// nextln: rev8 a0,a0
// nextln: ret
ul swap64(ul v) { return __builtin_bswap64(v); }

// rv-zext
// check: low_word:
// nextln: .cfi_startproc
// nextln: zext.w a0,a0
// nextln: ret
ul low_word(ul v) { return (unsigned)v; }
// check: low_half:
// nextln: .cfi_startproc
// nextln: zext.h a0,a0
// nextln: ret
ul low_half(ul v) { return (unsigned short)v; }

// rv-pack
// check: words:
// nextln: .cfi_startproc
// nextln: pack a0,a0,a1
// nextln: ret
ul words(ul a, ul b) { return (a << 32 >> 32) | b << 32; }
// check: halves:
// nextln: .cfi_startproc
// nextln: packw a0,a0,a1
// nextln: ret
unsigned halves(unsigned a, unsigned b) { return (a & 0xffff) | b << 16; }
// check: bytes:
// nextln: .cfi_startproc
// nextln: packh a0,a0,a1
// nextln: ret
unsigned bytes(unsigned a, unsigned b) { return (a & 255) | (b & 255) << 8; }

// rv-rotate
// check: turn_word:
// nextln: .cfi_startproc
// nextln: roriw a0,a0,9
// nextln: ret
unsigned turn_word(unsigned w) { return w >> 9 | w << 23; }
// check: turn:
// nextln: .cfi_startproc
// nextln: rol a0,a0,a1
// nextln: ret
ul turn(ul v, int k) { return v << (k & 63) | v >> (-k & 63); }

// rv-zbb-misc
// check: without:
// nextln: .cfi_startproc
// nextln: andn a0,a0,a1
// nextln: ret
ul without(ul a, ul b) { return a & ~b; }
// check: alike:
// nextln: .cfi_startproc
// nextln: xnor a0,a0,a1
// nextln: ret
ul alike(ul a, ul b) { return ~(a ^ b); }
// check: least:
// nextln: .cfi_startproc
// nextln: min a0,a0,a1
// nextln: ret
long least(long a, long b) { return a < b ? a : b; }
// check: most:
// nextln: .cfi_startproc
// nextln: maxu a0,a0,a1
// nextln: ret
unsigned most(unsigned a, unsigned b) { return a > b ? a : b; }
// check: low_byte:
// nextln: .cfi_startproc
// nextln: sext.b a0,a0
// nextln: ret
long low_byte(ul v) { return (signed char)v; }

// rv-shadd
// check: element:
// nextln: .cfi_startproc
// nextln: sh2add a0,a1,a0
// nextln: lw a0,0(a0)
// nextln: ret
int element(int *p, long i) { return p[i]; }
// check: element_by_word:
// nextln: .cfi_startproc
// nextln: sh2add.uw a0,a1,a0
// nextln: lw a0,0(a0)
// nextln: ret
int element_by_word(int *p, unsigned i) { return p[i]; }

// rv-crc
// check: crc:
// nextln: .cfi_startproc
// nextln: zext.w a0,a0
// nextln: ld a1,
// nextln: clmul a0,a0,a1
// nextln: ld a1,
// nextln: clmulr a0,a0,a1
// nextln: sext.w a0,a0
// nextln: ret
unsigned crc(unsigned c) { for (int i = 0; i < 8; i++) c = c & 1 ? c >> 1 ^ 0x82f63b78 : c >> 1; return c; }

// No sext.w where the sign is extended already
// check: merged:
// not: sext.w
// check: ret
long merged(int a, int b, int c) { return (a + b) ^ (c < 0 ? b : c) & 255; }
// check: narrowed:
// nextln: .cfi_startproc
// nextln: subw a0,a0,a1
// nextln: ret
int narrowed(long a, long b) { return a - b; }

// rv-bseti, in the arms of a switch: 11 instructions with one `ret` left out
// check: by_kind:
// check: bseti $(=a\d,a\d),$(=40|55)
// check: bseti $(=a\d,a\d),$(=40|55)
// run: passel cc --target=riscv64-linux-gnu -march=rv64gc_zbs -O2 -S %s -o - | sed -n '/^by_kind:/,$p' | grep -c '^	[a-z]' | xargs test 12 -ge
void by_kind(int kind, ul *p) {
    switch (kind) {
    case 0: *p |= 1ul << 40; break;
    case 1: case 2: case 3: *p |= 1ul << 55; break;
    }
}
