/* Runs a bare-metal picolibc program as a Linux process, under qemu-riscv32 or qemu-riscv64.
   Link it with `-nostartfiles -T link.ld`. It gives the program its arguments, a heap, output and
   an exit status. */
#include <stdio.h>
#include <stdlib.h>

enum { WRITE = 64, EXIT = 93 };

static long system_call(long number, long first, long second, long third) {
    register long a0 __asm__("a0") = first, a1 __asm__("a1") = second, a2 __asm__("a2") = third;
    register long a7 __asm__("a7") = number;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
    return a0;
}

_Noreturn void _exit(int status) {
    for (;;) system_call(EXIT, status, 0, 0);
}

/* `abort` ends the program through these two. */
int getpid(void) { return 1; }
int kill(int process, int signal) { _exit(128 + signal); }

void *sbrk(ptrdiff_t bytes) {
    static _Alignas(16) char heap[64 << 20];
    static size_t used;
    if (used + bytes > sizeof heap) return (void *)-1;
    used += bytes;
    return heap + used - bytes;
}

static int put(char byte, FILE *stream) {
    return system_call(WRITE, stream == stdout ? 1 : 2, (long)&byte, 1) == 1 ? 0 : EOF;
}

static FILE output = FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE);
static FILE errors = FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE);
static FILE input = FDEV_SETUP_STREAM(NULL, NULL, NULL, 0);
FILE *const stdin = &input, *const stdout = &output, *const stderr = &errors;

int main(int count, char **arguments);
void __libc_init_array(void);

void __start_program(long *stack) {
    __libc_init_array();
    exit(main(stack[0], (char **)stack + 1));
}

/* There is one thread, so the image of the thread-local variables serves as their storage. */
__asm__(".globl _start\n"
        "_start:\n"
        ".option push\n"
        ".option norelax\n"
        "lla gp,__global_pointer$\n"
        ".option pop\n"
        "lla tp,__thread_start\n"
        "mv a0,sp\n"
        "tail __start_program");
