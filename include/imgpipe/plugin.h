/*
 * Ops of your own. A plugin is a shared object that lists them, and need not link to imgpipe:
 *
 *     static const imgpipe_op ops[] = {{.name = "posterize", .summary = "...", .table = fill}};
 *     IMGPIPE_PLUGIN(ops);
 *
 * `--plugin FILE`, or imgpipe_set(context, "plugin", path), loads it.
 *
 * Every function here may be called from several threads at once, and must give the same result
 * for the same input. `args` has a number for each parameter. A function returns NULL, or a
 * message that says what went wrong and stays valid, such as a string literal.
 */
#ifndef IMGPIPE_PLUGIN_H
#define IMGPIPE_PLUGIN_H

#include "imgpipe.h"

/* Of the structs below. imgpipe loads the plugins of this version and of every earlier one. */
#define IMGPIPE_PLUGIN_VERSION 1

#ifdef __cplusplus
extern "C" {
#endif

enum { IMGPIPE_MAX_PARAMS = 8 };

/* A number that a chain gives by position or as name=value. imgpipe checks it. */
typedef struct imgpipe_param {
    const char *name;
    const char *help;
    const char *fallback; /* the default, as a user would write it; NULL if there is none */
    double min, max;
    int is_whole;
} imgpipe_param;

typedef enum imgpipe_op_flag {
    IMGPIPE_NEEDS_GRAY = 1 << 0,   /* colour is turned gray first */
    IMGPIPE_NEEDS_COLOUR = 1 << 1, /* gray becomes three equal channels first */
    IMGPIPE_NEEDS_8BIT = 1 << 2,   /* 16 bits are narrowed first */
    IMGPIPE_MAKES_GRAY = 1 << 3    /* `cpu` leaves one colour channel */
} imgpipe_op_flag;

typedef struct imgpipe_op {
    const char *name;    /* up to 32 of a-z, 0-9, - and _, with a letter first */
    const char *summary; /* one line for `imgpipe ops` */
    imgpipe_param params[IMGPIPE_MAX_PARAMS];
    unsigned flags;

    /*
     * A point op gives only this. It sets table[x], for x from 0 to `max`, to the level that x
     * becomes. `max` is 255 or 65535. The table applies to each colour channel, on any device.
     */
    const char *(*table)(const double *args, uint16_t *table, int max);

    /*
     * Any other op gives this. It sets every sample of `out`, alpha included. The views don't
     * overlap, and have the same format but for IMGPIPE_MAKES_GRAY. Colour may be RGB or BGR.
     */
    const char *(*cpu)(const double *args, const imgpipe_view *in, const imgpipe_view *out);

    /*
     * Optional: queues the same work for views in CUDA memory on `stream`, a cudaStream_t of the
     * current GPU. Without it, images on a GPU go to the host for `cpu` and back.
     */
    const char *(*cuda)(const double *args, const imgpipe_view *in, const imgpipe_view *out,
                        void *stream);

    /* Optional: changes the input's size to the result's. */
    const char *(*size)(const double *args, int32_t *width, int32_t *height);
} imgpipe_op;

typedef struct imgpipe_plugin {
    int version;
    size_t count;
    const imgpipe_op *ops;
} imgpipe_plugin;

/* The one name that imgpipe looks for. Define it with IMGPIPE_PLUGIN, from an array of ops. */
IMGPIPE_API extern const imgpipe_plugin imgpipe_plugin_ops;

#define IMGPIPE_PLUGIN(ops)                                                                        \
    const imgpipe_plugin imgpipe_plugin_ops = {IMGPIPE_PLUGIN_VERSION,                             \
                                               sizeof(ops) / sizeof((ops)[0]), (ops)}

/* From 1 to 4. Of 2 or 4, the last is alpha. */
static inline int imgpipe_channels(imgpipe_format format)
{
    return (int)format & 0x07;
}

/* 8 or 16, for a format of pixels. */
static inline int imgpipe_depth(imgpipe_format format)
{
    return (int)format & 0x10 ? 16 : 8;
}

static inline int imgpipe_is_bgr(imgpipe_format format)
{
    return ((int)format & 0x08) != 0;
}

#ifdef __cplusplus
}
#endif

#endif
