// The corners of each psABI: every shape is passed, returned and read by `va_arg`, with registers to
// spare and without, between passel and GCC in both directions. They must also agree on its layout.
// requires: aarch64-linux-gnu-gcc arm-linux-gnueabihf-gcc riscv64-linux-gnu-gcc qemu-aarch64 qemu-arm qemu-riscv64
// run: echo 'set -e; for side in "-DCALLER -UCALLER" "-UCALLER -DCALLER"; do passel cc --target=$1 -w -O1 $side -c $2 -o ours.o; $1-gcc -w -Wno-psabi ${side#* } ${side% *} -static $2 ours.o; $3 ./a.out; done' > link
// run: sh link x86_64-linux-gnu %s
// run: sh link aarch64-linux-gnu %s qemu-aarch64
// run: sh link arm-linux-gnueabihf %s qemu-arm
// run: sh link riscv64-linux-gnu %s qemu-riscv64

#include <stdarg.h>
#include <stdio.h>

#define PACKED __attribute__((packed))
#define ALIGNED(n) __attribute__((aligned(n)))
#define VECTOR(type, bytes) type __attribute__((vector_size(bytes)))
#ifdef CALLER
#define SHAPE(name, same, ...) \
    COMMON(name, same, __VA_ARGS__) \
    __attribute__((constructor)) static void check_##name(void) { \
        static name v; \
        for (size_t i = 0; i < sizeof v; i++) ((unsigned char *)&v)[i] = 0xc1 + i % 29; \
        name##_sent = v; \
        CHECK(name, name##_layout == LAYOUT(name)); \
        CHECK(name, name##_same(name##_returned(3), v)); \
        CHECK(name, name##_early(1, v, 2, v, 3, 4)); \
        CHECK(name, name##_late(0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 2, v, 3, v, 4, v)); \
        CHECK(name, name##_unnamed(1, v, 2.0, v, 3, v, v, v, 4)); \
    }
#define CHECK(name, holds) if (!(holds)) failures++, fprintf(stderr, "%s: %s\n", #name, #holds)
static int failures;
int main(void) { return failures != 0; }
#else
#define SHAPE(name, same, ...) \
    COMMON(name, same, __VA_ARGS__) \
    name name##_sent; \
    int name##_layout = LAYOUT(name); \
    static int name##_ok(name x) { return name##_same(x, name##_sent); } \
    name name##_returned(int i) { static name none; return i == 3 ? name##_sent : none; } \
    int name##_early(int i, name x, float f, name y, int j, double d) { \
        return i == 1 && f == 2 && j == 3 && d == 4 && name##_ok(x) && name##_ok(y); \
    } \
    int name##_late(SEVEN(int, i), SEVEN(double, d), name x, int j, name y, float f, name z) { \
        return i == 1 && d == 2 && j == 3 && f == 4 && name##_ok(x) && name##_ok(y) && name##_ok(z); \
    } \
    int name##_unnamed(int i, ...) { \
        va_list l; \
        va_start(l, i); \
        return name##_ok(va_arg(l, name)) && va_arg(l, double) == 2 && name##_ok(va_arg(l, name)) && \
               va_arg(l, int) == 3 && name##_ok(va_arg(l, name)) && name##_ok(va_arg(l, name)) && \
               name##_ok(va_arg(l, name)) && va_arg(l, int) == 4; \
    }
#endif
#define LAYOUT(type) (sizeof(type) * 1000 + sizeof(struct { char c; type t; }) - sizeof(type))
#define SEVEN(type, last) type last##1, type last##2, type last##3, type last##4, type last##5, type last##6, type last
#define COMMON(name, same, ...) \
    typedef __VA_ARGS__ name; \
    extern name name##_sent; \
    extern int name##_layout; \
    static int name##_same(name x, name y) { return same; } \
    name name##_returned(int); \
    int name##_early(int, name, float, name, int, double); \
    int name##_late(SEVEN(int, i), SEVEN(double, d), name, int, name, float, name); \
    int name##_unnamed(int, ...);
#define EQ(member) x member == y member
#define A EQ(.a)
#define AB EQ(.a) && EQ(.b)
#define ABC AB && EQ(.c)

SHAPE(empty, 1, struct {})
SHAPE(empty_aligned, 1, struct ALIGNED(16) {})
SHAPE(empty_member, AB, struct { float a; struct {} e; float b; })
SHAPE(empty_array, A, struct { struct {} e[2]; float a; })
SHAPE(no_ints_one, A, struct { double a; int e[0]; })
SHAPE(flexible, AB, struct { float a, b, e[]; })
SHAPE(flexible_one, A, struct { double a, e[]; })
SHAPE(flexible_int, A, struct { int a, e[]; })
SHAPE(flexible_nested, EQ(.a), struct { float a; struct { float b, e[]; }; })
SHAPE(zero_width, AB, struct { float a; int : 0; float b; })
SHAPE(zero_width_wide, AB, struct { float a; long long : 0; float b; })
SHAPE(zero_width_chars, AB, struct { char a; int : 0; char b; })
SHAPE(zero_width_packed, AB, struct PACKED { char a; int : 0; char b; })
#pragma pack(push, 2)
SHAPE(zero_width_pragma, AB, struct { char a; long long : 0; char b; })
SHAPE(bits_pragma, ABC, struct { char a; int b : 30; long long c : 40; })
#pragma pack(pop)
SHAPE(zero_width_aligned, AB, struct { char a; int : 0 ALIGNED(8); char b; })
SHAPE(unnamed_bits, A, struct { float a; int : 8; })
SHAPE(unnamed_word, A, struct { long long : 64; double a; })
SHAPE(bits_and_float, AB, struct { int a : 20; float b; })
SHAPE(wide_bits_and_float, AB, struct { float a; long long b : 20; })
SHAPE(wider_bits_and_float, AB, struct { float a; long long b : 40; })
SHAPE(packed_bits_and_float, AB, struct PACKED { int a : 20; float b; })
SHAPE(two_bits_and_float, ABC, struct { int a : 3, b : 3; float c; })
SHAPE(packed_wide_bits, AB, struct PACKED { long long a : 40; int b; })
SHAPE(pointer_and_float, AB, struct { void *a; float b; })
SHAPE(enum_and_float, AB, struct { enum { LOW = -1 } a; float b; })
SHAPE(float_union, A, union { float a, b; })
SHAPE(uneven_union, EQ(.b[0]) && EQ(.b[2]), union { float a, b[3]; })
SHAPE(mixed_union, A, union { double a; float b[2]; })
SHAPE(union_member, AB, struct { union { float a; }; float b; })
SHAPE(long_double_union, A, union { long double a; int b; })
SHAPE(long_double_and_doubles, A, union { long double a; double b[2]; })
SHAPE(long_double_and_words, EQ(.b[0]) && EQ(.b[1]), union { long double a; long long b[2]; })
SHAPE(long_double_member, A, struct { long double a; })
SHAPE(long_doubles, AB, struct { long double a, b; })
SHAPE(packed_pair, AB, struct PACKED { int a; double b; })
SHAPE(packed_floats, AB, struct PACKED { float a, b; })
SHAPE(packed_doubles, AB, struct PACKED { double a, b; })
SHAPE(packed_char_first, AB, struct PACKED { char a; float b; })
SHAPE(aligned_float, A, struct ALIGNED(8) { float a; })
SHAPE(aligned_member, AB, struct { float a, b ALIGNED(8); })
SHAPE(aligned_whole, AB, struct ALIGNED(16) { long a, b; })
SHAPE(aligned_first, A, struct { int a ALIGNED(16); })
SHAPE(aligned_doubles, AB, struct { double a ALIGNED(16), b; })
SHAPE(aligned_doubles_whole, AB, struct ALIGNED(16) { double a, b; })
SHAPE(very_aligned, AB, struct ALIGNED(32) { int a, b; })
SHAPE(very_aligned_floats, ABC && EQ(.d), struct { double a ALIGNED(32), b, c, d; })
SHAPE(very_aligned_pair, AB, struct { float a, b ALIGNED(64); })
SHAPE(five_floats, EQ(.a[0]) && EQ(.a[4]), struct { float a[5]; })
SHAPE(complex_float, EQ(), float _Complex)
SHAPE(complex_long_double, EQ(), long double _Complex)
SHAPE(complex_char, EQ(), char _Complex)
SHAPE(complex_wide, EQ(), long long _Complex)
SHAPE(complex_member, AB, struct { float a; float _Complex b; })
SHAPE(complex_long_double_member, A, struct { long double _Complex a; })
SHAPE(vector_2, EQ([0]) && EQ([1]), VECTOR(char, 2))
SHAPE(vector_4, EQ([0]) && EQ([1]), VECTOR(short, 4))
SHAPE(vector_word, EQ([0]), VECTOR(long long, 8))
SHAPE(vector_double, EQ([0]), VECTOR(double, 8))
SHAPE(vector_32, EQ([0]) && EQ([7]), VECTOR(int, 32))
SHAPE(vectors, EQ(.a[1]) && EQ(.b[1]), struct { VECTOR(int, 8) a; VECTOR(float, 8) b; })
SHAPE(long_vectors, EQ(.a[3]) && EQ(.b[1]), struct { VECTOR(int, 16) a; VECTOR(double, 16) b; })
SHAPE(vector_and_double, EQ(.a[1]) && EQ(.b), struct { VECTOR(float, 8) a; double b; })
SHAPE(vector_union, EQ(.a[3]), union { VECTOR(float, 16) a; long long b; })
#ifdef __SIZEOF_INT128__
SHAPE(int128, EQ(), __int128)
SHAPE(int128_member, A, struct { __int128 a; })
SHAPE(int128_packed, A, struct PACKED { __int128 a; })
SHAPE(int128_bits, A, struct { __int128 a : 100; })
SHAPE(int128_few_bits, AB, struct { __int128 a : 5; float b; })
SHAPE(int128_vector, EQ([0]), VECTOR(__int128, 16))
#endif
#if defined __x86_64__ || defined __aarch64__
SHAPE(halves, ABC, struct { _Float16 a, b, c; })
SHAPE(half_and_float, AB, struct { _Float16 a; float b; })
SHAPE(half_member, A, struct { _Float16 a; })
SHAPE(complex_half, EQ(), _Float16 _Complex)
#endif
#ifdef __x86_64__
SHAPE(half_vector, EQ([1]), VECTOR(_Float16, 4))
SHAPE(quad, EQ(), __float128)
SHAPE(quad_member, A, struct { __float128 a; })
#endif

// On the targets left out here, GCC and Clang disagree with each other.
#ifndef __x86_64__
SHAPE(no_chars, EQ(.a), struct { float a; char e[0]; })
SHAPE(only_unnamed, 1, struct { int : 8; })
SHAPE(packed_array, EQ(.e[0].a) && EQ(.e[1].a) && EQ(.e[1].b), struct { struct PACKED { short a; char b; } e[2]; })
#endif
#ifndef __riscv
SHAPE(no_floats, AB, struct { float a, b, e[0]; })
SHAPE(empty_union, AB, struct { float a; union {} e; float b; })
#endif
#if !defined __x86_64__ && !defined __riscv
SHAPE(no_ints, AB, struct { float a; int e[0]; float b; })
#endif
#ifndef __aarch64__
SHAPE(vector_float, EQ([0]), VECTOR(float, 4))
#endif
// GCC 12 gets this one wrong on AArch64.
#if defined __SIZEOF_INT128__ && !defined __aarch64__
SHAPE(int128_packed_bits, AB, struct PACKED { __int128 a : 100; char b; })
#endif
