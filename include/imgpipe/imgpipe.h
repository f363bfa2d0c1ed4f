/*
 * imgpipe: chains of image ops on an NVIDIA GPU or the CPU, with OpenCV's pixels on both.
 *
 *     imgpipe_image *image = NULL;
 *     if (imgpipe_read(NULL, "scan.jpg", &image) || imgpipe_apply(NULL, "gray,thresh", image) ||
 *         imgpipe_write(NULL, image, "scan.png"))
 *         fprintf(stderr, "%s\n", imgpipe_error());
 *     imgpipe_image_free(image);
 *
 * The library never prints or exits. A call that fails sets the handle or buffer that it would
 * have returned to NULL. Every *_free function accepts NULL.
 */
#ifndef IMGPIPE_IMGPIPE_H
#define IMGPIPE_IMGPIPE_H

#include <stddef.h>
#include <stdint.h>

#define IMGPIPE_VERSION "0.2.0"

#ifdef __GNUC__
#define IMGPIPE_API __attribute__((visibility("default")))
#else
#define IMGPIPE_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

/* Later versions may add failures, so treat every value but IMGPIPE_OK as one. */
typedef enum imgpipe_status {
    IMGPIPE_OK = 0,
    IMGPIPE_ERROR_ARGUMENT = 1,    /* a wrong view, option or path */
    IMGPIPE_ERROR_CHAIN = 2,       /* a mistake in a chain, or an op that does not fit the image */
    IMGPIPE_ERROR_MEMORY = 3,      /* out of host or GPU memory */
    IMGPIPE_ERROR_IO = 4,          /* the file system refused */
    IMGPIPE_ERROR_DAMAGED = 5,     /* not an image, or a broken one */
    IMGPIPE_ERROR_UNSUPPORTED = 6, /* a valid image that can't be read, or written as asked */
    IMGPIPE_ERROR_LIMIT = 7,       /* above a stated limit */
    IMGPIPE_ERROR_DEVICE = 8,      /* no usable GPU, or a CUDA call failed */
    IMGPIPE_ERROR_MISMATCH = 9,    /* "verify" or a comparison found a difference */
    IMGPIPE_ERROR_FILES = 10,      /* imgpipe_process ran to its end, but a file failed */
    IMGPIPE_ERROR_INTERRUPTED = 11
} imgpipe_status;

/* The cause of this thread's last failure, in one line. Valid until the thread's next call. */
IMGPIPE_API const char *imgpipe_error(void);

/* The version of the library that is running, to compare with IMGPIPE_VERSION. */
IMGPIPE_API const char *imgpipe_version(void);

/* Frees the text or bytes that a call returned. */
IMGPIPE_API void imgpipe_free(void *memory);

/* ---- Pixels ---- */

/* Interleaved samples, in the machine's byte order. Alpha is straight, not premultiplied. */
typedef enum imgpipe_format {
    IMGPIPE_GRAY8 = 0x01,
    IMGPIPE_GRAYA8 = 0x02,
    IMGPIPE_RGB8 = 0x03,
    IMGPIPE_RGBA8 = 0x04,
    IMGPIPE_BGR8 = 0x0b,
    IMGPIPE_BGRA8 = 0x0c,
    IMGPIPE_GRAY16 = 0x11,
    IMGPIPE_GRAYA16 = 0x12,
    IMGPIPE_RGB16 = 0x13,
    IMGPIPE_RGBA16 = 0x14,
    IMGPIPE_BGR16 = 0x1b,
    IMGPIPE_BGRA16 = 0x1c,
    /* One number for each pixel. Only imgpipe_histogram and imgpipe_matmul take these. */
    IMGPIPE_INT32 = 0x21,
    IMGPIPE_FLOAT = 0x41,
    IMGPIPE_DOUBLE = 0x61
} imgpipe_format;

typedef enum imgpipe_memory { IMGPIPE_HOST = 0, IMGPIPE_CUDA = 1 } imgpipe_memory;

typedef struct imgpipe_shape {
    int32_t width, height; /* each from 1 to 2^30; fewer than 2^31 pixels in all */
    imgpipe_format format;
} imgpipe_shape;

/* Pixels that someone else owns. A sample's address must be a multiple of its size. */
typedef struct imgpipe_view {
    size_t struct_size; /* sizeof(imgpipe_view), which lets the struct grow */
    void *data;         /* the top left pixel */
    ptrdiff_t stride;   /* bytes from a row to the one below it; may be negative */
    imgpipe_shape shape;
    imgpipe_memory memory;
} imgpipe_view;

/* The bytes in one pixel, or 0 if there is no such format. */
IMGPIPE_API size_t imgpipe_pixel_size(imgpipe_format format);

/* ---- Contexts ---- */

/*
 * A context holds options, and the threads and GPU memory that calls reuse. It serves one thread
 * at a time, but threads may share it for imgpipe_parse, imgpipe_run, imgpipe_run_batch,
 * imgpipe_inspect, imgpipe_decode, imgpipe_encode and imgpipe_write while none changes it. Wherever
 * a call only takes options from it, NULL stands for the defaults.
 */
typedef struct imgpipe_context imgpipe_context;

IMGPIPE_API imgpipe_status imgpipe_context_new(imgpipe_context **context);
IMGPIPE_API void imgpipe_context_free(imgpipe_context *context);

/*
 * Sets an option by the name of the command's flag: ("device", "cuda:1"), ("jobs", "4").
 * Switches take "yes" or "no"; --no-fuse is ("fuse", "no"). docs/library.md lists them all.
 */
IMGPIPE_API imgpipe_status imgpipe_set(imgpipe_context *context, const char *name,
                                       const char *value);

/*
 * Text for people, whose wording may change. The topic is "devices", "ops", or the name of one
 * op. Free the text with imgpipe_free.
 */
IMGPIPE_API imgpipe_status imgpipe_describe(const imgpipe_context *context, const char *topic,
                                            char **text);

/* ---- Pipelines ---- */

/* A parsed chain. It never changes, so threads and contexts may share it. */
typedef struct imgpipe_pipeline imgpipe_pipeline;

/* Parses a chain such as "gray,thresh:100". The empty chain copies its input. */
IMGPIPE_API imgpipe_status imgpipe_parse(const imgpipe_context *context, const char *chain,
                                         imgpipe_pipeline **pipeline);
IMGPIPE_API void imgpipe_pipeline_free(imgpipe_pipeline *pipeline);

/*
 * The shape that the pipeline makes of an input. Colour keeps its order, RGB or BGR. Colour that is
 * made of a gray input has the order that the option "order" gave when the chain was parsed. It
 * fails if the size is measured or drawn, as by "trim": imgpipe_run_batch serves such chains.
 */
IMGPIPE_API imgpipe_status imgpipe_output_shape(const imgpipe_pipeline *pipeline,
                                                imgpipe_shape input, imgpipe_shape *output);

/* The stages and transfers for such an input, as text for people. Free it with imgpipe_free. */
IMGPIPE_API imgpipe_status imgpipe_explain(const imgpipe_context *context,
                                           const imgpipe_pipeline *pipeline, imgpipe_shape input,
                                           imgpipe_memory memory, char **text);

/*
 * Runs the pipeline on `count` images of any sizes and formats. Each output must have the shape
 * that imgpipe_output_shape gives. Outputs that overlap each other are refused. One may be the same
 * view as its input; if it overlaps an input in any other way, the inputs are copied first.
 *
 * The device "auto" runs where the pixels are. CUDA views are used in place, and need "auto" or
 * "cuda". With a cudaStream_t as `stream` and only CUDA views, the call queues its work there
 * and returns. Otherwise it returns when the outputs are complete; with a NULL stream, its work
 * follows whatever was queued on CUDA's legacy default stream.
 */
IMGPIPE_API imgpipe_status imgpipe_run(imgpipe_context *context, const imgpipe_pipeline *pipeline,
                                       const imgpipe_view *inputs, const imgpipe_view *outputs,
                                       size_t count, void *stream);

/*
 * Gives an output its memory. The view comes with its shape, packed rows and its input's kind of
 * memory; set `data`, and `stride` and `memory` if they differ. A failure ends the call. It is
 * called on the caller's thread, once for each image and in their order.
 */
typedef imgpipe_status imgpipe_allocator(imgpipe_view *output, size_t index, void *user);

/* What a chain came to for one image. */
typedef struct imgpipe_trace {
    char *resolved; /* gives the same pixels and neither measures nor draws; for imgpipe_free */
    double transform[9]; /* from a point of the input to the output, row by row */
} imgpipe_trace;

/* Members that are not needed stay zero. */
typedef struct imgpipe_batch {
    size_t struct_size; /* sizeof(imgpipe_batch), which lets the struct grow */
    size_t count;
    const imgpipe_view *inputs;
    const imgpipe_view *outputs; /* or NULL, to have `allocate` make them */
    imgpipe_allocator *allocate;
    void *user;
    uint64_t seed;         /* is added to the option "seed" */
    imgpipe_trace *traces; /* room for `count`, or NULL */
    void *stream;
} imgpipe_batch;

/*
 * imgpipe_run, also for chains that measure or draw. An image's draws depend only on the seed and
 * its place in the batch, so give each call a new seed to get new draws. An op that measures waits
 * for the stream. What was allocated is the caller's to free, also after a failure.
 */
IMGPIPE_API imgpipe_status imgpipe_run_batch(imgpipe_context *context,
                                             const imgpipe_pipeline *pipeline,
                                             const imgpipe_batch *batch);

/*
 * Times the pipeline on the CPU and on a GPU over a range of sizes, and says from which size the
 * GPU pays. The result is text for people. Free it with imgpipe_free.
 */
IMGPIPE_API imgpipe_status imgpipe_bench(const imgpipe_context *context,
                                         const imgpipe_pipeline *pipeline, char **text);

/* ---- Histograms and matrices ---- */

/*
 * Counts the samples of `count` views of one format into `bins` equal bins from `low` up to, but
 * not including, `high`, as cv::calcHist does, which puts NaN in the first. The format has 8 or 16
 * bits, or is IMGPIPE_FLOAT. `counts` is host memory for `bins` numbers for each channel, in the
 * views' order of channels, and is overwritten. The device and `stream` are as for imgpipe_decode.
 */
IMGPIPE_API imgpipe_status imgpipe_histogram(imgpipe_context *context, const imgpipe_view *views,
                                             size_t count, float low, float high, size_t bins,
                                             uint64_t *counts, void *stream);

/*
 * Sets `product` to a times b. All three are IMGPIPE_INT32, which is exact and wraps, or
 * IMGPIPE_FLOAT or IMGPIPE_DOUBLE, whose last bits depend on the device. The product must not
 * overlap the others. The device and `stream` are as for imgpipe_run.
 */
IMGPIPE_API imgpipe_status imgpipe_matmul(imgpipe_context *context, const imgpipe_view *a,
                                          const imgpipe_view *b, const imgpipe_view *product,
                                          void *stream);

typedef struct imgpipe_component {
    int32_t left, top, width, height;
    int64_t area;
    double x, y; /* the mean of its pixels' columns and rows; NaN if it has none */
} imgpipe_component;

/*
 * Finds the connected components of the pixels that are not 0 in a GRAY8 view, as OpenCV's
 * connectedComponentsWithStats does. `connectivity` is 4 or 8. `labels`, unless it is NULL, is an
 * IMGPIPE_INT32 view of the mask's size. `components` gets an array of `count`, by label, to be
 * freed with imgpipe_free; label 0 is the background. The device and `stream` are as for
 * imgpipe_decode.
 */
IMGPIPE_API imgpipe_status imgpipe_components(imgpipe_context *context, const imgpipe_view *mask,
                                              int connectivity, const imgpipe_view *labels,
                                              imgpipe_component **components, size_t *count,
                                              void *stream);

/* ---- Files in memory ---- */

/* The shape of a file's first page: upright, as gray or RGB, with its own alpha and depth. */
IMGPIPE_API imgpipe_status imgpipe_inspect(const imgpipe_context *context, const void *file,
                                           size_t size, imgpipe_shape *shape);

/*
 * Decodes the first page of `count` files. Each output must have the shape that imgpipe_inspect
 * gives, in RGB or BGR. The device is chosen as for imgpipe_run. A GPU decodes most JPEGs, PNGs
 * and TIFFs, and the CPU does the rest for it. The work follows whatever was queued on `stream`,
 * and the call returns when the outputs are complete.
 *
 * A bad file does not harm the others. The result is the first failure, and `statuses`, unless it
 * is NULL, gets each file's own.
 */
IMGPIPE_API imgpipe_status imgpipe_decode(imgpipe_context *context, const void *const *files,
                                          const size_t *sizes, const imgpipe_view *outputs,
                                          size_t count, imgpipe_status *statuses, void *stream);

/*
 * Encodes `count` images, all or none, in the format that the "format" option names. A GPU encodes
 * JPEG and PNG itself, to the same bytes as the CPU. The device and `stream` are as for
 * imgpipe_decode. Free each of the files with imgpipe_free.
 */
IMGPIPE_API imgpipe_status imgpipe_encode(imgpipe_context *context, const imgpipe_view *inputs,
                                          void **files, size_t *sizes, size_t count, void *stream);

/* ---- Images ---- */

/* Pixels that the library owns, with the resolution and colour profile of their file. */
typedef struct imgpipe_image imgpipe_image;

/* An image whose pixels are not yet set. */
IMGPIPE_API imgpipe_status imgpipe_image_new(imgpipe_shape shape, imgpipe_image **image);
IMGPIPE_API void imgpipe_image_free(imgpipe_image *image);

/* The image's pixels, to read or change. Valid until imgpipe_apply or imgpipe_image_free. */
IMGPIPE_API const imgpipe_view *imgpipe_image_view(const imgpipe_image *image);

/* Replaces the image with the chain's result. On failure the image is unchanged. */
IMGPIPE_API imgpipe_status imgpipe_apply(imgpipe_context *context, const char *chain,
                                         imgpipe_image *image);

/* Reads the first page of a file, upright, as gray or RGB, with its own alpha and depth. */
IMGPIPE_API imgpipe_status imgpipe_read(imgpipe_context *context, const char *path,
                                        imgpipe_image **image);

/* Writes the file whole or not at all, in the format of the "format" option or the extension. */
IMGPIPE_API imgpipe_status imgpipe_write(imgpipe_context *context, const imgpipe_image *image,
                                         const char *path);

/* ---- Folders ---- */

/* News of a run. Its fields go by name; docs/library.md lists them. */
typedef struct imgpipe_event imgpipe_event;

/* Valid until the listener returns. NULL, -1 or NaN if the event has no such field. */
IMGPIPE_API const char *imgpipe_event_text(const imgpipe_event *event, const char *field);
IMGPIPE_API int64_t imgpipe_event_count(const imgpipe_event *event, const char *field);
IMGPIPE_API double imgpipe_event_number(const imgpipe_event *event, const char *field);

/* Called from any of the run's threads, but never from two at once. */
typedef void imgpipe_listener(const imgpipe_event *event, void *user);

/*
 * Sets who hears the "warning" events of the context's calls that take no listener, such as
 * imgpipe_read and imgpipe_decode; NULL for nobody. It is called on the caller's thread, and must
 * not use the context. With the option "strict", a warning is its file's failure instead.
 */
IMGPIPE_API imgpipe_status imgpipe_listen(imgpipe_context *context, imgpipe_listener *listener,
                                          void *user);

/*
 * What the command does: runs the pipeline on a file or folder, and writes a file or folder.
 * A file that fails is told to the listener, which may be NULL, and the run goes on.
 */
IMGPIPE_API imgpipe_status imgpipe_process(imgpipe_context *context,
                                           const imgpipe_pipeline *pipeline, const char *in,
                                           const char *out, imgpipe_listener *listener, void *user);

/* Gets each page that imgpipe_visit reads. A failure that it returns becomes the file's. */
typedef imgpipe_status imgpipe_visitor(const imgpipe_view *pixels, void *user);

/*
 * Reads a file, or the images under a folder that imgpipe_process would take. The visitor is called
 * from several threads at once. The listener, which may be NULL, hears of each file.
 */
IMGPIPE_API imgpipe_status imgpipe_visit(imgpipe_context *context, const char *in,
                                         imgpipe_visitor *visitor, imgpipe_listener *listener,
                                         void *user);

/* What `imgpipe info` does: reads as imgpipe_visit does, and tells the listener each file's
 * figures. */
IMGPIPE_API imgpipe_status imgpipe_info(imgpipe_context *context, const char *in,
                                        imgpipe_listener *listener, void *user);

/* Makes the context's work on files return soon. Safe in any thread or signal handler. */
IMGPIPE_API void imgpipe_interrupt(imgpipe_context *context);

/* ---- Loading for training ---- */

/*
 * A loader fills the caller's tensors with batches of a data set, on threads of its own. For each
 * epoch: start it, queue `ahead` tensors, then take each batch and queue another tensor, and stop
 * it. It serves one thread at a time, and not the child of a fork. docs/loader.md has the rules.
 */
typedef struct imgpipe_loader imgpipe_loader;

typedef enum imgpipe_dtype {
    IMGPIPE_DTYPE_FLOAT32 = 0,
    IMGPIPE_DTYPE_FLOAT16 = 1,
    IMGPIPE_DTYPE_BFLOAT16 = 2,
    IMGPIPE_DTYPE_UINT8 = 3 /* the levels themselves */
} imgpipe_dtype;

typedef enum imgpipe_loader_flag {
    IMGPIPE_SHUFFLE = 1,   /* by the option "seed" and the epoch */
    IMGPIPE_DROP_LAST = 2, /* every batch is full, but for what is left out */
    IMGPIPE_LEAVE_OUT = 4, /* a bad file makes its batch shorter, and does not fail it */
    IMGPIPE_NHWC = 8       /* and not NCHW */
} imgpipe_loader_flag;

typedef struct imgpipe_loader_settings {
    size_t struct_size;         /* sizeof(imgpipe_loader_settings), which lets the struct grow */
    const char *const *sources; /* one folder, or any number of images and tar shards */
    size_t source_count;
    const char *chain; /* must give every image the same size */
    const char *masks; /* a folder of label images, or NULL */
    size_t batch_size;
    size_t rank, world_size; /* 0 and 1 for the whole set */
    unsigned flags;
    imgpipe_memory memory; /* of the tensors */
    imgpipe_dtype dtype;
    float mean[3], std[3]; /* a number is (x / 255 - mean) / std, for red, green and blue */
    int64_t mask_fill;     /* a mask's id where the chain pads, such as the loss's ignore index */
} imgpipe_loader_settings;

typedef struct imgpipe_loader_info {
    size_t sample_count; /* of the whole set */
    size_t batch_count;  /* of an epoch, the same for every rank */
    size_t ahead;        /* so many queued tensors keep the loader busy */
    size_t class_count;
    const char *const *classes; /* the folder's subfolders, sorted */
    int32_t width, height;
} imgpipe_loader_info;

/* One of the other files of a sample in a tar shard. */
typedef struct imgpipe_member {
    const char *extension; /* "txt", "seg.png" */
    const void *bytes;
    size_t size;
} imgpipe_member;

typedef struct imgpipe_sample {
    const char *name;     /* under the folder, as listed, or in the shard */
    const char *resolved; /* with `transform`, as in imgpipe_trace */
    const char *message;  /* why it was left out, or else its warnings, a line each; or NULL */
    const imgpipe_member *members;
    size_t member_count;
    size_t index;  /* its place in the set before shuffling */
    int64_t label; /* -1 if it has none */
    double transform[9];
} imgpipe_sample;

/* The tensor's first `count` elements are set. The samples that were left out follow theirs. */
typedef struct imgpipe_samples {
    size_t count, left_out;
    const imgpipe_sample *samples;
} imgpipe_samples;

/* Lists the set. The context gives the options, and is not needed afterwards. */
IMGPIPE_API imgpipe_status imgpipe_loader_new(imgpipe_context *context,
                                              const imgpipe_loader_settings *settings,
                                              imgpipe_loader **loader);
IMGPIPE_API void imgpipe_loader_free(imgpipe_loader *loader);

/* Valid as long as the loader. */
IMGPIPE_API const imgpipe_loader_info *imgpipe_loader_about(const imgpipe_loader *loader);

/* Stops any epoch that is under way, and begins one. */
IMGPIPE_API imgpipe_status imgpipe_loader_start(imgpipe_loader *loader, uint64_t epoch);

/*
 * Lends the memory for the epoch's next batch, until that is taken or the loader stops: `images`
 * for batch_size * 3 * height * width numbers, and `masks`, if there are any, for batch_size *
 * height * width of int64_t. CUDA memory is written only after what is now queued on `stream`.
 */
IMGPIPE_API imgpipe_status imgpipe_loader_queue(imgpipe_loader *loader, void *images,
                                                int64_t *masks, void *stream);

/*
 * Takes the oldest queued batch, which is then complete for every stream. If it is not ready
 * within `timeout_ms` (negative for no limit), `samples` is NULL; else free it with imgpipe_free.
 * A bad file fails its batch with a message that names it, and the next can still be taken.
 */
IMGPIPE_API imgpipe_status imgpipe_loader_take(imgpipe_loader *loader, int timeout_ms,
                                               imgpipe_samples **samples);

/* Ends the threads, and gives back all that was lent. Accepts NULL. */
IMGPIPE_API void imgpipe_loader_stop(imgpipe_loader *loader);

/* ---- Comparing ---- */

/*
 * Compares the pictures in two host views of any formats, exactly unless the options "tolerance",
 * "allow" or "ignore" are set. If they differ the result is IMGPIPE_ERROR_MISMATCH, and
 * imgpipe_error says where. Either way `picture`, unless it is NULL, gets an RGB8 image that marks
 * the differences.
 */
IMGPIPE_API imgpipe_status imgpipe_compare(const imgpipe_context *context,
                                           const imgpipe_view *expected, const imgpipe_view *actual,
                                           imgpipe_image **picture);

/*
 * What `imgpipe diff` does: compares two files or two folders, and tells the listener, which may be
 * NULL, of each pair. The result is IMGPIPE_ERROR_MISMATCH if any pair failed.
 */
IMGPIPE_API imgpipe_status imgpipe_diff(imgpipe_context *context, const char *expected,
                                        const char *actual, imgpipe_listener *listener, void *user);

#ifdef __cplusplus
}
#endif

#endif
