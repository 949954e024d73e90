// A matrix multiply by SME's outer products, checked against its scalar form. Run it with
//
//     passel cc --target=aarch64-linux-gnu -march=armv9-a+sme -O2 examples/sme-matmul.c -o matmul
//     qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu max,sme-default-vector-length=64 ./matmul
#include <arm_sme.h>
#include <stdio.h>

enum { ROWS = 37, DEPTH = 21, COLUMNS = 70 };

// `a` is transposed, so that one load gets a part of a column. A tile of ZA sums a square of `c`.
__arm_new("za") __arm_locally_streaming
void multiply(float *c, const float *a, const float *b, long rows, long depth, long columns) {
    long side = svcntw();
    for (long i = 0; i < rows; i += side) {
        svbool_t in_rows = svwhilelt_b32(i, rows);
        for (long j = 0; j < columns; j += side) {
            svbool_t in_columns = svwhilelt_b32(j, columns);
            svzero_za();
            for (long k = 0; k < depth; k++) {
                svfloat32_t column = svld1(in_rows, &a[k * rows + i]);
                svfloat32_t row = svld1(in_columns, &b[k * columns + j]);
                svmopa_za32_m(0, in_rows, in_columns, column, row);
            }
            for (long row = 0; row < side && i + row < rows; row++)
                svst1_hor_za32(0, row, in_columns, &c[(i + row) * columns + j]);
        }
    }
}

int main(void) {
    // Small whole numbers keep every sum exact.
    static float a[DEPTH][ROWS], b[DEPTH][COLUMNS], c[ROWS][COLUMNS];
    for (int k = 0; k < DEPTH; k++) {
        for (int i = 0; i < ROWS; i++) a[k][i] = (3 * i + 7 * k) % 11 - 5;
        for (int j = 0; j < COLUMNS; j++) b[k][j] = (5 * j + k) % 13 - 6;
    }
    multiply(c[0], a[0], b[0], ROWS, DEPTH, COLUMNS);

    int wrong = 0;
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++) {
            float sum = 0;
            for (int k = 0; k < DEPTH; k++) sum += a[k][i] * b[k][j];
            wrong += c[i][j] != sum;
        }
    printf("%lu floats in a vector, %d wrong\n", svcntsw(), wrong);
    return wrong != 0;
}
