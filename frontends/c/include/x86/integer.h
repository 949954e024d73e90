/* The intrinsics on general and mask registers: BMI, BMI2, LZCNT, POPCNT, CRC32 and AVX-512's masks. */

#define __ROWS(U, bits, C, ll) \
    __INTRINSIC C _tzcnt##U(C __a) { return __a ? __builtin_ctz##ll(__a) : bits; } \
    __INTRINSIC C _lzcnt##U(C __a) { return __a ? __builtin_clz##ll(__a) : bits; } \
    __INTRINSIC C _blsr##U(C __a) { return __a & (__a - 1); } \
    __INTRINSIC C _blsi##U(C __a) { return __a & -__a; } \
    __INTRINSIC C _blsmsk##U(C __a) { return __a ^ (__a - 1); } \
    __INTRINSIC C _andn##U(C __a, C __b) { return ~__a & __b; } \
    __INTRINSIC C _pdep##U(C __a, C __b) { __asm__("pdep %2,%1,%0" : "=r"(__a) : "r"(__a), "r"(__b)); return __a; } \
    __INTRINSIC C _pext##U(C __a, C __b) { __asm__("pext %2,%1,%0" : "=r"(__a) : "r"(__a), "r"(__b)); return __a; } \
    __INTRINSIC C _bzhi##U(C __a, C __n) { __asm__("bzhi %2,%1,%0" : "=r"(__a) : "r"(__a), "r"(__n)); return __a; } \
    __INTRINSIC C __bextr##U(C __a, C __field) { __asm__("bextr %2,%1,%0" : "=r"(__a) : "r"(__a), "r"(__field)); return __a; } \
    __INTRINSIC C _bextr##U(C __a, unsigned __start, unsigned __n) { return __bextr##U(__a, (__start & 255) | (__n & 255) << 8); } \
    __INTRINSIC unsigned char _addcarry##U(unsigned char __carry, C __a, C __b, C *__p) { \
        return __builtin_add_overflow(__a, __b, &__a) | __builtin_add_overflow(__a, (C)!!__carry, __p); } \
    __INTRINSIC unsigned char _subborrow##U(unsigned char __borrow, C __a, C __b, C *__p) { \
        return __builtin_sub_overflow(__a, __b, &__a) | __builtin_sub_overflow(__a, (C)!!__borrow, __p); }
__ROWS(_u32, 32, unsigned, ) __ROWS(_u64, 64, unsigned long long, ll)
#undef __ROWS

#define __tzcnt_u32 _tzcnt_u32
#define __tzcnt_u64 _tzcnt_u64
#define _mm_tzcnt_32 _tzcnt_u32
#define _mm_tzcnt_64 _tzcnt_u64
#define __lzcnt32 _lzcnt_u32
#define __lzcnt64 _lzcnt_u64
#define __blsr_u32 _blsr_u32
#define __blsr_u64 _blsr_u64
#define __andn_u32 _andn_u32
#define __andn_u64 _andn_u64
#define _addcarryx_u32 _addcarry_u32
#define _addcarryx_u64 _addcarry_u64
#define _popcnt32 _mm_popcnt_u32
#define _popcnt64 _mm_popcnt_u64
#define _bswap(a) ((int)__builtin_bswap32(a))
#define _bswap64(a) ((long long)__builtin_bswap64(a))
#define _bit_scan_forward __builtin_ctz
#define _bit_scan_reverse(a) (31 - __builtin_clz(a))
#define _rotl __builtin_rotateleft32
#define _rotr __builtin_rotateright32
#define __rdtsc() ((unsigned long long)__builtin_ia32_rdtsc())
#define _rdtsc __rdtsc

__INTRINSIC int _mm_popcnt_u32(unsigned __a) { return __builtin_popcount(__a); }
__INTRINSIC long long _mm_popcnt_u64(unsigned long long __a) { return __builtin_popcountll(__a); }
__INTRINSIC unsigned long long _mulx_u64(unsigned long long __a, unsigned long long __b, unsigned long long *__p) {
    unsigned __int128 __product = (unsigned __int128)__a * __b;
    *__p = __product >> 64;
    return __product;
}

#define __ROWS(U, C, operand, s) \
    __INTRINSIC C _mm_crc32##U(C __crc, operand __a) { __asm__("crc32" s " %1,%0" : "+r"(__crc) : "r"(__a)); return __crc; }
__ROWS(_u8, unsigned, unsigned char, "b") __ROWS(_u16, unsigned, unsigned short, "w")
__ROWS(_u32, unsigned, unsigned, "l") __ROWS(_u64, unsigned long long, unsigned long long, "q")
#undef __ROWS

#define __ROWS(bits, K, U, C) \
    __INTRINSIC K _kand_mask##bits(K __a, K __b) { return __a & __b; } \
    __INTRINSIC K _kandn_mask##bits(K __a, K __b) { return ~__a & __b; } \
    __INTRINSIC K _kor_mask##bits(K __a, K __b) { return __a | __b; } \
    __INTRINSIC K _kxor_mask##bits(K __a, K __b) { return __a ^ __b; } \
    __INTRINSIC K _kxnor_mask##bits(K __a, K __b) { return ~(__a ^ __b); } \
    __INTRINSIC K _kadd_mask##bits(K __a, K __b) { return __a + __b; } \
    __INTRINSIC K _knot_mask##bits(K __a) { return ~__a; } \
    __INTRINSIC K _kshiftli_mask##bits(K __a, const int __i) { return (__i & 255) < bits ? (C)__a << (__i & 255) : 0; } \
    __INTRINSIC K _kshiftri_mask##bits(K __a, const int __i) { return (__i & 255) < bits ? __a >> (__i & 255) : 0; } \
    __INTRINSIC unsigned char _kortestz_mask##bits##_u8(K __a, K __b) { return !(__a | __b); } \
    __INTRINSIC unsigned char _kortestc_mask##bits##_u8(K __a, K __b) { return !(K)~(__a | __b); } \
    __INTRINSIC unsigned char _ktestz_mask##bits##_u8(K __a, K __b) { return !(__a & __b); } \
    __INTRINSIC unsigned char _ktestc_mask##bits##_u8(K __a, K __b) { return !(~__a & __b); } \
    __INTRINSIC C _cvtmask##bits##_##U(K __a) { return __a; } \
    __INTRINSIC K _cvt##U##_mask##bits(C __a) { return __a; } \
    __INTRINSIC K _load_mask##bits(K *__p) { return *__p; } \
    __INTRINSIC void _store_mask##bits(K *__p, K __a) { *__p = __a; }
__ROWS(8, __mmask8, u32, unsigned) __ROWS(16, __mmask16, u32, unsigned)
__ROWS(32, __mmask32, u32, unsigned) __ROWS(64, __mmask64, u64, unsigned long long)
#undef __ROWS

#define _mm512_kand _kand_mask16
#define _mm512_kandn _kandn_mask16
#define _mm512_kor _kor_mask16
#define _mm512_kxor _kxor_mask16
#define _mm512_kxnor _kxnor_mask16
#define _mm512_knot _knot_mask16
#define _mm512_kortestz _kortestz_mask16_u8
#define _mm512_kortestc _kortestc_mask16_u8
#define _mm512_mask2int _cvtmask16_u32
#define _mm512_int2mask _cvtu32_mask16
#define _mm512_kmov _cvtu32_mask16
__INTRINSIC __mmask16 _mm512_kunpackb(__mmask16 __a, __mmask16 __b) { return __a << 8 | (__mmask8)__b; }
__INTRINSIC __mmask32 _mm512_kunpackw(__mmask32 __a, __mmask32 __b) { return __a << 16 | (__mmask16)__b; }
__INTRINSIC __mmask64 _mm512_kunpackd(__mmask64 __a, __mmask64 __b) { return __a << 32 | (__mmask32)__b; }
