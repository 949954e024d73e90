// Conditional execution, shifted operands and paired accesses.
// run: passel cc --target=arm-linux-gnueabihf -O2 --verify-each --reparse-each -S %s -o -

// check: choose:
// check: cmp r0,r1
// nextln: addlt
int choose(int a, int b, int c) { return a < b ? c + 1 : c; }

// check: store_if:
// check: cmp r1,#3
// nextln: strgt r1,[r0]
void store_if(int *p, int a) { if (a > 3) *p = a; }

// check: shifted:
// check: ldr r0,[r2,r0,lsl #2]
// nextln: add r0,r0,r1,lsl #3
// nextln: bx lr
int shifted(int a, int b, int *p) { return p[a] + (b << 3); }

// check: load_pair:
// check: ldrd r0,r1,[r0,#8]
// nextln: bx lr
long long load_pair(long long *p) { return p[1]; }

// check: store_pair:
// check: strd r2,r3,[r0,#8]
// nextln: bx lr
void store_pair(long long *p, long long v) { p[1] = v; }

// check: fields:
// check: ldrd
int fields(int *p) { return p[2] - p[3]; }

// Unlike `ldr`, `ldrd` faults at an address that is not a multiple of 4.
// check: packed:
// not: ldrd
// check: bx lr
struct __attribute__((packed)) loose { long long value; };
long long packed(struct loose *p) { return p->value; }

// check: sum:
// check: ldrd $(=r\d+,r\d+,\[r\d+\]),#8
// nextln: adds
// nextln: adc
long long sum(long long *p, int n) { long long s = 0; for (int i = 0; i < n; i++) s += p[i]; return s; }

// ARMv7-A has no division.
// check: divide:
// not: sdiv
// check: __divsi3
int divide(int a, int b) { return a / b; }
