// Each intrinsic gives the same bytes as with GCC's header.
// requires: aarch64-linux-gnu-gcc qemu-aarch64
// run: aarch64-linux-gnu-gcc -O1 -static %s -o gcc && qemu-aarch64 gcc > expected
// run: for level in -O0 -O2; do passel cc --target=aarch64-linux-gnu --verify-each $level -static %s -o ours && qemu-aarch64 ours | diff - expected || exit 1; done
#include <arm_neon.h>
#include <stdio.h>

static union { uint8_t u8[128]; int8_t s8[1]; uint16_t u16[1]; int16_t s16[1]; uint32_t u32[1]; int32_t s32[1]; uint64_t u64[1]; int64_t s64[1]; } in;
static struct { float f32[32]; double f64[16]; } real;

__attribute__((noinline)) static void show(const char *name, const void *bytes, int size) {
    printf("%s", name);
    for (int i = 0; i < size; i++) printf(" %02x", ((const uint8_t *)bytes)[i]);
    puts("");
}

#define SHOW(call) { __auto_type result = call; show(#call, &result, sizeof result); }
#define LOAD(q, s, from) __auto_type a = vld1##q##_##s(from.s); __auto_type b = vld1##q##_##s(&from.s[0] + 3); __auto_type p = &from.s[0];
#define ONE(op, q, s) SHOW(op##q##_##s(a))
#define TWO(op, q, s) SHOW(op##q##_##s(a, b))
#define THREE(op, q, s) SHOW(op##q##_##s(a, b, b))

#define COMMON(q, s) \
    TWO(vadd, q, s) TWO(vsub, q, s) TWO(vceq, q, s) TWO(vclt, q, s) TWO(vcge, q, s) ONE(vceqz, q, s) \
    SHOW(vbsl##q##_##s(vcgt##q##_##s(a, b), a, b)) SHOW(vdup##q##_n_##s(p[1])) SHOW(vget##q##_lane_##s(a, 0)) \
    SHOW(vset##q##_lane_##s(p[2], a, 0)) SHOW(vld2##q##_##s(p)) SHOW(vld3##q##_##s(p)) SHOW(vld4##q##_##s(p)) \
    SHOW(vld1##q##_##s##_x2(p)) SHOW(vld3##q##_dup_##s(p)) SHOW(vld4##q##_lane_##s(p + 2, vld4##q##_##s(p), 0)) \
    SHOW(vcopy##q##_laneq_##s(a, 0, vld1q_##s(p), 1)) \
    { __typeof__(*p) out[48] = {0}; vst3##q##_##s(out, vld3##q##_##s(p + 1)); vst2##q##_##s(out, vld2##q##_##s(p)); \
      vst3##q##_lane_##s(out + 40, vld3##q##_##s(p), 0); show("st", out, sizeof out); }
#define MANY_LANES(q, s) \
    TWO(vzip1, q, s) TWO(vzip2, q, s) TWO(vuzp1, q, s) TWO(vuzp2, q, s) TWO(vtrn1, q, s) TWO(vtrn2, q, s) \
    TWO(vpadd, q, s) ONE(vaddv, q, s) SHOW(vext##q##_##s(a, b, 1))
#define INTEGER(q, s) \
    COMMON(q, s) TWO(vand, q, s) TWO(vbic, q, s) TWO(vorn, q, s) TWO(vtst, q, s) TWO(vqadd, q, s) TWO(vqsub, q, s) \
    SHOW(vshl##q##_n_##s(a, 3)) SHOW(vshr##q##_n_##s(a, 8)) SHOW(vrshr##q##_n_##s(a, 5)) SHOW(vsra##q##_n_##s(a, b, 2)) \
    SHOW(vsli##q##_n_##s(a, b, 3)) SHOW(vsri##q##_n_##s(a, b, 8)) SHOW(vqshl##q##_n_##s(a, 2))
#define ORDERED(q, s) \
    MANY_LANES(q, s) TWO(vmin, q, s) TWO(vmax, q, s) TWO(vpmax, q, s) TWO(vabd, q, s) ONE(vminv, q, s) ONE(vmaxv, q, s) TWO(vmul, q, s)
#define SHORT(q, s) { \
    LOAD(q, s, in) INTEGER(q, s) ORDERED(q, s) THREE(vmla, q, s) THREE(vaba, q, s) TWO(vhadd, q, s) TWO(vrhadd, q, s) ONE(vclz, q, s) \
    ONE(vrev64, q, s) TWO(vzip, q, s) ONE(vpaddl, q, s) ONE(vaddlv, q, s) ONE(vmvn, q, s) ONE(vcls, q, s) }
#define WIDENING(s, w) { \
    LOAD(, s, in) ONE(vmovl, , s) TWO(vaddl, , s) TWO(vsubl, , s) TWO(vmull, , s) TWO(vabdl, , s) TWO(vcombine, , s) \
    __auto_type wide = vld1q_##w(in.w); __auto_type whole = vld1q_##s(p); \
    SHOW(vmovn_##w(wide)) SHOW(vqmovn_##w(wide)) SHOW(vshrn_n_##w(wide, 4)) SHOW(vqrshrn_n_##w(wide, 3)) SHOW(vaddhn_##w(wide, wide)) \
    SHOW(vmlal_##s(wide, a, b)) SHOW(vaddw_##s(wide, a)) SHOW(vshll_n_##s(a, 8)) SHOW(vpadalq_##s(wide, whole)) \
    SHOW(vget_high_##s(whole)) SHOW(vmovl_high_##s(whole)) SHOW(vmull_high_##s(whole, whole)) SHOW(vmovn_high_##w(a, wide)) \
    SHOW(vqrshrn_high_n_##w(a, wide, 2)) SHOW(vrsubhn_##w(wide, vmovl_##s(a))) SHOW(vraddhn_high_##w(a, wide, wide)) \
    SHOW(vsubw_high_##s(wide, whole)) SHOW(vshll_high_n_##s(whole, 3)) SHOW(vabdl_high_##s(whole, vld1q_##s(p + 1))) \
    SHOW(vqrshl_##s(a, vcls_##s(b) - 2)) }
#define BY_ELEMENT(op, s, ...) SHOW(op##_n_##s(__VA_ARGS__, p[1])) SHOW(op##_lane_##s(__VA_ARGS__, vld1_##s(p + 2), 0)) SHOW(op##_laneq_##s(__VA_ARGS__, vld1q_##s(p), 1))
#define FIXED_POINT(s, w) { \
    LOAD(q, s, in) __auto_type wide = vld1q_##w(in.w); __auto_type half = vget_high_##s(b); \
    BY_ELEMENT(vmulq, s, a) BY_ELEMENT(vmlsq, s, a, b) BY_ELEMENT(vqrdmulhq, s, a) BY_ELEMENT(vqdmulh, s, half) BY_ELEMENT(vmull_high, s, a) \
    BY_ELEMENT(vmlal, s, wide, half) BY_ELEMENT(vqdmull, s, half) BY_ELEMENT(vqdmlsl_high, s, wide, b) BY_ELEMENT(vqdmlal, s, wide, half) \
    SHOW(vqshluq_n_##s(a, 1)) SHOW(vqrshrun_n_##w(wide, 9)) SHOW(vqshrun_high_n_##w(vqmovun_##w(wide), wide, 15)) }
#define FLOAT(q, s, t) { \
    LOAD(q, s, real) COMMON(q, s) ORDERED(q, s) TWO(vdiv, q, s) THREE(vfma, q, s) THREE(vfms, q, s) ONE(vabs, q, s) ONE(vneg, q, s) \
    ONE(vrndm, q, s) ONE(vrnda, q, s) ONE(vrecpe, q, s) TWO(vminnm, q, s) SHOW(vcvt##q##_##s##_##t(vcvt##q##_##t##_##s(a))) \
    BY_ELEMENT(vfms##q, s, a, b) SHOW(vmulx##q##_laneq_##s(a, vld1q_##s(p), 1)) TWO(vcalt, q, s) TWO(vpmaxnm, q, s) ONE(vminnmv, q, s) ONE(vrndx, q, s) \
    SHOW(vcvta##q##_##t##_##s(a)) SHOW(vcvtm##q##_##t##_##s(a)) SHOW(vcvt##q##_n_##s##_##t(vcvt##q##_n_##t##_##s(a, 29), 32)) }
#define ALL(s, w) static void test_##s(void) { SHORT(, s) SHORT(q, s) WIDENING(s, w) }

ALL(s8, s16) ALL(u8, u16) ALL(s16, s32) ALL(u16, u32) ALL(s32, s64) ALL(u32, u64)

// More vectors are live than there are registers, across lists of registers and a call.
#define TEN(F, n) F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7) F(n##8) F(n##9)
#define MAKE(n) uint8x16x2_t t##n = vld2q_u8(in.u8 + n);
#define MIX(n) sum = vmlaq_u8(t##n.val[0], sum, t##n.val[1]);
static void test_pressure(void) {
    uint8x16_t sum = vdupq_n_u8(1);
    TEN(MAKE, 1) TEN(MAKE, 2) TEN(MIX, 2) SHOW(sum) TEN(MIX, 1) TEN(MIX, 2) SHOW(sum)
}

int main(void) {
    for (int i = 0; i < 128; i++) in.u8[i] = i * i * 37 + 201 * i + 130;
    for (int i = 0; i < 32; i++) real.f64[i / 2] = real.f32[i] = (int8_t)in.u8[i] / 8.0;
    test_s8(), test_u8(), test_s16(), test_u16(), test_s32(), test_u32(), test_pressure();
    { LOAD(, s64, in) INTEGER(, s64) ONE(vabs, , s64) TWO(vshl, , s64) }
    { LOAD(q, u64, in) INTEGER(q, u64) MANY_LANES(q, u64) }
    { LOAD(q, s16, in) TWO(vqdmulh, q, s16) ONE(vqneg, q, s16) TWO(vrshl, q, s16) SHOW(vqmovun_s16(a)) SHOW(vreinterpretq_f32_s16(a)) }
    FIXED_POINT(s16, s32) FIXED_POINT(s32, s64) SHOW(vqaddb_u8(in.u8[0], in.u8[1])) SHOW(vqrshrnh_n_u16(in.u16[0], 7))
    FLOAT(, f32, s32) FLOAT(q, f32, u32) FLOAT(q, f64, s64)
    uint8x16_t indices = vshrq_n_u8(vld1q_u8(in.u8 + 9), 2), bytes = vld1q_u8(in.u8);
    SHOW(vqtbl1q_u8(bytes, indices)) SHOW(vqtbx1q_u8(indices, bytes, indices)) SHOW(vqtbl2q_u8(vld2q_u8(in.u8), indices))
    SHOW(vqtbl4_u8(vld4q_u8(in.u8), vget_low_u8(indices))) SHOW(vcntq_u8(bytes)) SHOW(vrev16q_u8(bytes)) SHOW(vrev32q_u8(bytes))
    uint8x8_t low = vget_low_u8(indices), kept = vget_high_u8(bytes);
    SHOW(vtbl3_u8(vld3_u8(in.u8), low)) SHOW(vtbx4_u8(kept, vld4_u8(in.u8), low)) SHOW(vtbx1_u8(kept, low, low)) SHOW(vqtbx3q_u8(bytes, vld3q_u8(in.u8), indices))
}
