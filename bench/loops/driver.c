/* Checks generated loops against a reference build that records what it touches.
 *
 * Each trial first runs the reference in roomy arrays. The bytes that it touched are then placed
 * against a guard page, or across a page boundary, and the build under test must give the same
 * result and the same bytes.
 */
#define _DEFAULT_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ARRAYS = 4, ROOM = 1 << 16, START = 512, PAGE = 4096, MARGIN = 640 };
enum kind { I8, U8, I16, U16, I32, U32, I64, U64, F32, F64 };
static const size_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 4, 8};

typedef uint64_t function(void *, void *, void *, void *, int, int);
#define LOOP(seed, ...) function reference_##seed, subject_##seed;
#include "table.h"
#undef LOOP
static const struct loop {
    int seed;
    function *reference, *subject;
    int is_restrict;
    enum kind kinds[ARRAYS];
} loops[] = {
#define LOOP(seed, is_restrict, ...) {seed, reference_##seed, subject_##seed, is_restrict, {__VA_ARGS__}},
#include "table.h"
};

static struct region {
    unsigned char *roomy, *initial, *guarded;
    size_t low, high, filled;
} regions[ARRAYS];
static sigjmp_buf escape;
static uint64_t state;

static size_t below(size_t limit)
{
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 32) * limit >> 32;
}

/* The reference calls this for every access. One that runs off its array ends the trial. */
void *touch(void *address, size_t size)
{
    for (struct region *r = regions; r < regions + ARRAYS; r++) {
        size_t offset = (uintptr_t)address - (uintptr_t)r->roomy;
        if (offset < r->filled && offset + size <= r->filled) {
            r->low = offset < r->low ? offset : r->low;
            r->high = offset + size > r->high ? offset + size : r->high;
            return address;
        }
    }
    siglongjmp(escape, 1);
}

static void on_fault(int signal) { siglongjmp(escape, signal); }

static void fill(struct region *r, enum kind kind, size_t count, size_t rarity)
{
    static const int specials[] = {0, 0, 1, 2, 3, 5, 120, 125, 127, -1, -100};
    size_t size = sizes[kind];
    r->filled = START + count * size;
    for (size_t offset = 0; offset < r->filled; offset += size) {
        int64_t number = below(rarity) ? 10 + (int)below(90) : specials[below(11)];
        float single = (float)number;
        double twice = (double)number;
        memcpy(r->initial + offset, kind == F32 ? (void *)&single : kind == F64 ? (void *)&twice : &number, size);
    }
    memcpy(r->roomy, r->initial, r->filled);
    r->low = r->filled;
    r->high = 0;
}

/* Where the region's offset 0 goes, so that its touched bytes meet a guard or a page boundary. */
static unsigned char *place(struct region *r)
{
    if (r->high == 0)
        return r->guarded + ROOM + PAGE / 2 - START;
    size_t length = r->high - r->low, choice = below(4), at = ROOM - length;
    if (choice == 0)
        at = 0;
    if (choice == 1)
        at = PAGE - 8 * below(length / 8 % (PAGE / 8) + 1) + r->low % 8;
    size_t from = at < MARGIN ? 0 : at - MARGIN, to = at + length + MARGIN > ROOM ? ROOM : at + length + MARGIN;
    memset(r->guarded + from, (int)below(3) * 0x7f, to - from);
    memcpy(r->guarded + at, r->initial + r->low, length);
    return r->guarded + at - r->low;
}

static const char *trial(const struct loop *loop, int n, size_t rarity)
{
    static unsigned char expected[ARRAYS][ROOM];
    int key = 10 + (int)below(90), home[ARRAYS];
    size_t start[ARRAYS];
    for (int k = 0; k < ARRAYS; k++) {
        fill(&regions[k], loop->kinds[k], (k ? 2 : 4) * (size_t)n + 80, rarity);
        int other = (int)below(k + 1);
        int overlaps = !loop->is_restrict && loop->kinds[other] == loop->kinds[k] && below(3) == 0;
        home[k] = overlaps && other < k ? home[other] : k;
        start[k] = START + (home[k] == k || below(2) ? 0 : (below(48) - 8) * sizes[loop->kinds[k]]);
    }
    int count = below(4) ? n : INT32_MAX / 8;
#define CALL(function, base) function(base(0) + start[0], base(1) + start[1], base(2) + start[2], base(3) + start[3], count, key)
#define ROOMY(k) regions[home[k]].roomy
#define PLACED(k) placed[home[k]]
    if (sigsetjmp(escape, 0))
        return NULL;
    uint64_t wanted = CALL(loop->reference, ROOMY);

    unsigned char *placed[ARRAYS];
    size_t from[ARRAYS], to[ARRAYS];
    for (int k = 0; k < ARRAYS; k++) {
        struct region *r = &regions[k];
        placed[k] = place(r);
        size_t at = r->high ? (size_t)(placed[k] + r->low - r->guarded) : ROOM, length = r->high ? r->high - r->low : 0;
        from[k] = at < MARGIN ? 0 : at - MARGIN;
        to[k] = at + length + MARGIN > ROOM ? ROOM : at + length + MARGIN;
        memcpy(expected[k] + from[k], r->guarded + from[k], to[k] - from[k]);
        memcpy(expected[k] + at, r->roomy + r->low, length);
    }
    if (sigsetjmp(escape, 0))
        return "it faults";
    if (CALL(loop->subject, PLACED) != wanted)
        return "the result differs";
    for (int k = 0; k < ARRAYS; k++)
        if (memcmp(expected[k] + from[k], regions[k].guarded + from[k], to[k] - from[k]))
            return "memory differs";
    return NULL;
}

int main(int argc, char **argv)
{
    int trials = argc > 1 ? atoi(argv[1]) : 60, failures = 0;
    struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_NODEFER};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGBUS, &action, NULL);
    for (struct region *r = regions; r < regions + ARRAYS; r++) {
        r->roomy = malloc(ROOM);
        r->initial = malloc(ROOM);
        r->guarded = (unsigned char *)mmap(NULL, 3 * ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + ROOM;
        if (mprotect(r->guarded, ROOM, PROT_READ | PROT_WRITE))
            return 2;
    }
    for (const struct loop *loop = loops; loop < loops + sizeof loops / sizeof *loops; loop++) {
        state = (uint64_t)loop->seed;
        for (int k = 0; k < trials; k++) {
            int n = (int)(k % 12 == 11 ? 300 + below(1500) : k % 3 ? below(300) : below(20));
            const char *problem = trial(loop, n, 2 + below(3 * (size_t)n + 2));
            if (problem) {
                printf("%d: %s (trial %d, n = %d)\n", loop->seed, problem, k, n);
                failures++;
                break;
            }
        }
    }
    return failures != 0;
}
