/* Everything that imgpipe_set can set. */
#ifndef CORE_OPTIONS_H
#define CORE_OPTIONS_H

#include <limits.h>
#include <stdbool.h>

#include "src/codec/filetype.h"

typedef enum DeviceKind { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA, DEVICE_REFERENCE } DeviceKind;

typedef struct Device {
    DeviceKind kind;
    int index; /* of the GPU; -1 for the one that holds the views, or else the current one */
} Device;

typedef struct Shard {
    int index, count;
} Shard;

typedef struct Options {
    Device device;
    int jobs;
    FileType format;  /* FILE_UNKNOWN leaves it to the input, or to the output's name */
    int quality;      /* 0 for the format's default */
    bool only_opencv; /* --codec opencv */
    uint64_t max_pixels, max_memory;
    bool fuse, verify, explain, keep_exif, resume, dry_run, sync;
    Shard shard;
    char files_from[PATH_MAX]; /* empty for all files */
} Options;

Options options_default(void);

/* On failure the options are unchanged. */
imgpipe_status options_set(Options *options, const char *name, const char *value);

#endif
