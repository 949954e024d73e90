// What build systems ask of gcc.
// run: passel cc -c %s -o a.o && passel cc -c %s a.o -o b.o && cmp a.o b.o
// check: warning: `a.o` is for the linker
// run: passel cc -Wl,--version 2> /dev/null | grep -c '^GNU ld' && test ! -e a.out
// nextln: 1
// run: passel cc --shared -fPIC -trigraphs -no-canonical-prefixes -fpermissive %s -o a.so

// run: mkdir user system && echo first > user/a.h && echo second > system/b.h && printf '#include <a.h>\n#include <b.h>\n' > both.c
// run: export CPATH=none:user C_INCLUDE_PATH=system && passel cc -E -P both.c && passel cc -MM both.c | xargs
// nextln: first
// nextln: second
// nextln: both.o: both.c
// nextln: user/a.h
// not: b.h

// run: passel cc -g "-ffile-prefix-map=$PWD=mapped" -c "$PWD/%s" -o a.o && ! grep -q "$PWD" a.o && strings a.o | grep -m1 ^mapped/
// check: mapped/build-systems.c

// run: for flags in -Ofast '-Ofast -O2' '-fno-fast-math -Ofast' '-ffast-math -fno-finite-math-only'; do passel cc $flags --emit=ir %s | grep -c 'fadd.* fast' || true; done | xargs
// nextln: 1 0 0 0
const char *file = __FILE__;

float sum(float a, float b) { return a + b; }
