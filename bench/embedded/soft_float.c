/* Single-precision addition and multiplication in integers, for normal numbers and zero. */
#include "common.h"

#define SIGN 0x80000000u

static int exponent_of(uint32_t x) { return x >> 23 & 255; }
static uint32_t digits_of(uint32_t x) { return exponent_of(x) ? (x & 0x7fffff) | 0x800000 : 0; }

/* `digits` has its point below bit 29, and its lowest bit is sticky. */
static uint32_t rounded(uint32_t sign, int exponent, uint32_t digits) {
    if (!digits) return 0;
    while (!(digits & SIGN)) digits <<= 1, exponent--;
    uint32_t rest = digits & 255, kept = digits >> 8;
    kept += rest > 128 || (rest == 128 && kept & 1);
    return sign | (((uint32_t)(exponent + 1) << 23) + kept);
}

MEASURED static uint32_t add(uint32_t a, uint32_t b) {
    uint32_t large = (a & ~SIGN) > (b & ~SIGN) ? a : b, small = a ^ b ^ large;
    int gap = exponent_of(large) - exponent_of(small);
    gap = gap < 31 ? gap : 31;
    uint32_t high = digits_of(large) << 6, low = digits_of(small) << 6;
    low = low >> gap | ((low & ~(~0u << gap)) != 0);
    return rounded(large & SIGN, exponent_of(large), (a ^ b) & SIGN ? high - low : high + low);
}

MEASURED static uint32_t multiply(uint32_t a, uint32_t b) {
    uint64_t product = (uint64_t)(digits_of(a) << 7) * (digits_of(b) << 8);
    return rounded((a ^ b) & SIGN, exponent_of(a) + exponent_of(b) - 127, product >> 32 | ((uint32_t)product != 0));
}

static uint32_t random_number(void) { return (next_random() & 0x83ffffff) | 0x3c000000; }

int main(void) {
    uint32_t sum = 0;
    int is_right = 1;
    for (int round = 0; round < 50000; round++) {
        union { uint32_t bits; float number; } a = {random_number()}, b = {random_number()}, c = {add(a.bits, b.bits)}, d = {multiply(a.bits, b.bits)};
        if (round < 200) is_right &= c.number == a.number + b.number && d.number == a.number * b.number;
        sum = sum * 3 + add(multiply(c.bits, d.bits), a.bits);
    }
    return report(sum, is_right);
}
