/* Compress and decompress at a quick, a middling and the best quality. */
#include "workload.h"
#include <brotli/decode.h>
#include <brotli/encode.h>

enum { SIZE = 3 << 20 };

int main(void) {
    unsigned char *input = corpus(SIZE), *packed = malloc(2 * SIZE), *unpacked = malloc(SIZE);
    for (int quality = 1; quality <= 11; quality += 5) {
        size_t length = quality == 11 ? SIZE / 16 : SIZE, packed_size = 2 * SIZE, size = length;
        CHECK(BrotliEncoderCompress(quality, 22, BROTLI_MODE_TEXT, length, input, &packed_size, packed));
        CHECK(BrotliDecoderDecompress(packed_size, packed, &size, unpacked) == BROTLI_DECODER_RESULT_SUCCESS);
        round_trip(input, unpacked, length, packed, packed_size);
    }
    return finish();
}
