// run: passel opt %s --passes=sroa,combine,simplify-cfg,combine,dce --verify-each
#include <stdint.h>

// check: define @rotate
// check: rotl v0
uint32_t rotate(uint32_t x, unsigned n) { return x << (n & 31) | x >> (-n & 31); }

// check: define @big_endian
// check: i32 = load v0
// nextln: bswap
uint32_t big_endian(const uint8_t *p) { return (uint32_t)p[0] << 24 | p[1] << 16 | p[2] << 8 | p[3]; }

// check: define @is_digit
// check: i8 = add v0, -48
// nextln: icmp.ult
// not: branch
int is_digit(char c) { return c >= '0' && c <= '9'; }

// check: define @clamp
// check: smin v0, 255
// nextln: smax
int clamp(int x) { return x < 0 ? 0 : x > 255 ? 255 : x; }

// check: define @magnitude
// check: abs v0
int magnitude(int x) { return x < 0 ? -x : x; }

// Unsigned addition may wrap round, so only the signed test folds.
// check: define @grows_signed
// check: return i32 1
// check: define @grows_unsigned
// check: icmp
int grows_signed(int x) { return x + 1 > x; }
int grows_unsigned(unsigned x) { return x + 1 > x; }

// Adding zero changes the sign of -0.0.
// check: define @plus_zero
// check: fadd
double plus_zero(double x) { return x + 0.0; }
