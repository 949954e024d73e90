int counts[16];

int digit_sum(int number) {
    int sum = 0;
    for (int round = 0; round < 16 && number; round++) {
        if (number < 0) return -1;
        counts[round] += number > 99 ? 2 : 1;
        sum += number % 10;
        number /= 10;
    }
    return sum;
}

int gap(int from, int to) { return to - from; }
