/* Times a chain on both devices, size by size. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "src/base/image.h"
#include "src/bench/bench.h"
#include "src/compare/compare.h"
#include "src/engine/device.h"
#include "src/ops/run.h"

enum { MOST_RUNS = 101, MOST_PIXELS = 1 << 26 };

/* A call is repeated for this long. */
static const double REPEAT_SECONDS = 0.03;

static const int SIZES[BENCH_SIZES][2] = {{64, 64},     {128, 128},  {256, 256},   {400, 400},
                                          {640, 480},   {1280, 720}, {1920, 1080}, {2560, 1440},
                                          {3840, 2160}, {7680, 4320}};

typedef struct Pictures {
    imgpipe_image input, by_cpu, by_gpu;
} Pictures;

double bench_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Slopes, edges and grain. Canny, medians and histograms take other times on noise or on a blank.
 */
static void draw_scene(const imgpipe_view *view)
{
    uint32_t noise = 1;
    for (int y = 0; y < view->shape.height; y++) {
        uint8_t *sample = view_row(view, y);
        for (int x = 0; x < view->shape.width; x++) {
            const int patch = ((x + y / 3) / 53 + y / 41) % 3 * 40;
            noise = noise * 1664525 + 1013904223;
            for (int c = 0; c < 3; c++) {
                const int slope = abs(((x * (3 + c) + y * (5 - c)) / 8 & 255) - 128);
                *sample++ = (uint8_t)(16 + patch + slope + (noise >> (29 - 3 * c) & 7));
            }
        }
    }
}

typedef struct RunTime {
    double first, median; /* the first run loads code and allocates, so it is not in the median */
} RunTime;

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static imgpipe_status time_runs(const Bench *bench, Executor *executor, const imgpipe_view *from,
                                const imgpipe_view *to, RunTime *taken)
{
    const Run run = {bench->pipeline, from, to, 1, .fuse = bench->fuse};
    const double cold = bench_now();
    TRY(pipeline_run(executor, &run));
    const double warm = bench_now();

    double times[MOST_RUNS];
    size_t count = 0;
    for (double last = warm; count < MOST_RUNS && last - warm < REPEAT_SECONDS;) {
        TRY(pipeline_run(executor, &run));
        const double now = bench_now();
        times[count++] = now - last;
        last = now;
    }
    qsort(times, count, sizeof(*times), compare_times);
    *taken = (RunTime){warm - cold, times[(count - 1) / 2]};
    return IMGPIPE_OK;
}

/* Wipes the GPU's result, so that the next one has to earn its match. */
static imgpipe_status check_result(const Pictures *pictures)
{
    const imgpipe_shape shape = pictures->input.view.shape;
    const imgpipe_view *result = &pictures->by_gpu.view;
    const imgpipe_status status = compare_views(&pictures->by_cpu.view, result);
    memset(result->data, 0x5a, shape_size(result->shape));
    return status ? fail(status, "at %dx%d the GPU's pixels are not the CPU's: %s", shape.width,
                         shape.height, imgpipe_error())
                  : IMGPIPE_OK;
}

/*
 * The cost of a copy is what it adds to a call. Timed alone, each would bring a launch and a wait
 * of its own, and small images would seem to cost twice what they do.
 */
static imgpipe_status time_gpu(const Bench *bench, const Pictures *pictures, Timing *timing,
                               double *warm_up)
{
    Executor *gpu = bench->gpu;
    const imgpipe_view *input = &pictures->input.view, *output = &pictures->by_gpu.view;
    const size_t input_size = round_up(shape_size(input->shape), RESERVE_UNIT);
    uint8_t *memory;
    TRY(gpu->reserve(gpu, input_size + shape_size(output->shape), &memory));
    const imgpipe_view gpu_input = view_packed(memory, input->shape, IMGPIPE_CUDA);
    const imgpipe_view gpu_output = view_packed(memory + input_size, output->shape, IMGPIPE_CUDA);

    RunTime both_copies, no_copy, upload_only;
    TRY(time_runs(bench, gpu, input, output, &both_copies));
    TRY(check_result(pictures));
    TRY(executor_copy(gpu, &gpu_input, input, NULL));
    TRY(time_runs(bench, gpu, &gpu_input, &gpu_output, &no_copy));
    TRY(executor_copy(gpu, output, &gpu_output, NULL));
    TRY(check_result(pictures));
    TRY(time_runs(bench, gpu, input, &gpu_output, &upload_only));

    const double copies = fmax(both_copies.median - no_copy.median, 0);
    timing->kernels = no_copy.median;
    timing->upload = fmin(fmax(upload_only.median - no_copy.median, 0), copies);
    timing->download = copies - timing->upload;
    *warm_up = fmax(both_copies.first - both_copies.median, 0);
    return IMGPIPE_OK;
}

static imgpipe_status add_size(const Bench *bench, imgpipe_shape shape, Pictures *pictures,
                               Timings *timings)
{
    imgpipe_shape result;
    TRY(pipeline_output_shape(bench->pipeline, shape, &result));
    if (pipeline_forecast(bench->pipeline, shape, MOST_PIXELS, PLAN_FUSED, &(Forecast){0}))
        return fail(IMGPIPE_ERROR_LIMIT, "an op would make more than %d pixels", MOST_PIXELS);
    TRY(image_reset(&pictures->input, shape));
    TRY(image_reset(&pictures->by_cpu, result));
    draw_scene(&pictures->input.view);

    RunTime cpu;
    TRY(time_runs(bench, bench->cpu, &pictures->input.view, &pictures->by_cpu.view, &cpu));
    Timing timing = {shape.width, shape.height, .cpu = cpu.median};
    double warm_up = 0;
    if (bench->gpu) {
        TRY(image_reset(&pictures->by_gpu, result));
        TRY(time_gpu(bench, pictures, &timing, &warm_up));
    }
    if (!timings->count)
        timings->start_up += warm_up;
    timings->sizes[timings->count++] = timing;
    return IMGPIPE_OK;
}

/* At least: each of its calls runs twice, and takes no longer for a pixel than at the last size. */
static double seconds_needed(const Timing *last, imgpipe_shape shape)
{
    const double calls = last->cpu + 3 * last->kernels + 2 * last->upload + last->download;
    return 2 * calls * (double)shape_pixels(shape) / (last->width * last->height);
}

static imgpipe_status add_sizes(const Bench *bench, Pictures *pictures, Timings *timings)
{
    const double deadline = bench_now() + bench->seconds;
    for (int i = 0; i < BENCH_SIZES; i++) {
        const imgpipe_shape shape = {SIZES[i][0], SIZES[i][1], IMGPIPE_RGB8};
        const Timing *last = timings->count ? &timings->sizes[timings->count - 1] : NULL;
        const imgpipe_status status = last && bench_now() + seconds_needed(last, shape) > deadline
                                          ? fail(IMGPIPE_ERROR_LIMIT, "they would take too long")
                                          : add_size(bench, shape, pictures, timings);
        if (!status)
            continue;
        const bool is_misfit = status == IMGPIPE_ERROR_CHAIN || status == IMGPIPE_ERROR_LIMIT ||
                               status == IMGPIPE_ERROR_MEMORY;
        if (!is_misfit)
            return status;
        (void)snprintf(last ? timings->no_larger : timings->no_smaller, ERROR_SIZE, "%s",
                       imgpipe_error());
        if (last)
            break;
        if (i == BENCH_SIZES - 1)
            return fail(status, "the chain fits no size up to %dx%d: %s", shape.width, shape.height,
                        imgpipe_error());
    }
    return IMGPIPE_OK;
}

imgpipe_status bench_measure(const Bench *bench, Timings *timings)
{
    Pictures pictures = {0};
    const imgpipe_status status = add_sizes(bench, &pictures, timings);
    image_release(&pictures.input);
    image_release(&pictures.by_cpu);
    image_release(&pictures.by_gpu);
    return status;
}
