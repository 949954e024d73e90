// Loops whose step through memory is known only at run time.
#define NOIPA __attribute__((noipa))
static long grid[400];

NOIPA long column(const long *m, int rows, int width, int j) {
    long sum = 0;
    for (int i = 0; i < rows; i++) sum = sum * 3 + m[i * width + j] - m[i * width + j + 1];
    return sum;
}
NOIPA long diagonal(const long *m, long rows, long width) {
    long sum = 0;
    for (long i = rows - 1; i > 0; i -= 2) sum = sum * 3 + m[(i + 1) * width + i];
    return sum;
}
NOIPA long upward(const long *end, long rows, long width) {
    long sum = 0;
    for (long i = 2; i < rows; i++) sum = sum * 3 + end[-(i * width)];
    return sum;
}

int main(void) {
    for (int i = 0; i < 400; i++) grid[i] = i * i;
    const volatile long *m = grid;
    for (volatile int width = 0; width < 12; width++)
        for (volatile int rows = 0; rows < 12; rows++) {
            long a = 0, b = 0, c = 0;
            for (volatile int i = 0; i < rows; i++) a = a * 3 + m[i * width + 5] - m[i * width + 6];
            for (volatile int i = rows - 1; i > 0; i -= 2) b = b * 3 + m[(i + 1) * width + i];
            for (volatile int i = 2; i < rows; i++) c = c * 3 + m[399 - i * width];
            if (column(grid, rows, width, 5) != a || diagonal(grid, rows, width) != b || upward(grid + 399, rows, width) != c)
                return 1;
        }
    return 0;
}
