/* Everything that imgpipe_set can set. */
#ifndef ENGINE_OPTIONS_H
#define ENGINE_OPTIONS_H

#include <limits.h>
#include <stdbool.h>

#include "src/codec/filetype.h"

typedef enum DeviceKind { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA, DEVICE_REFERENCE } DeviceKind;

typedef struct Device {
    DeviceKind kind;
    int index; /* of the GPU; -1 for the one that holds the views, or else the current one */
} Device;

/* What becomes of a file that is in an output's way, and that no run into OUT wrote. */
typedef enum Overwrite {
    OVERWRITE_DEFAULT, /* backup if OUT is a folder, yes if it is a file */
    OVERWRITE_BACKUP,
    OVERWRITE_YES,
    OVERWRITE_NO
} Overwrite;

typedef struct Shard {
    int index, count;
} Shard;

typedef struct Box {
    int x, y, width, height;
} Box;

enum { MAX_IGNORED = 256 };

typedef struct Ignored {
    int count;
    Box boxes[MAX_IGNORED];
} Ignored;

/* A share is in millionths of a percent. */
enum { WHOLE_SHARE = 100000000 };

typedef struct Allowance {
    uint64_t pixels, share; /* one of them is 0 */
} Allowance;

/* What a comparison lets pass. Zeroed, it is exact. */
typedef struct Leniency {
    int tolerance; /* on the scale of 16 bits */
    Allowance allowed;
    Ignored ignored;
} Leniency;

typedef struct Options {
    Device device;
    int jobs;
    FileType format;  /* FILE_UNKNOWN leaves it to the input, or to the output's name */
    int quality;      /* 0 for the format's default */
    bool only_opencv; /* --codec opencv */
    bool gray_to_bgr; /* the option "order" */
    uint64_t max_pixels, max_memory;
    bool fuse, verify, explain, keep_exif, resume, dry_run, sync, update, strict;
    Overwrite overwrite;
    Shard shard;
    char files_from[PATH_MAX]; /* empty for all files */
    char out[PATH_MAX];        /* for diff's pictures; empty for none */
    Leniency leniency;
} Options;

Options options_default(void);

/* On failure the options are unchanged. */
imgpipe_status options_set(Options *options, const char *name, const char *value);

#endif
