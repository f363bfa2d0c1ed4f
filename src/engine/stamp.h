/* What the journal keeps of a file, and how that goes into a record's hashes. */
#ifndef ENGINE_STAMP_H
#define ENGINE_STAMP_H

#include "src/engine/output/journal.h"

typedef struct Stamp {
    uint64_t size;
    struct timespec mtime, ctime;
    uint32_t crc;
} Stamp;

uint32_t stamp_crc(const Buffer *bytes);
Stamp stamp_of(const struct stat *about, uint32_t crc);

/* Only a thorough look reads the bytes, and gives the CRC. Returns false if the file is gone. */
bool stamp_read(const char *path, bool thorough, Stamp *stamp);

/* Whether the file's times would show any change of its bytes. */
bool stamp_is_telling(const Stamp *stamp);

/* A record takes the input, and then each page. Without the CRC, only the quick hash is right. */
void record_add(Record *record, const Stamp *stamp);

/* Undoes record_add. */
void record_remove(Record *record, const Stamp *stamp);

#endif
