#include "check.h"
#include <float.h>
#include <limits.h>
#include <stdalign.h>
#include <stddef.h>
#include <tgmath.h>

struct bits { char before; int small : 3; unsigned wide : 29; long long huge : 40; _Bool flag : 1; char after; };
struct __attribute__((packed)) tight { char tag : 3; unsigned long long value : 64; short tail : 9; };
#pragma pack(push, 2)
struct paired { char c; long long n; };
#pragma pack(pop)
enum __attribute__((packed)) tiny { LAST = 255 };
enum large { BIG = 1LL << 40, NEGATIVE = -1 };
typedef int __attribute__((mode(HI))) half;
typedef int vector __attribute__((vector_size(16)));

_Static_assert(sizeof(struct tight) == 10 && offsetof(struct paired, n) == 2, "packing");
_Static_assert(sizeof(enum tiny) == 1 && sizeof BIG == 8 && sizeof(half) == 2, "sizes");
_Static_assert(HAS_TYPE(0x80000000, unsigned) && HAS_TYPE('a', int) && HAS_TYPE(1 ? 1 : 1.f, float), "constants");

static void bit_fields(void) {
    struct bits b = {1, -4, 5, -6, 7, 8};
    CHECK(b.before == 1 && b.small == -4 && b.wide == 5 && b.huge == -6 && b.flag == 1 && b.after == 8);
    CHECK(b.wide - 6 < 0 && (unsigned)b.wide - 6 > 0);
    CHECK((b.small = 7) == -1 && b.small-- == -1 && (b.small += 6) == -4);
    struct tight t = {-1, 0x8123456789abcdef, -200};
    t.value += 1;
    CHECK(t.value == 0x8123456789abcdf0 && t.tail == -200);
}

static void complex_numbers(void) {
    static double complex constant = (1 + 2 * I) * (3 - I);
    volatile double complex z = 1 + 2 * I;
    CHECK(z * (3 - I) == constant && constant / z == 3 - I && conj(z) == 1 - 2 * I && cimag(-z) == -2);
    z = __builtin_complex((double)INFINITY, (double)NAN);
    CHECK(isinf(creal(z * z)));
    _Complex int n = 7 + 4i;
    n /= 2 - 1i;
    __imag__ n += 1;
    CHECK(n++ == 2 + 4i && n == 3 + 4i);
}

static void vectors(void) {
    volatile int two = 2;
    vector a = {1, two, 3}, b = (a << 1) + two, less = a < two;
    b[two] = 20;
    CHECK(b[1] == 6 && b[2] == 20 && less[0] == -1 && less[1] == 0);
    CHECK(__builtin_shufflevector(a, b, 6, 0, 1, 2)[0] == 20);
#ifdef __SIZEOF_INT128__
    __int128 __attribute__((vector_size(32))) wide = {two, -1};
    wide = (~wide << 64) - 1 + (wide < 0);
    CHECK(wide[0] >> 64 == -4 && wide[1] == -2);
#endif
}

char odd = 1, large[16] = {1};

int main(void) {
    char *volatile address = large;
    CHECK((size_t)address % __BIGGEST_ALIGNMENT__ == 0);
    bit_fields();
    complex_numbers();
    vectors();
    alignas(64) char aligned;
    CHECK((size_t)&aligned % 64 == 0);
    volatile long double one = 1;
    CHECK(one + LDBL_EPSILON > 1 && one + LDBL_EPSILON / 2 == 1 && isinf(LDBL_MAX * (one + one)));
    CHECK(DBL_DIG == 15 && FLT_MIN_10_EXP == -37 && DBL_MAX == 1.7976931348623157e308 && !isnormal(DBL_TRUE_MIN));
    CHECK(HAS_TYPE(sqrt(2.f), float) && HAS_TYPE(pow(2.f, 1), double) && fabs(3 + 4 * I) == 5);
    short narrow;
    CHECK(__builtin_add_overflow(INT_MAX, 1u, &narrow) && !__builtin_mul_overflow(-3, 5u, &narrow) && narrow == -15);
}
