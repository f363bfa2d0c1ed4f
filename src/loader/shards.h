/* WebDataset samples: neighbours in a tar file whose names are the same up to the first dot. */
#ifndef LOADER_SHARDS_H
#define LOADER_SHARDS_H

#include "src/codec/tar/tar.h"
#include "src/loader/dataset.h"
#include "src/loader/order.h"

/* Adds the samples of the shard that `file` stands for, from its headers and its .cls members. */
imgpipe_status shard_list(Dataset *set, Sample file, const atomic_bool *stop);

/* If nothing else labels a set of shards, and all its samples lie in subfolders, those do. */
imgpipe_status shard_find_classes(Dataset *set);

/* See dataset_read. For a sample whose members have offsets; any thread may call. */
imgpipe_status shard_read(const Dataset *set, const Sample *sample, Buffer *image, Buffer *others);

/* "seg.png" for "a/1.seg.png". */
const char *member_extension(const char *name);

/* Reads shards that can only be read from their start, such as compressed ones. */
struct ShardCursor {
    TarReader *reader;
    size_t path, sample; /* the shard, and the last sample that it read */
    uint64_t passed;     /* headers */
    TarMember member;
    Buffer bytes;
};

/* See dataset_read. It is quick for a later sample of the same shard. */
imgpipe_status shard_cursor_read(ShardCursor *cursor, const Dataset *set, size_t index,
                                 Buffer *image, Buffer *others);
void shard_cursor_close(ShardCursor *cursor);

/* The samples of one window of an order, read as they lie and given out as they are shuffled. */
typedef struct ShuffleBuffer {
    ShardCursor cursor;
    Buffer samples;
    size_t start, count; /* positions */
} ShuffleBuffer;

/* For one position after another. */
imgpipe_status shuffle_buffer_take(ShuffleBuffer *buffer, const Dataset *set,
                                   const EpochOrder *order, size_t position, Buffer *image,
                                   Buffer *others);
void shuffle_buffer_free(ShuffleBuffer *buffer);

#endif
