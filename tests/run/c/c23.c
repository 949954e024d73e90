// flags: -std=c23
#include "check.h"
#include <stdckdint.h>
#include <stddef.h>

enum colour : unsigned char { RED = 200, GREEN };
constexpr int width = 0b1'0000;
[[nodiscard, gnu::noinline]] static bool is_null(void *pointer, [[maybe_unused]] int) { return pointer == nullptr; }

#if false
#elifdef __STDC_VERSION__
static_assert(__STDC_VERSION__ == 202311L && sizeof(enum colour) == 1 && __has_c_attribute(fallthrough));
#endif

int main() {
    alignas(16) int row[width] = {}, varying[row[0] + 2] = {};
    auto half = width / 2.0;
    const int fixed = 1;
    typeof_unqual(fixed) loose = fixed;
    CHECK(HAS_TYPE(half, double) && HAS_TYPE(GREEN, enum colour) && is_null(nullptr, 0) && varying[1] == 0);
    CHECK(ckd_mul(&loose, 1 << 30, 2));
    goto end;
end:
}
