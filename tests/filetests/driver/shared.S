// run: echo 'int answer(void); int twice(void) { return 2 * answer(); }' > twice.c && echo 'int twice(void); int main(void) { return twice() != 84; }' > main.c
// run: passel cc -O2 -shared -fPIC -DANSWER=42 %s twice.c -o libtwice.so && passel cc main.c -L. -ltwice -Wl,-rpath,"$PWD" && ./a.out && echo linked
// check: linked
	.globl answer
	.type answer, @function
answer:
	movl $ANSWER, %eax
	ret
	.section .note.GNU-stack, "", @progbits
