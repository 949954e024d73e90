// Values flow from one list of registers to another without moves, which takes early-ra when two lists are live.
// run: passel cc --target=aarch64-linux-gnu -O2 --verify-each --reparse-each -S %s -o -
// run: echo WITHOUT; passel cc --target=aarch64-linux-gnu -O2 --disable=early-ra -S %s -o -
#include <arm_neon.h>

// Row a64-early-ra-3.
// check: one_list:
// check: ld3
// nextln: add v$(=\d+)
// nextln: st3
void one_list(uint16_t *d, uint16_t *s) {
    uint16x8x3_t t = vld3q_u16(s);
    t.val[1] = vaddq_u16(t.val[0], t.val[2]);
    vst3q_u16(d, t);
}

// Row a64-early-ra.
// check: pair:
// check: ld2
// nextln: add v$(=\d+)
// nextln: st2
void pair(uint8_t *d, uint8_t *s) {
    uint8x16x2_t t = vld2q_u8(s);
    t.val[0] = vaddq_u8(t.val[0], t.val[1]);
    vst2q_u8(d, t);
}

// check: two_lists:
// not: mov v$(=\d+)
// check: WITHOUT
// check: two_lists:
// check: mov v$(=\d+)
void two_lists(uint8_t *d, uint8_t *e, uint8_t *s, uint8_t *u) {
    uint8x16x4_t a = vld4q_u8(s), b = vld4q_u8(u);
    a.val[0] = vaddq_u8(a.val[0], b.val[3]);
    vst4q_u8(d, a);
    vst4q_u8(e, b);
}
