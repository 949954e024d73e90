long twice(long value) { return value << 1; }
