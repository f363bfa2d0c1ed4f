/* A 64-bit hash whose values are stored and decide shards, so it must never change. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

/* FNV-1a */
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text) + 1);
}

static inline uint64_t hash_number(uint64_t hash, uint64_t number)
{
    number = htole64(number);
    return hash_bytes(hash, &number, sizeof(number));
}

#endif
