long next_block(long offset, long scale) { return offset * scale + 128; }
