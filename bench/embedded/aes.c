/* AES-128 encryption with one round table and its rotations. */
#include "common.h"

static uint8_t box[256];
static uint32_t table[256], keys[44];

static uint32_t left(uint32_t x, int n) { return x << n | x >> (32 - n); }
static uint8_t doubled(uint8_t x) { return x << 1 ^ (x >> 7) * 0x1b; }

static void derive_tables(void) {
    uint8_t powers[255], power = 1;
    for (int n = 0; n < 255; n++, power ^= doubled(power)) powers[n] = power;
    box[0] = 0x63;
    for (int n = 0; n < 255; n++) {
        unsigned inverse = powers[(255 - n) % 255];
        unsigned mixed = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4;
        box[powers[n]] = mixed ^ mixed >> 8 ^ 0x63;
    }
    for (int x = 0; x < 256; x++) {
        uint32_t once = box[x], twice = doubled(once);
        table[x] = twice | once << 8 | once << 16 | (once ^ twice) << 24;
    }
}

static uint32_t substituted(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    return box[a & 255] | box[b >> 8 & 255] << 8 | box[c >> 16 & 255] << 16 | (uint32_t)box[d >> 24] << 24;
}

static uint32_t mixed(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    return table[a & 255] ^ left(table[b >> 8 & 255], 8) ^ left(table[c >> 16 & 255], 16) ^ left(table[d >> 24], 24);
}

static void expand_key(void) {
    uint8_t constant = 1;
    for (int at = 4; at < 44; at++) {
        uint32_t word = keys[at - 1], turned = left(word, 24);
        if (at % 4 == 0) {
            word = substituted(turned, turned, turned, turned) ^ constant;
            constant = doubled(constant);
        }
        keys[at] = keys[at - 4] ^ word;
    }
}

MEASURED static void encrypt(uint32_t block[4]) {
    const uint32_t *key = keys;
    uint32_t a = block[0] ^ key[0], b = block[1] ^ key[1], c = block[2] ^ key[2], d = block[3] ^ key[3];
    for (key += 4; key < keys + 40; key += 4) {
        uint32_t e = mixed(a, b, c, d), f = mixed(b, c, d, a), g = mixed(c, d, a, b), h = mixed(d, a, b, c);
        a = e ^ key[0], b = f ^ key[1], c = g ^ key[2], d = h ^ key[3];
    }
    block[0] = substituted(a, b, c, d) ^ key[0];
    block[1] = substituted(b, c, d, a) ^ key[1];
    block[2] = substituted(c, d, a, b) ^ key[2];
    block[3] = substituted(d, a, b, c) ^ key[3];
}

int main(void) {
    uint32_t block[4];
    for (int at = 0; at < 4; at++) {
        keys[at] = 0x03020100u + 0x04040404u * at;
        block[at] = 0x33221100u + 0x44444444u * at;
    }
    derive_tables();
    expand_key();
    encrypt(block);
    int is_right = block[0] == 0xd8e0c469 && block[3] == 0x5ac5b470;
    for (int round = 0; round < 10000; round++) encrypt(block);
    return report(block[0], is_right);
}
