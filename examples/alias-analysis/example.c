int overwrite(int *first, int *second) {
    *first = 17;
    *second = 25;
    return *first;
}
