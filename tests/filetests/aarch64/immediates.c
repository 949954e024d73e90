// Constants go into instructions wherever an equivalent one fits.
// run: passel cc --target=aarch64-linux-gnu -O2 --verify-each --reparse-each -S %s -o -

// Row a64-cmp-imm.
// check: at_least:
// check: cmp w0,294912
// nextln: cset w0,gt
int at_least(int v) { return v >= 0x48001; }

// check: above:
// check: cmp x0,28672
// nextln: cset w0,hs
int above(unsigned long v) { return v > 0x6fff; }

// Row a64-cmn-imm.
// check: below_negative:
// check: cmn w0,12288
// nextln: cset w0,le
int below_negative(int v) { return v < -0x2fff; }

// Row a64-and-split.
// check: two_ands:
// check: and w0,w0,
// nextln: and w0,w0,
// nextln: ret
int two_ands(int v) { return v & 0x01000040; }

// Row a64-orr-split.
// check: two_ors:
// check: orr x0,x0,
// nextln: orr x0,x0,
// nextln: ret
long two_ors(long v) { return v | 0x300000000030; }

// Row a64-and-shared.
// check: shared_mask:
// check: movk
// not: movk
// check: ret
void shared_mask(int *a, int *b, int *c) { *a &= 0x00400200; *b &= 0x00400200; *c &= 0x00400200; }

// Row a64-ccmp-imm.
// check: either:
// check: cmp w0,6
// nextln: ccmn w0,27,4,ne
// nextln: cset w0,eq
int either(int v) { return v == 6 || v == -27; }

// Row a64-ccmp-reg.
// check: either_wide:
// check: cmp w0,193
// nextln: ccmp w0,6,4,ne
int either_wide(int v) { return v == 6 || v == 193; }

// check: negated_if:
// check: csneg
int negated_if(int b, int c) { return b < c ? -b : c; }

// check: counted_if:
// check: csinc
long counted_if(long n, int b, int c) { return n + (b < c); }

// Rows a64-movi and a64-mvni.
// check: fills:
// unordered: movi $(=v\d+).4s,76,lsl 8
// unordered: mvni $(=v\d+).8h,18,lsl 8
// unordered: movi $(=v\d+).4s,33,msl 8
// check: ret
void fills(unsigned *restrict a, unsigned short *restrict b, unsigned *restrict c) {
    for (int i = 0; i < 8; i++) a[i] = 0x4c00;
    for (int i = 0; i < 16; i++) b[i] = 0xedff;
    for (int i = 0; i < 8; i++) c[i] = 0x21ff;
}
