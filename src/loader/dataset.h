/* The list of a loader's samples. It holds where each lies, so they can be read in any order. */
#ifndef LOADER_DATASET_H
#define LOADER_DATASET_H

#include "src/engine/input/tree.h"

/* A file in a shard. Every name is an offset in the set's texts. */
typedef struct ShardMember {
    size_t name;
    uint64_t number, offset, size; /* as in TarMember, after so many other headers */
} ShardMember;

typedef struct Sample {
    size_t path; /* of its file or its shard */
    int64_t label;
    uint32_t first_member, member_count, image; /* only in a shard; the last is one of them */
} Sample;

typedef struct ShardCursor ShardCursor;

/* The caller sets the first two, and zeroes the rest. */
typedef struct Dataset {
    bool leaves_out; /* a damaged shard gives a warning, and the samples before the damage */
    uint64_t max_sample_size;

    Buffer texts, samples, members;
    size_t count;
    size_t root_length; /* of the folder with which every file's path begins */
    bool is_folder;
    bool is_streamed; /* some members have no offset */
    uint64_t members_size;
    Buffer classes; /* pointers into the texts */
    Warnings warnings;
} Dataset;

/* Free the set even if this fails. The folder `masks` is no part of it. */
imgpipe_status dataset_open(Dataset *set, const char *const *sources, size_t count,
                            const char *masks, const atomic_bool *stop);
void dataset_free(Dataset *set);

/* What a user calls the sample. */
const char *dataset_name(const Dataset *set, size_t index);

/* Its path under the set's folder or in its shard, by which it draws and finds its mask. */
const char *dataset_key(const Dataset *set, size_t index);

/* Appends where to find it, for a message. */
imgpipe_status dataset_locate(const Dataset *set, size_t index, Buffer *text);

/* Reads its image, and its other members one after another. Only a streamed set needs a cursor. */
imgpipe_status dataset_read(const Dataset *set, ShardCursor *cursor, size_t index, Buffer *image,
                            Buffer *others);

static inline const char *dataset_text(const Dataset *set, size_t offset)
{
    return buffer_text(&set->texts) + offset;
}

static inline Sample *dataset_sample(const Dataset *set, size_t index)
{
    return (Sample *)set->samples.data + index;
}

static inline ShardMember *dataset_members(const Dataset *set, const Sample *sample)
{
    return (ShardMember *)set->members.data + sample->first_member;
}

/* For the files that list shards. */
imgpipe_status dataset_add_text(Dataset *set, const char *text, size_t *offset);
imgpipe_status dataset_add_sample(Dataset *set, Sample sample);
imgpipe_status dataset_add_class(Dataset *set, const char *name);

/* The length of the deepest folder that both paths begin with, up to `most`, with its slash. */
size_t shared_folder(const char *path, const char *other, size_t most);

#endif
