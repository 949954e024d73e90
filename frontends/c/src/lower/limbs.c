// Arithmetic on a `_BitInt` that lives in memory, as `n` limbs with the least significant first.
//
// `limbs.rs` copies these into the modules that use them, so none may refer to another. Where the
// bits above a number's width matter, `resize` has made them an extension of it.

typedef unsigned long limb;
#ifdef __SIZEOF_INT128__
typedef unsigned __int128 two_limbs;
#else
typedef unsigned long long two_limbs;
#endif

#define BITS __LONG_WIDTH__
#define EACH(i, n) for (int i = 0; i < (n); i++)
#define SIGNS(x, is_signed) ((is_signed) ? (limb)((long)(x) >> (BITS - 1)) : 0)
#define EXTENDED(x, spare, is_signed) ((is_signed) ? (limb)((long)((x) << (spare)) >> (spare)) : (x) << (spare) >> (spare))
// A limb of `high` and `low` side by side, after a shift of less than a limb.
#define RAISED(high, low, count) ((high) << (count) | (low) >> 1 >> (BITS - 1 - (count)))
#define LOWERED(high, low, count) ((low) >> (count) | (high) << 1 << (BITS - 1 - (count)))
#define NEGATE(x) ({ limb carry = 1; EACH(i, n) x[i] = ~x[i] + carry, carry &= !x[i]; })
// Adds `addend`, which is written in terms of `i`, and gives the carry.
#define ADD(r, a, addend, carry_in, n) ({ \
    limb carry = carry_in; \
    EACH(i, n) { \
        two_limbs sum = (two_limbs)a[i] + (addend) + carry; \
        r[i] = sum, carry = sum >> BITS; \
    } \
    carry; \
})

void resize(limb *r, const limb *a, int n, int from, int from_signed, int to, int to_signed) {
    int last_in = (from - 1) / BITS, last_out = (to - 1) / BITS;
    int last = last_in < last_out ? last_in : last_out;
    EACH(i, last) r[i] = a[i];
    limb top = last == last_in && from < to ? EXTENDED(a[last], -from & (BITS - 1), from_signed) : a[last];
    for (int i = last; i < last_out; i++) r[i] = top, top = SIGNS(top, from_signed);
    r[last_out] = top = EXTENDED(top, -to & (BITS - 1), to_signed);
    for (int i = last_out + 1; i < n; i++) r[i] = SIGNS(top, to_signed);
}

void and(limb *r, const limb *a, const limb *b, int n) { EACH(i, n) r[i] = a[i] & b[i]; }
void or(limb *r, const limb *a, const limb *b, int n) { EACH(i, n) r[i] = a[i] | b[i]; }
void xor(limb *r, const limb *a, const limb *b, int n) { EACH(i, n) r[i] = a[i] ^ b[i]; }
void add(limb *r, const limb *a, const limb *b, int n) { ADD(r, a, b[i], 0, n); }
void subtract(limb *r, const limb *a, const limb *b, int n) { ADD(r, a, ~b[i], 1, n); }

void multiply(limb *r, const limb *a, const limb *b, int n) {
    EACH(i, n) r[i] = 0;
    EACH(i, n) {
        limb carry = 0;
        EACH(j, n - i) {
            two_limbs sum = (two_limbs)a[i] * b[j] + r[i + j] + carry;
            r[i + j] = sum, carry = sum >> BITS;
        }
    }
}

// Limbs past either end read as zero.
#define AT(x, i) ((unsigned)(i) < (unsigned)n ? x[i] : 0)

void left(limb *r, const limb *a, unsigned count, int n) {
    int whole = count / BITS;
    EACH(i, n) r[i] = RAISED(AT(a, i - whole), AT(a, i - whole - 1), count % BITS);
}

void right(limb *r, const limb *a, unsigned count, int n, int is_signed) {
    int whole = count / BITS;
    limb signs = SIGNS(a[n - 1], is_signed);
    EACH(i, n) {
        limb low = i + whole < n ? a[i + whole] : signs, high = i + whole + 1 < n ? a[i + whole + 1] : signs;
        r[i] = LOWERED(high, low, count % BITS);
    }
}

int differs(const limb *a, const limb *b, int n) {
    limb difference = 0;
    EACH(i, n) difference |= a[i] ^ b[i];
    return difference != 0;
}

int less(const limb *a, const limb *b, int n, int is_signed) {
    int holds = 0;
    EACH(i, n) {
        limb bias = (limb)(is_signed && i == n - 1) << (BITS - 1);
        if (a[i] != b[i]) holds = (a[i] ^ bias) < (b[i] ^ bias);
    }
    return holds;
}

// Long division, which changes `a` and `b`. Each limb of the quotient is guessed from the leading
// limbs as if the divisor began with a one, and such a guess is at most 2 too high.
void divide(limb *r, limb *a, limb *b, int n, int is_signed, int gives_remainder) {
    limb a_signs = SIGNS(a[n - 1], is_signed), b_signs = SIGNS(b[n - 1], is_signed);
    if (a_signs) NEGATE(a);
    if (b_signs) NEGATE(b);
    int m = n;
    while (m > 1 && !b[m - 1]) m--;
    EACH(i, n) r[i] = 0;
    int shift = __builtin_clzl(b[m - 1] | 1);
    limb divisor = RAISED(b[m - 1], AT(b, m - 2), shift);
    for (int j = n - m; j >= 0; j--) {
        limb *window = a + j, top = AT(a, j + m), next = a[j + m - 1];
        limb high = RAISED(top, next, shift), low = RAISED(next, AT(a, j + m - 2), shift);
        if (!high && low < divisor) continue;
        limb guess = high >= divisor ? (limb)-1 : ((two_limbs)high << BITS | low) / divisor, owed = 0;
        EACH(i, m) {
            two_limbs product = (two_limbs)guess * b[i] + owed;
            owed = (limb)(product >> BITS) + __builtin_sub_overflow(window[i], (limb)product, &window[i]);
        }
        for (top -= owed; top; guess--) top += ADD(window, window, b[i], 0, m);
        if (j + m < n) a[j + m] = 0;
        r[j] = guess;
    }
    if (gives_remainder) EACH(i, n) r[i] = a[i];
    if (gives_remainder ? a_signs : a_signs ^ b_signs) NEGATE(r);
}

// `to` changes `a`. It rounds to `precision` bits itself, so that every sum of floats is exact.
#define CONVERSIONS(real, to, from) \
    real to(limb *a, int n, int is_signed, int precision) { \
        limb signs = SIGNS(a[n - 1], is_signed); \
        if (signs) NEGATE(a); \
        while (n > 1 && !a[n - 1]) n--; \
        int dropped = n * BITS - __builtin_clzl(a[n - 1] | 1) - precision, last = 0; \
        limb unit = 0; \
        if (dropped > 0) { \
            int half = (dropped - 1) / BITS; \
            limb half_bit = (limb)1 << (dropped - 1) % BITS, rest = a[half] & (half_bit - 1); \
            EACH(i, half) rest |= a[i]; \
            last = dropped / BITS, unit = (limb)1 << dropped % BITS; \
            limb kept = a[last] & -unit; \
            if (!(a[half] & half_bit && (rest || kept & unit))) unit = 0; \
            EACH(i, last) a[i] = 0; \
            a[last] = kept; \
        } \
        real sum = 0; \
        while (n--) sum = sum * (real)((two_limbs)1 << BITS) + (real)a[n] + (real)(n == last ? unit : 0); \
        return signs ? -sum : sum; \
    } \
    void from(limb *r, real x, int n) { \
        const real base = (two_limbs)1 << BITS; \
        real rest = x < 0 ? -x : x; \
        int top = 0; \
        while (top < n - 1 && rest >= base) rest /= base, top++; \
        EACH(i, n) r[i] = 0; \
        for (; top >= 0; top--) r[top] = rest, rest = (rest - r[top]) * base; \
        if (x < 0) NEGATE(r); \
    }

CONVERSIONS(double, to_double, from_double)
CONVERSIONS(long double, to_long_double, from_long_double)
#ifdef __SIZEOF_FLOAT128__
CONVERSIONS(__float128, to_quad, from_quad)
#endif
