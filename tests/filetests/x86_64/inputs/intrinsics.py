"""Usage: intrinsics.py STEP. Prints a program that calls every STEPth function of passel's
immintrin.h on seeded values, and prints a hash of what each gives and stores."""

import random
import re
import subprocess
import sys

PRELUDE = r"""
#include <immintrin.h>
#include <stdio.h>
#include <string.h>
static _Alignas(64) unsigned char bytes[1024], memory[1024];
static _Alignas(64) float floats[256];
static _Alignas(64) double doubles[128];
static _Alignas(64) int narrow[16];
static _Alignas(64) long long wide[8];
__attribute__((noinline)) static void show(const char *name, const void *result, size_t size) {
    unsigned hash = 0;
    for (size_t i = 0; i < size; i++) hash = hash * 31 + ((const unsigned char *)result)[i];
    for (size_t i = 0; i < sizeof memory; i++) hash = hash * 31 + memory[i];
    printf("%s %x\n", name, hash);
    memcpy(memory, floats, sizeof memory);
}
static void fill(void) {
    unsigned seed = 1;
    for (int i = 0; i < 1024; i++) seed = seed * 1664525 + 1013904223, bytes[i] = i % 128 > 64 ? seed >> 30 : seed >> 24;
    for (int i = 0; i < 256; i++) floats[i] = doubles[i / 2] = (signed char)bytes[i] / 4.0 + 0.25 * (i & 1);
    for (int i = 0; i < 16; i++) narrow[i] = wide[i / 2] = (signed char)bytes[i] / 4 * 4 / 4;
    memcpy(memory, floats, sizeof memory);
}
"""
# Their results are partly undefined, or they take more arguments than are worth making up.
SKIPPED = r"undefined|cast(ps|pd|si)(128_..(256|512)|256_..512)|getcsr|setcsr|malloc|free|clflush"


def preprocessed(*compiler):
    command = [*compiler, "-E", "-P", "-xc", "-"]
    return subprocess.run(command, input="#include <immintrin.h>\n", capture_output=True, text=True, check=True).stdout


def immediate(name, rng):
    ranges = [(r"extract|insert[^_]|insert_epi|(blend|permute|shuffle)_pd|shuffle_[if]", 2), (r"cmp_ep", 8), (r"cmp_", 32)]
    ranges += [(r"round|range|blend|cvtps_ph", 12), (r"s[lr][la]i_|alignr|kshift", 40), (r"cmp[ie]str", 64), ("", 256)]
    return rng.randrange(next(limit for pattern, limit in ranges if re.search(pattern, name)))


def argument(name, parameter, rng):
    kind, called = re.fullmatch(r"(.*?)\s*(\w+)", parameter.strip()).groups()
    kind = re.sub(r"__k(\d+)_(?:ep[iu](\d+)|p(.))", lambda m: f"__mmask{max(8, int(m[1]) // int(m[2] or {'s': 32, 'd': 64}[m[3]]))}", kind)
    kind = re.sub(r"(__m\d+)_(ep[iu]\d+|ps|pd)", lambda m: m[1] + {"ps": "", "pd": "d"}.get(m[2], "i"), kind)
    if "*" in kind:
        return "(void *)(memory + 512)"
    if called in ("__i", "__scale"):
        return str(immediate(name, rng) if called == "__i" else rng.choice([1, 2, 4, 8]))
    if called == "__n" and re.search("gather|scatter", name):
        return f"*({kind} *){'narrow' if '_i32' in name else 'wide'}"
    source = "doubles" if re.search(r"double|__m\d+d", kind) else "floats" if re.search(r"float|__m(128|256|512)$", kind) else "bytes"
    return f"*({kind} *)((char *){source} + {64 * rng.randrange(16)})"


def main():
    known = set(re.findall(r"\b_\w+(?= ?\()", preprocessed("gcc", "-O1", "-dD")))
    functions = re.findall(r"__always_inline__\)\) ([\w ]+?) (_\w+) ?\(([^()]*)\) ?\{", " ".join(preprocessed("passel", "cc").split()))
    unknown = [name for _, name, _ in functions if name not in known]
    print(f"{len(functions)} functions; GCC lacks {len(unknown)}: {' '.join(unknown)}", file=sys.stderr)
    chosen = [function for function in functions if function[1] in known and not re.search(SKIPPED, function[1])][:: int(sys.argv[1])]
    print(PRELUDE)
    for result, name, parameters in chosen:
        rng = random.Random(name)
        call = f"{name}({', '.join(argument(name, each, rng) for each in parameters.split(',') if each.strip() != 'void')})"
        body = f"{call}; int r = 0" if result == "void" else f"__auto_type r = {call}"
        size = "1" if re.search(r"char|mask8", result) else "sizeof r"
        print(f'__attribute__((noinline)) static void try{name}(void) {{ {body}; show("{name}", &r, {size}); }}')
    print("int main(void) { fill();", *(f"try{name}();" for _, name, _ in chosen), "}", sep="\n")


main()
