/* The C interface of libimgpipe-opencv.so, the module that alone links OpenCV. */
#ifndef CODEC_OPENCV_MODULE_H
#define CODEC_OPENCV_MODULE_H

#include "src/base/format.h"

/* Where a call puts its result and, if it fails, OpenCV's reason. */
typedef struct OpenCvOutput {
    /* Drops whatever it gave before, and returns `size` bytes, or NULL. */
    void *(*allocate)(void *owner, size_t size);
    void *owner;
    char reason[256];
} OpenCvOutput;

/* Pixels are packed gray, BGR or BGRA. */
typedef struct OpenCvModule {
    const char *version; /* IMGPIPE_VERSION; always the first field */
    /* Whether this build has a codec for files with the extension. */
    bool (*knows)(const char *extension);
    /*
     * Keeps depth and alpha, and follows no orientation but a TIFF's. The shape is set from the
     * header, before memory is asked for.
     */
    imgpipe_status (*decode)(const uint8_t *bytes, int size, imgpipe_shape *shape,
                             OpenCvOutput *output);
    imgpipe_status (*encode)(const imgpipe_view *view, const char *extension, int quality,
                             bool bilevel, OpenCvOutput *output);
} OpenCvModule;

#ifdef __cplusplus
extern "C" {
#endif

IMGPIPE_API const void *imgpipe_opencv_open(void);

#ifdef __cplusplus
}
#endif

#endif
