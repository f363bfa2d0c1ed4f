#include "src/codec/metadata/md5.h"

#include <endian.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { BLOCK_SIZE = 64, STEPS = 64, LENGTH_SIZE = 8 };

static void add_block(uint32_t state[4], const uint32_t *sines, const uint8_t *block)
{
    static const uint8_t shifts[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    static const uint8_t first_words[] = {0, 1, 5, 0}, strides[] = {1, 5, 3, 7};
    uint32_t words[16], a = state[0], b = state[1], c = state[2], d = state[3];
    memcpy(words, block, BLOCK_SIZE);
    for (int i = 0; i < STEPS; i++) {
        const int round = i / 16, shift = shifts[round][i % 4];
        const uint32_t mixes[] = {(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
        const uint32_t word = le32toh(words[(first_words[round] + strides[round] * i) % 16]);
        const uint32_t sum = a + mixes[round] + sines[i] + word;
        a = d;
        d = c;
        c = b;
        b += sum << shift | sum >> (32 - shift);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

void md5_text(const Buffer *bytes, char text[MD5_TEXT_SIZE])
{
    uint32_t sines[STEPS], state[] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
    for (int i = 0; i < STEPS; i++)
        sines[i] = (uint32_t)(fabs(sin(i + 1)) * 0x1p32);
    const size_t rest = bytes->size % BLOCK_SIZE, whole = bytes->size - rest;
    for (size_t at = 0; at < whole; at += BLOCK_SIZE)
        add_block(state, sines, bytes->data + at);

    uint8_t tail[2 * BLOCK_SIZE] = {0};
    const size_t size = rest < BLOCK_SIZE - LENGTH_SIZE ? BLOCK_SIZE : sizeof(tail);
    memcpy(tail, bytes->data + whole, rest);
    tail[rest] = 0x80;
    memcpy(tail + size - LENGTH_SIZE, &(uint64_t){htole64(8 * bytes->size)}, LENGTH_SIZE);
    for (size_t at = 0; at < size; at += BLOCK_SIZE)
        add_block(state, sines, tail + at);
    for (size_t i = 0; i < 4; i++)
        (void)snprintf(text + 8 * i, 9, "%08X", __builtin_bswap32(state[i]));
}
