#include "check.h"
#include <stddef.h>
#include <string.h>

struct point { int x, y; };
struct shape { char name[4]; struct point corners[2]; union { int area; float ratio; }; unsigned : 3, kind : 5; };
struct list { int count; short items[]; };

#define SHAPES {{"abcd", 1, 2, 3, 4, 5, 6}, [2].corners[1].y = 7, 8, 9, [1] = {.ratio = .5f}, [0].corners[0] = {.y = 9}}
static struct shape shapes[] = SHAPES;
static struct list list = {3, {1, 2, 3}};
static int ranges[2][5] = {[0 ... 1][1 ... 3] = 4, 5};
static int *addresses[] = {&shapes[2].corners[1].y, ranges[1] + 4, (int[]){11, 12} + 1};
static const int three = 3;
static long folded[] = {three * 2, "abc"[1], &ranges[1][2] - &ranges[0][0], offsetof(struct shape, corners[1].y), (long)2.9};
static char sparse[1 << 24] = {[1 << 23] = 1};

static void check_shapes(const struct shape *s) {
    CHECK(memcmp(s[0].name, "abcd", 4) == 0 && s[0].corners[0].x == 0 && s[0].corners[0].y == 9);
    CHECK(s[0].corners[1].y == 4 && s[0].area == 5 && s[0].kind == 6);
    CHECK(s[1].ratio == .5f && s[1].name[0] == 0);
    CHECK(s[2].corners[1].y == 7 && s[2].area == 8 && s[2].kind == 9);
}

int main(void) {
    struct shape local[] = SHAPES;
    CHECK(sizeof local == sizeof shapes && sizeof shapes == 3 * sizeof *shapes);
    check_shapes(shapes);
    check_shapes(local);
    CHECK(list.items[2] == 3 && ranges[0][3] == 4 && ranges[0][4] == 0 && ranges[1][4] == 5 && sparse[1 << 23]);
    CHECK(*addresses[0] == 7 && *addresses[1] == 5 && *addresses[2] == 12);
    CHECK(folded[0] == 6 && folded[1] == 'b' && folded[2] == 7 && folded[3] == 16 && folded[4] == 2);

    int calls = 0, once[4] = {[0 ... 3] = ++calls};
    CHECK(calls == 1 && once[3] == 1);
    int mixed[20] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, calls + 13};
    CHECK(mixed[12] == 13 && mixed[13] == 14 && mixed[19] == 0);
    char padded[8] = "ab", braced[] = {"abc"};
    CHECK(padded[7] == 0 && sizeof braced == 4);
    struct point p = {1, 2};
    p = (struct point){p.y, p.x};
    CHECK(p.x == 2 && p.y == 1);
    CHECK(sizeof u"a\U0001F600" == 8 && sizeof "é" == 3 && (L"a" "é")[1] == 0xe9);
}
