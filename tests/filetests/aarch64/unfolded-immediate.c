// An intrinsic's constant reaches its instruction without the pass that folds constants.
// run: passel cc --target=aarch64-linux-gnu -O2 --disable=combine -S %s -o -
// check: ext v0.16b
// sameln: ,8
#include <arm_neon.h>
uint16x8_t halves_swapped(uint16x8_t x) { return vextq_u16(x, x, 4); }
