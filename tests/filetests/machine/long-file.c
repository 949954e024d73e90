// The code of a long file is cut into sections, and calls and line tables work across them.
// run: passel cc --target=x86_64-linux-gnu -S %s -o -
// not: unique
// check: first:
// check: .section .text,"ax",%progbits,unique,2
// check: second:
// check: .section .text
// not: unique
// check: with_assembly:
// run: passel run -g %s
// check: got 42
#include <stdio.h>
static int second(void);
static int first(void) { return second() + 1; }
#line 9000
static int second(void) { return 40; }
static int with_assembly(void) { __asm__(".section .rodata\n.text"); return first() + 1; }
#line 20000
int main(void) { printf("got %d\n", with_assembly()); }
