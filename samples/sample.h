/*
 * What the samples share: errors, timing, memory and a picture to work on. A sample exits with 0 if
 * its results agree, 1 if they don't, and 2 if it could not run.
 */
#ifndef SAMPLE_H
#define SAMPLE_H

#include <imgpipe/imgpipe.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* ---- Errors and results ---- */

static inline _Noreturn void die(const char *why)
{
    (void)fprintf(stderr, "%s\n", why);
    exit(2);
}

static inline void check(imgpipe_status status)
{
    if (status)
        die(imgpipe_error());
}

/* Prints the outcome of a comparison, and returns the exit status for it. */
static inline int verdict(const char *what, bool same)
{
    printf("%s: %s\n", what, same ? "the same" : "MISMATCH");
    return !same;
}

/* `marks`, unless it is NULL, gets a picture of the differences. */
static inline int compare_pixels(const imgpipe_view *expected, const imgpipe_view *actual,
                                 imgpipe_image **marks)
{
    const imgpipe_status status = imgpipe_compare(NULL, expected, actual, marks);
    if (status == IMGPIPE_ERROR_MISMATCH)
        puts(imgpipe_error());
    else
        check(status);
    return verdict("Pixels", !status);
}

/* ---- Timing ---- */

static inline double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

/* Prints the best of five runs, since the first loads code. Slow work gets fewer. */
#define TIME(label, ...)                                                                           \
    do {                                                                                           \
        double best_ = 0, all_ = 0;                                                                \
        for (int run_ = 0; run_ < 5 && all_ < 250; run_++) {                                       \
            const double start_ = now();                                                           \
            __VA_ARGS__;                                                                           \
            const double time_ = now() - start_;                                                   \
            best_ = !run_ || time_ < best_ ? time_ : best_;                                        \
            all_ += time_;                                                                         \
        }                                                                                          \
        printf("  %-24s %10.3f ms\n", label, best_);                                               \
    } while (0)

/* ---- Memory and input ---- */

/* Packed and zeroed. Free its data with free. */
static inline imgpipe_view host_view(int width, int height, imgpipe_format format)
{
    const size_t row = (size_t)width * imgpipe_pixel_size(format);
    void *data = calloc((size_t)height, row);
    if (!data)
        die("out of memory");
    return (imgpipe_view){
        sizeof(imgpipe_view), data, (ptrdiff_t)row, {width, height, format}, IMGPIPE_HOST};
}

static inline size_t size_of(const imgpipe_view *view)
{
    return (size_t)view->stride * (size_t)view->shape.height;
}

/* The same numbers in every run, each below 2^bits. */
static inline int random_bits(int bits)
{
    static uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)(state >> (64 - bits));
}

/* The program's one argument, or `usual` if there is none. */
static inline int size_argument(int argc, char **argv, int usual, int most)
{
    char *end = "";
    const long size = argc > 1 ? strtol(argv[1], &end, 10) : usual;
    if (argc > 2 || *end || size < 1 || size > most) {
        (void)fprintf(stderr, "usage: %s [SIZE], from 1 to %d; by default %d\n", argv[0], most,
                      usual);
        exit(2);
    }
    return (int)size;
}

/* Grainy colour slopes around a dark ring, at 16:9. Free its data with free. */
static inline imgpipe_view draw_picture(int width)
{
    const int height = width * 9 / 16 + (width == 1);
    const imgpipe_view picture = host_view(width, height, IMGPIPE_RGB8);
    uint8_t *sample = picture.data;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            const double dx = (x - width / 2.0) / height, dy = (y - height / 2.0) / height;
            const int shade = dx * dx + dy * dy > 0.04 && dx * dx + dy * dy < 0.12 ? 3 : 1;
            *sample++ = (uint8_t)(240 * x / width / shade + random_bits(4));
            *sample++ = (uint8_t)(240 * y / height / shade + random_bits(4));
            *sample++ = (uint8_t)(240 * (width - x) / width / shade + random_bits(4));
        }
    return picture;
}

enum { USUAL_WIDTH = 1920, MOST_WIDTH = 16384 };

/* ---- Devices ---- */

static inline imgpipe_context *open_device(const char *name)
{
    imgpipe_context *context;
    check(imgpipe_context_new(&context));
    check(imgpipe_set(context, "device", name));
    return context;
}

/* Starts CUDA with a call on one pixel. If there is no GPU, says why and returns NULL. */
static inline imgpipe_context *open_gpu(void)
{
    uint8_t level = 0;
    const imgpipe_view pixel = {sizeof(pixel), &level, 1, {1, 1, IMGPIPE_GRAY8}, IMGPIPE_HOST};
    imgpipe_context *gpu = open_device("cuda");
    imgpipe_pipeline *invert;
    check(imgpipe_parse(NULL, "invert", &invert));
    const imgpipe_status status = imgpipe_run(gpu, invert, &pixel, &pixel, 1, NULL);
    if (status) {
        printf("Running without a GPU (%s).\n", imgpipe_error());
        imgpipe_context_free(gpu);
    }
    imgpipe_pipeline_free(invert);
    return status ? NULL : gpu;
}

/* Times the pipeline on the device "cpu", or on "reference", which is plain C. */
static inline void run_on(const char *device, const char *label, const imgpipe_pipeline *pipeline,
                          const imgpipe_view *input, const imgpipe_view *output)
{
    imgpipe_context *context = open_device(device);
    TIME(label, check(imgpipe_run(context, pipeline, input, output, 1, NULL)));
    imgpipe_context_free(context);
}

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>

/* For a call that exists only in a build with CUDA. In any other, open_gpu finds no GPU. */
#define WITH_CUDA(call) (call)

static inline void check_cuda(cudaError_t error)
{
    if (error != cudaSuccess)
        die(cudaGetErrorString(error));
}

/* Waits for the default stream, and for the work that keeps order with it. */
static inline void wait_for_gpu(void)
{
    check_cuda(cudaStreamSynchronize(NULL));
}

/* Zeroed device memory in the layout of a host view. Free its data with cudaFree. */
static inline imgpipe_view device_view(const imgpipe_view *like)
{
    imgpipe_view view = *like;
    view.memory = IMGPIPE_CUDA;
    check_cuda(cudaMalloc(&view.data, size_of(like)));
    check_cuda(cudaMemsetAsync(view.data, 0, size_of(like), NULL));
    wait_for_gpu();
    return view;
}

static inline void upload(const imgpipe_view *to, const imgpipe_view *from)
{
    check_cuda(cudaMemcpy(to->data, from->data, size_of(from), cudaMemcpyHostToDevice));
    wait_for_gpu(); /* cudaMemcpy may return with the last bytes still on their way */
}

static inline void download(const imgpipe_view *to, const imgpipe_view *from)
{
    check_cuda(cudaMemcpy(to->data, from->data, size_of(from), cudaMemcpyDeviceToHost));
}
#else
static inline int lacks_cuda(void)
{
    die("the library has CUDA, but this sample was built without HAVE_CUDA");
}

#define WITH_CUDA(call) lacks_cuda()
#endif

#endif
