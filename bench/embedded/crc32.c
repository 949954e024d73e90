/* CRC-32 and CRC-16/XMODEM, a bit at a time, as they are written where memory is short. */
#include "common.h"

MEASURED static uint32_t crc32(uint32_t crc, const uint8_t *bytes, size_t count) {
    crc = ~crc;
    for (size_t at = 0; at < count; at++) {
        crc ^= bytes[at];
        for (int bit = 0; bit < 8; bit++) crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
    }
    return ~crc;
}

MEASURED static uint16_t crc16(uint16_t crc, const uint8_t *bytes, size_t count) {
    while (count--) {
        crc ^= *bytes++ << 8;
        for (int bit = 0; bit < 8; bit++) crc = crc & 0x8000 ? crc << 1 ^ 0x1021 : crc << 1;
    }
    return crc;
}

int main(void) {
    static uint8_t frame[1500] = "123456789";
    uint32_t sum = crc32(0, frame, 9);
    int is_right = sum == 0xcbf43926 && crc16(0, frame, 9) == 0x31c3;
    fill_randomly(frame, sizeof frame);
    for (int round = 0; round < 200; round++) sum = crc32(sum, frame, sizeof frame) + crc16(sum, frame, round);
    return report(sum, is_right);
}
