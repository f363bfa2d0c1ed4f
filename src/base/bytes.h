/* Numbers as files store them, at any address. */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include "src/base/common.h"

/* An unsigned one of `width` bytes, which are at most 8. */
HOST_DEVICE uint64_t load_number(const uint8_t *at, size_t width, bool big_endian)
{
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | at[big_endian ? i : width - 1 - i];
    return value;
}

HOST_DEVICE void store_number(uint8_t *at, size_t width, bool big_endian, uint64_t value)
{
    for (size_t i = 0; i < width; i++, value >>= 8)
        at[big_endian ? width - 1 - i : i] = (uint8_t)value;
}

HOST_DEVICE int load_le16(const uint8_t *at)
{
    return at[0] | at[1] << 8;
}

HOST_DEVICE int load_be16(const uint8_t *at)
{
    return at[0] << 8 | at[1];
}

HOST_DEVICE uint32_t load_be32(const uint8_t *at)
{
    return (uint32_t)load_be16(at) << 16 | (uint32_t)load_be16(at + 2);
}

#endif
