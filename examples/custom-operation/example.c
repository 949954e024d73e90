int to_byte(int value) {
    value = value > 0 ? value : 0;
    return value < 255 ? value : 255;
}
