long sum_of_squares(const int *values, long count) {
    long sum = 0;
    for (long i = 0; i < count; i++) sum += (long)values[i] * values[i];
    return sum;
}
