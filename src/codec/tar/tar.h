/* Tar files as streams of members. Names are bytes, and nothing here makes a path of one. */
#ifndef CODEC_TAR_TAR_H
#define CODEC_TAR_TAR_H

#include <stdbool.h>

#include "src/base/file.h"
#include "src/base/warnings.h"

enum {
    TAR_BLOCK_SIZE = 512,
    TAR_MAX_NAME = 4096,
};

typedef enum MemberKind {
    MEMBER_FILE,
    MEMBER_FOLDER,
    MEMBER_HARD_LINK,
    MEMBER_SYMBOLIC_LINK,
    MEMBER_SPECIAL
} MemberKind;

/* A member's header. A zeroed one is empty, and it can be used again. */
typedef struct TarMember {
    Buffer name, link; /* texts */
    MemberKind kind;
    uint64_t size;
    uint64_t offset; /* of its bytes in the file; 0 if they can only be had from the stream */
    int64_t mtime, uid, gid;
    uint64_t device;
    unsigned mode; /* as in struct stat */
    char user[33], group[33];
} TarMember;

void tar_member_free(TarMember *member);

/* Whether the path ends in .tar, .tar.gz, .tgz or the like. */
bool tar_is_name(const char *path);

/* libarchive's name for the compression that such a path promises, or NULL. */
const char *tar_compression(const char *path);

/* Whether a file's first TAR_BLOCK_SIZE bytes are a tar's, or a compressed stream's. */
bool tar_is_content(const uint8_t *bytes, size_t size);

/*
 * The part of a name that the members of a WebDataset sample share: "a/1" for "./a/1.seg.png".
 * Gives its start.
 */
const char *tar_sample_key(const char *name, size_t *length);

/* Whether it is a file that is called an image, and is not hidden. */
bool tar_member_is_image(const TarMember *member);

/* ---- Reading ---- */

typedef struct TarReader TarReader;

/*
 * "-" is stdin, of which the bytes `start`, unless that is NULL, have been read already. With no
 * path, they are the whole file. Close the reader even if this fails.
 */
imgpipe_status tar_open(const char *path, const Buffer *start, TarReader **reader);
void tar_close(TarReader *self); /* accepts NULL */

/* Reads the next header, or sets `has_ended`. After a failure the reader can only be closed. */
imgpipe_status tar_next(TarReader *self, TarMember *member, bool *has_ended);

/*
 * Reads a member's bytes, unless they are more than `limit`. One with an offset can be read at any
 * time and on any thread, and any other only before the next tar_next.
 */
imgpipe_status tar_read(TarReader *self, const TarMember *member, uint64_t limit, Buffer *bytes);

/* The share of the file that has been read, from 0 to 1. A pipe is always half read. */
double tar_progress(const TarReader *self);

/* Of the file as a whole, once it has ended. */
const Warnings *tar_warnings(const TarReader *self);

/* Whether any member so far has had extended attributes or an ACL, which TarMember lacks. */
bool tar_has_attributes(const TarReader *self);

/* ---- Writing ---- */

typedef struct TarWriter TarWriter;

/* The compression may be NULL. Free the writer even if this fails. */
imgpipe_status tar_create(const char *compression, Consumer *output, void *owner,
                          TarWriter **writer);

/* A header with the member's other fields. Exactly `size` bytes must be written after it. */
imgpipe_status tar_add(TarWriter *self, const TarMember *member, const char *name, const char *link,
                       uint64_t size);
imgpipe_status tar_write(void *writer, const void *bytes, size_t size); /* a Consumer */
imgpipe_status tar_finish(TarWriter *self);

/* Accepts NULL. A file that was not finished gets no end mark. */
void tar_writer_free(TarWriter *self);

#endif
