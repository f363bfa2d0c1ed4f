/* Everything that imgpipe_set can set. */
#ifndef CORE_OPTIONS_H
#define CORE_OPTIONS_H

#include <stdbool.h>

#include "imgpipe/imgpipe.h"

typedef enum DeviceKind { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA, DEVICE_REFERENCE } DeviceKind;

typedef struct Device {
    DeviceKind kind;
    int index; /* of the GPU; -1 for the one that holds the views, or else the current one */
} Device;

typedef struct Options {
    Device device;
    int jobs;
    bool fuse;
} Options;

Options options_default(void);
imgpipe_status options_set(Options *options, const char *name, const char *value);

#endif
