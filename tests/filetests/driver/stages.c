// run: passel cc -c %s && passel cc stages.o && ./a.out
// check: 1 hello
// run: passel cc -S -O2 %s && passel cc stages.s -o from-assembly && ./from-assembly a b
// nextln: 3 hello
// run: passel cc -E -DWORD='"bye"' %s -o text.i && passel run text.i -- -x
// nextln: 2 bye
// run: passel cc -x c - -o piped < %s && ./piped
// nextln: 1 hello
// run: printf '\357\273\277-O1 -D '\''WORD="two words"'\''\r\n@more\r\n' > flags && echo %s > more && passel run @flags
// nextln: 1 two words
// run: ln -s "$BIN/passel" passel-cc && ./passel-cc -static -pthread -Wl,--gc-sections -ffunction-sections -Wall -pipe -g %s -lm && ./a.out
// nextln: 1 hello
// run: passel cc -fsyntax-only %s && passel cc -c %s -o /dev/null && test -c /dev/null && passel cc -S %s -o - | grep -c '^main:'
// nextln: 1
// run: touch real && ln -s real link && passel cc %s -o link && test -L link && ./real && passel cc -E %s -o /dev/stdout > printed && test -s printed
// nextln: 1 hello
// run: mkdir 'é dir' && cp %s 'é dir/a b.c' && passel cc -c 'é dir/a b.c' && ls 'a b.o'
// nextln: a b.o
// run: passel cc --version && passel cc -dumpmachine && passel cc -print-file-name=libc.so
// nextln: passel 0.
// nextln: x86_64-linux-gnu
// nextln: libc.so
// run: echo 'int main(void) { return 7; }' > seven.c; passel run seven.c; echo "status $?"
// nextln: status 7
#include <stdio.h>
#ifndef WORD
#define WORD "hello"
#endif

int main(int count, char **arguments) { printf("%d %s\n", count, WORD); }
