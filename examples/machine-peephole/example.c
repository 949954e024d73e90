void next_block(long *offset) { *offset += 128; }
