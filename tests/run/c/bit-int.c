// `_BitInt` in each place that the language allows. `tests/bit_int` checks its arithmetic.
// flags: -std=gnu23
#include "check.h"
#include <limits.h>
#include <stdckdint.h>
#include <string.h>

typedef _BitInt(200) wide;
typedef unsigned _BitInt(19) narrow;

static_assert(BITINT_MAXWIDTH == 65535 && sizeof(_BitInt(BITINT_MAXWIDTH)) == 8192);
static_assert(sizeof(unsigned _BitInt(1)) == 1 && sizeof(narrow) == 4 && sizeof(wide) == 32);
static_assert(HAS_TYPE(0wb, _BitInt(2)) && HAS_TYPE(0uwb, _BitInt(1) unsigned) && HAS_TYPE(-4WB, signed _BitInt(4)));
static_assert(HAS_TYPE(+3uwb, unsigned _BitInt(2)) && HAS_TYPE(3uwb + 'a', int) && HAS_TYPE((_BitInt(32))1 + 1u, unsigned));
static_assert(HAS_TYPE((wide)1 * 1.f, float) && 0x1'0000'0000'0000'0000'0000'0000'0000'0000wb >> 127 == 2);
#if 5wb + 1uwb != 6
#error the preprocessor reads these suffixes
#endif

constexpr wide big = (wide)1 << 150;
enum { SMALL = big >> 148 };
static wide table[SMALL] = {-1, [2] = big + 1, 1e40};
static struct { char tag; narrow low : 5; _BitInt(40) high : 35; wide whole; } record = {1, 33, -2, big};
static struct [[gnu::packed]] { char tag; volatile wide value; } loose;
static _Atomic narrow counter = 0x7ffff;
static unsigned _BitInt(BITINT_MAXWIDTH) huge = 3;

[[gnu::noinline]] static int classify(wide value) {
    switch (value) {
    case -1: return 1;
    case big ... big + 5: return 2;
    case 7: return 3;
    default: return 0;
    }
}

static wide bump(wide *value) { return ++*value; }

int main(void) {
    CHECK(classify(table[0]) == 1 && classify(table[2]) == 2 && classify(7) == 3 && !classify(big + 6) && !classify(big * 2 + 7));
    CHECK(!table[1] && (double)table[3] == 1e40 && (bool)record.whole && (char)table[2] == 1 && (long double)table[0] == -1);
    CHECK(record.low == 1 && record.high == -2 && HAS_TYPE(+record.low, narrow) && (record.low -= 2) == 31);

    wide local = {}, *pointer = table + table[2] % 7;
    CHECK(local-- == 0 && local == -1 && bump(&local) == 0 && pointer == table + 2 && (wide *)(wide)pointer == pointer);
    local += big, local <<= (wide)3, local /= 2.0;
    CHECK(local == big * 4 && (local ?: 1) == local && (local > 0 ? 5wb : local) == 5);
    loose.value = local, loose.value |= 9;
    CHECK(loose.value - local == 9 && ++counter == 0 && (counter -= 1) == 0x7ffff);

    // Bits above the width mean nothing.
    narrow dirty;
    memset(&dirty, 0xff, sizeof dirty), memset(&local, 0x7f, sizeof local), ((char *)&local)[24] = -1;
    CHECK(dirty == 0x7ffff && local < 0 && local >> 192 == -1);
    CHECK(ckd_add(&dirty, dirty, 2) && dirty == 1 && !ckd_mul(&local, big, -4) && local == -4 * big);

    huge = (huge << 60000) + 12345;
    CHECK(huge * 1000003 / (huge >> 30000) >> 30000 == 1000003 && huge % 65536 == 12345 && (float)huge > 1e38f);
}
