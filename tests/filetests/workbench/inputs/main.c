#include <stdio.h>

int digit_sum(int number);
int gap(int from, int to);

int main(void) {
    printf("%d %d\n", digit_sum(1234), gap(3, 10));
    return digit_sum(1234) != 10 || gap(3, 10) != 7;
}
