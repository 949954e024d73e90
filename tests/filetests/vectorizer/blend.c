// A select under a mask register keeps both of its inputs, so it must not zero.
// run: passel cc -O3 -march=x86-64-v4 -S -o - %s | grep vpblendm | grep -c -v "{z}"
// check: 4
void pick(int *restrict d, const int *p) { for (int i = 0; i < 640; i++) d[i] = p[i] > 4 ? p[i] * 3 + 1 : p[i] + 2; }
