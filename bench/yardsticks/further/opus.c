/* Encode and decode noisy tones in floating point, as speech and as music. */
#include "workload.h"
#include "opus.h"

enum { RATE = 48000, FRAME = 960, FRAMES = 750 };

static void transcode(int application, int bitrate) {
    OpusEncoder *encoder = opus_encoder_create(RATE, 2, application, NULL);
    OpusDecoder *decoder = opus_decoder_create(RATE, 2, NULL);
    CHECK(encoder && decoder && opus_encoder_ctl(encoder, OPUS_SET_BITRATE(bitrate)) == OPUS_OK);
    float samples[2 * FRAME], sine[2] = {0, 0.2f}, cosine[2] = {0.3f, 0};
    unsigned char packet[4000];
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int i = 0; i < 2 * FRAME; i++) {
            float step = 0.02f + 0.013f * (frame / 10 % 7 + i % 2);
            sine[i % 2] += step * cosine[i % 2];
            cosine[i % 2] -= step * sine[i % 2];
            samples[i] = sine[i % 2] + below(1000) * 2e-5f;
        }
        int size = opus_encode_float(encoder, samples, FRAME, packet, sizeof packet);
        CHECK(size > 0 && opus_decode_float(decoder, packet, size, samples, FRAME, 0) == FRAME);
        mix_bytes(packet, size);
        mix_bytes(samples, sizeof samples);
    }
}

int main(void) {
    transcode(OPUS_APPLICATION_VOIP, 16000);
    transcode(OPUS_APPLICATION_AUDIO, 128000);
    return finish();
}
