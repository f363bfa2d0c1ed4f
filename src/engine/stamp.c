#include "src/engine/stamp.h"

#include <libdeflate.h>

#include "src/base/hash.h"

uint32_t stamp_crc(const Buffer *bytes)
{
    return libdeflate_crc32(0, bytes->data, bytes->size);
}

Stamp stamp_of(const struct stat *about, uint32_t crc)
{
    return (Stamp){(uint64_t)about->st_size, about->st_mtim, about->st_ctim, crc};
}

static imgpipe_status add_to_crc(void *crc, const void *bytes, size_t size)
{
    *(uint32_t *)crc = libdeflate_crc32(*(uint32_t *)crc, bytes, size);
    return IMGPIPE_OK;
}

bool stamp_read(const char *path, bool thorough, Stamp *stamp)
{
    struct stat about;
    uint32_t crc = 0;
    const bool found = thorough ? !file_pour(path, add_to_crc, &crc, &about) : !stat(path, &about);
    if (found)
        *stamp = stamp_of(&about, crc);
    return found;
}

/*
 * No program can set a file's ctime, so if that is as it was, so are the bytes. But FAT and exFAT
 * have none, and give the mtime for it, in steps of 10 ms or more.
 */
bool stamp_is_telling(const Stamp *stamp)
{
    return stamp->ctime.tv_sec != stamp->mtime.tv_sec ||
           stamp->ctime.tv_nsec != stamp->mtime.tv_nsec || stamp->ctime.tv_nsec % 10000000;
}

static uint64_t hash_time(uint64_t hash, struct timespec time)
{
    return hash_number(hash_number(hash, (uint64_t)time.tv_sec), (uint64_t)time.tv_nsec);
}

static uint64_t hash_size_and_mtime(uint64_t hash, const Stamp *stamp)
{
    return hash_time(hash_number(hash, stamp->size), stamp->mtime);
}

/* The ctime also changes with a chmod or a copy of the folder, and then the bytes decide. */
void record_add(Record *record, const Stamp *stamp)
{
    record->quick = hash_time(hash_size_and_mtime(record->quick, stamp), stamp->ctime);
    record->thorough = hash_number(hash_size_and_mtime(record->thorough, stamp), stamp->crc);
}

/* FNV's prime is odd, so it has an inverse modulo 2^64. */
static uint64_t unhash_number(uint64_t hash, uint64_t number)
{
    for (int shift = 56; shift >= 0; shift -= 8)
        hash = hash * UINT64_C(0xce965057aff6957b) ^ (number >> shift & 0xff);
    return hash;
}

static uint64_t unhash_time(uint64_t hash, struct timespec time)
{
    return unhash_number(unhash_number(hash, (uint64_t)time.tv_nsec), (uint64_t)time.tv_sec);
}

static uint64_t unhash_size_and_mtime(uint64_t hash, const Stamp *stamp)
{
    return unhash_number(unhash_time(hash, stamp->mtime), stamp->size);
}

void record_remove(Record *record, const Stamp *stamp)
{
    record->quick = unhash_size_and_mtime(unhash_time(record->quick, stamp->ctime), stamp);
    record->thorough = unhash_size_and_mtime(unhash_number(record->thorough, stamp->crc), stamp);
}
