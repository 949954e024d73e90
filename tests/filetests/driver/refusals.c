// fail: passel cc -c %s -fsanitize=address
// check: passel: error: the option `-fsanitize=address` is not supported
// fail: passel cc -c %s -ftrapv
// nextln: `-ftrapv` is not supported
// fail: passel cc -c %s -pg
// nextln: `-pg` is not supported
// fail: passel cc -c %s --time-pases
// nextln: unexpected argument '--time-pases'
// check: --time-passes
// fail: passel cc -c %s --target=sparc-linux-gnu
// check: no plugin provides the target `sparc`
// fail: passel cc -c %s -o
// nextln: `-o` needs a value
// fail: passel cc %s -o ./%s
// nextln: the output would overwrite the input
// fail: passel cc -c %s %s -o both.o
// nextln: -o cannot go with -c
// fail: passel cc -c missing.c
// nextln: cannot read `missing.c`: No such file
// fail: passel cc -c %s -o nowhere/x.o
// nextln: cannot write `nowhere/x.o`: No such file
// fail: passel cc -S %s -o /dev/full
// nextln: cannot write `/dev/full`: No space left
// fail: echo @loop > loop && passel cc @loop
// nextln: goes round in a circle
// fail: passel cc
// nextln: no input files

// A failure leaves the earlier output as it was, and other files are still compiled.
// fail: echo earlier | tee broken.o > a.out && echo 'int f( {' > broken.c && passel cc -c broken.c %s
// nextln: broken.c:1:
// fail: passel cc refusals.o -fopenmp
// check: `-fopenmp` is not supported
// fail: passel cc refusals.o
// check: undefined reference to `main'
// fail: echo 'void f(void) { __asm__("nonsense"); }' > broken.c && passel cc -c broken.c
// check: the assembler failed
// run: cat broken.o a.out && ls -A | tr '\n' ' '
// nextln: earlier
// nextln: earlier
// nextln: a.out broken.c broken.o loop refusals.c refusals.o
int value = 1;
