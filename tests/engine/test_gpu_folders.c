/* Folders on the GPU: the CPU's files and verdicts, within a bound on memory, and when it pays. */
#include <string.h>

#include "src/engine/options.h"
#include "src/engine/worker.h"
#include "tests/codec/jpeg_files.h"
#include "tests/harness/cuda_spy.h"

static void log_file(const imgpipe_event *event, void *log)
{
    const char *decoder = imgpipe_event_text(event, "decoder");
    const char *encoder = imgpipe_event_text(event, "encoder");
    const char *error = imgpipe_event_text(event, "error");
    if (imgpipe_event_text(event, "status"))
        ASSERT_OK(buffer_printf(
            log, "%s: %s, %s%s\n", strrchr(imgpipe_event_text(event, "input"), '/') + 1,
            decoder ? decoder : "", encoder ? encoder : "", error ? error : ""));
}

/* From "in" to a folder named as the device. `options` are pairs, up to a NULL. */
static const char *process(const char *device, const char *chain, const char *const *options,
                           imgpipe_status expected)
{
    imgpipe_context *context;
    ASSERT_OK(imgpipe_context_new(&context));
    ASSERT_OK(imgpipe_set(context, "device", device));
    for (; *options; options += 2)
        ASSERT_OK(imgpipe_set(context, options[0], options[1]));
    Buffer log = {0};
    const imgpipe_status status = imgpipe_process(context, test_parse(chain), scratch_path("in"),
                                                  scratch_path(device), log_file, &log);
    test_defer(imgpipe_free, log.data);
    imgpipe_context_free(context);
    ck_assert_msg(status == expected, "status %d:\n%s", status, buffer_text(&log));
    return buffer_text(&log);
}

static void assert_same_as_cpu(const char *device)
{
    expect_exit(0, test_printf("diff -r -x .imgpipe cpu %s", device));
}

/* Returns the bytes of them all. */
static size_t put_jpegs(int count, int side)
{
    Rng rng = {count};
    size_t size = 0;
    for (int i = 0; i < count; i++) {
        const imgpipe_shape shape = {side + i, side, i % 5 == 4 ? IMGPIPE_GRAY8 : IMGPIPE_RGB8};
        const imgpipe_view pixels = view_varied(shape, &rng);
        const Buffer file = jpeg_file(&pixels, jpeg_kind_random(&rng));
        put_bytes(test_printf("in/%d.jpg", i), file.data, file.size);
        size += file.size;
    }
    return size;
}

static void put_odd_files(void)
{
    const imgpipe_view pixels = view_varied((imgpipe_shape){70, 50, IMGPIPE_RGB8}, &(Rng){1});
    Buffer file = jpeg_file(&pixels, (JpegKind){90, 2, 2, .progressive = true});
    put_bytes("in/progressive.jpg", file.data, file.size);
    file = jpeg_file(&pixels, (JpegKind){90, 2, 2, .restart = 3});
    put_bytes("in/unended.jpg", file.data, file.size - 2);
    put_bytes("in/cut.jpg", file.data, file.size - 200);
    memset(file.data + file.size - 400, 0x55, 100);
    put_bytes("in/corrupt.jpg", file.data, file.size);
    put_picture("in/picture.png");

    const CodecOptions options = options_default().codec;
    const char *encoder;
    Buffer pages = {0};
    for (int i = 0; i < 3; i++) {
        const imgpipe_image page = {
            .view = view_noise((imgpipe_shape){20 + i, 9, ALL_FORMATS[4 * i]}, &(Rng){i})};
        ASSERT_OK(codec_encode(&options, &page, FILE_TIFF, &pages, &encoder));
    }
    put_bytes("in/pages.tif", pages.data, pages.size);
    buffer_free(&pages);
}

TEST(gives_the_cpus_files_and_verdicts, .needs = NEED_GPU, .count = 4)
{
    static const char *const chains[] = {"gray,thresh", "bc:1.25:10", "equalize", "otsu"};
    static const char *const formats[] = {"png", "jpg", "png", "tif"};
    static const char *const encoders[] = {"cuda-png", "cuda-jpeg", "cuda-png", "libtiff"};
    const char *const options[] = {"format", formats[_i],           "jobs", "3", "keep-exif", "yes",
                                   "verify", _i % 2 ? "yes" : "no", NULL};
    put_jpegs(12, 40);
    put_odd_files();
    process("cpu", chains[_i], options, IMGPIPE_ERROR_FILES);
    const char *log = process("cuda", chains[_i], options, IMGPIPE_ERROR_FILES);
    assert_same_as_cpu("cuda");
    for (int i = 0; i < 12; i++)
        ASSERT_CONTAINS(log, test_printf("%d.jpg: cuda-jpeg, %s\n", i, encoders[_i]));
    ASSERT_CONTAINS(log, test_printf("progressive.jpg: cuda-jpeg, %s\n", encoders[_i]));
    ASSERT_CONTAINS(log, test_printf("picture.png: cuda-png, %s\n", encoders[_i]));
    ASSERT_CONTAINS(log, "cuda-tiff");
    ASSERT_CONTAINS(log, test_printf("unended.jpg: libjpeg-turbo, %s\n", encoders[_i]));
    ASSERT_CONTAINS(log, "cut.jpg: libjpeg-turbo, can't read this JPEG: the file is cut short");
    ASSERT_CONTAINS(log, "corrupt.jpg: libjpeg-turbo, can't read this JPEG");
}

TEST(only_coded_bytes_cross_the_bus_once_a_batch, .needs = NEED_GPU)
{
    enum { FILES = 8, SIDE = 240, TABLES_AND_JOBS = 16 << 10 };
    const size_t size = put_jpegs(FILES, SIDE);
    const CudaSpy *spy = cuda_spy();
    process("cuda", "gray,thresh", (const char *[]){"jobs", "1", NULL}, IMGPIPE_OK);
    ck_assert_uint_le(spy->uploads + spy->downloads, 7);
    ck_assert_uint_lt(spy->uploaded_bytes, size + (size_t)FILES * TABLES_AND_JOBS + SIDE * SIDE);
    ck_assert_uint_lt(spy->downloaded_bytes, FILES * SIDE * SIDE / 8);
}

TEST(explains_that_only_coded_bytes_cross, .needs = NEED_GPU, .alone = true)
{
    put_jpegs(1, 20);
    const char *text = expect_exit(0, "imgpipe in out --ops otsu --device cuda --explain").out;
    ASSERT_CONTAINS(text, "upload: JPEG bytes");
    ASSERT_CONTAINS(text, "download: PNG bytes");
}

TEST(keeps_within_max_memory, .needs = NEED_GPU)
{
    const char *const options[] = {"max-memory", "4M", "jobs", "4", NULL};
    put_jpegs(24, 200);
    process("cpu", "invert", options, IMGPIPE_OK);
    const CudaSpy *spy = cuda_spy();
    process("cuda", "invert", options, IMGPIPE_OK);
    assert_same_as_cpu("cuda");
    ck_assert_uint_gt(spy->most_allocated, 1 << 20);
    ck_assert_uint_le(spy->most_allocated, 4 << 20);
}

TEST(short_of_memory_it_takes_smaller_batches, .needs = NEED_GPU)
{
    const char *const options[] = {"jobs", "2", NULL};
    put_jpegs(12, 100);
    process("cpu", "invert", options, IMGPIPE_OK);
    CudaSpy *spy = cuda_spy();
    spy->allocation_limit = 450000;
    process("cuda", "invert", options, IMGPIPE_OK);
    ck_assert_uint_gt(spy->refused_allocations, 0);
    assert_same_as_cpu("cuda");

    spy->allocation_limit = 1;
    ASSERT_CONTAINS(process("cuda", "invert", options, IMGPIPE_ERROR_FILES), "out of GPU memory");
}

/* ---- What a worker holds ---- */

typedef struct Watch {
    imgpipe_context *context;
    bool interrupts;
    int made, stored;
} Watch;

static Watch *watch;

__typeof__(output_encode) __wrap_output_encode, __real_output_encode;

imgpipe_status __wrap_output_encode(Output *output)
{
    if (watch) {
        ck_assert_int_eq(watch->made, watch->stored);
        watch->made++;
    }
    return __real_output_encode(output);
}

__typeof__(worker_recycle) __wrap_worker_recycle, __real_worker_recycle;

void __wrap_worker_recycle(Worker *worker, Item *item)
{
    __real_worker_recycle(worker, item);
    size_t kept = 0;
    for (const Item *spare = worker->spare; watch && spare; spare = spare->next)
        kept += spare->outputs->bytes.capacity;
    if (kept > worker->engine->options->max_memory)
        ck_abort_msg("a worker keeps %zu bytes of files", kept);
}

static void count_stored(const imgpipe_event *event, void *unused)
{
    (void)unused;
    watch->stored = (int)imgpipe_event_count(event, "ok");
    if (watch->stored && watch->interrupts)
        imgpipe_interrupt(watch->context);
}

/* One batch of small files that become large ones. Returns how many were written. */
static int watch_batch(int count, bool interrupts)
{
    const imgpipe_view blank = view_blank((imgpipe_shape){300, 300, IMGPIPE_GRAY8});
    for (int i = 0; i < count; i++)
        put_view(test_printf("in/%d.png", i), &blank, FILE_PNG);
    Watch own = {.interrupts = interrupts};
    ASSERT_OK(imgpipe_context_new(&own.context));
    ASSERT_OK(imgpipe_set(own.context, "device", "cuda"));
    ASSERT_OK(imgpipe_set(own.context, "format", "pnm"));
    ASSERT_OK(imgpipe_set(own.context, "max-memory", "1M"));
    ASSERT_OK(imgpipe_set(own.context, "jobs", "1"));
    watch = &own;
    const imgpipe_status status =
        imgpipe_process(own.context, test_parse("invert"), scratch_path("in"), scratch_path("out"),
                        count_stored, NULL);
    watch = NULL;
    imgpipe_context_free(own.context);
    ck_assert_int_eq(status, interrupts ? IMGPIPE_ERROR_INTERRUPTED : IMGPIPE_OK);
    ck_assert_int_eq(own.made, own.stored);
    return own.stored;
}

TEST(the_outputs_of_a_batch_do_not_pile_up, .needs = NEED_GPU)
{
    ck_assert_int_eq(watch_batch(20, false), 20);
}

TEST(an_interrupt_does_not_wait_for_the_whole_batch, .needs = NEED_GPU)
{
    ck_assert_int_le(watch_batch(20, true), 2);
}

/* ---- Streams ---- */

static atomic_size_t stream_size;
static const CudaSpy *stream_spy;
static size_t most_kept_pinned;

__typeof__(streams_give) __wrap_streams_give, __real_streams_give;

void __wrap_streams_give(Streams *streams, GpuStream *stream, imgpipe_status status)
{
    stream_size = stream->size;
    if (stream_spy)
        most_kept_pinned = size_max(most_kept_pinned, stream_spy->pinned);
    __real_streams_give(streams, stream, status);
}

/* The decoder needs memory for what follows the end marker too, as in a phone's motion photo. */
TEST(a_stream_takes_no_more_than_is_counted_for_it, .needs = NEED_GPU, .count = 3)
{
    const size_t tail = _i == 2 ? 3 << 20 : 0;
    const imgpipe_view pixels =
        view_noise((imgpipe_shape){320, 320, _i ? IMGPIPE_RGB8 : IMGPIPE_GRAY8}, &(Rng){1});
    const Buffer file = jpeg_file(&pixels, (JpegKind){100, 1, 1, .restart = 1});
    put_bytes("in/a.jpg", memcpy(test_alloc(file.size + tail), file.data, file.size),
              file.size + tail);
    const CudaSpy *spy = cuda_spy();
    ASSERT_CONTAINS(process("cuda", "gray", (const char *[]){"max-memory", "1", NULL}, IMGPIPE_OK),
                    "cuda-jpeg, cuda-jpeg");
    ck_assert_uint_le(spy->most_allocated, (1 + SCRATCH_PER_PICTURE) * stream_size);
}

TEST(pinned_memory_is_kept_only_within_the_bound, .needs = NEED_GPU, .count = 2)
{
    enum { FILES = 6, TAIL = 3 << 20 };
    const imgpipe_view pixels = view_varied((imgpipe_shape){32, 32, IMGPIPE_RGB8}, &(Rng){1});
    const Buffer file = jpeg_file(&pixels, (JpegKind){90, 1, 1, .restart = 1});
    const void *with_tail = memcpy(test_alloc(file.size + TAIL), file.data, file.size);
    for (int i = 0; i < FILES; i++)
        put_bytes(test_printf("in/%d.jpg", i), with_tail, file.size + TAIL);
    const CudaSpy *spy = stream_spy = cuda_spy();
    most_kept_pinned = 0;
    const char *const options[] = {"jobs", "1", "max-memory", _i ? "4G" : "2M", NULL};
    const char *log = process("cuda", "gray", options, IMGPIPE_OK);
    stream_spy = NULL;
    ASSERT_CONTAINS(log, "5.jpg: cuda-jpeg, cuda-jpeg");
    if (_i)
        ck_assert_uint_eq(spy->pinnings, 2); /* once for files, and once for the plan's jobs */
    else
        ck_assert_uint_le(most_kept_pinned, (2 << 20) / 4 + RESERVE_UNIT);
}

/* More workers than streams, and pages below, near and above the limit, which may fall meanwhile.
 */
TEST(workers_contend_for_the_streams, .needs = NEED_GPU, .count = 2)
{
    const char *const options[] = {"max-memory", "1500K", "jobs", "12", NULL};
    Rng rng = {7};
    for (int i = 0; i < 48; i++) {
        const int side = i % 16 == 5 ? 290 : i % 4 ? 16 : 120;
        const imgpipe_view pixels = view_varied((imgpipe_shape){side, side, IMGPIPE_RGB8}, &rng);
        const Buffer file = jpeg_file(&pixels, jpeg_kind_random(&rng));
        put_bytes(test_printf("in/%d.jpg", i), file.data, file.size);
    }
    process("cpu", "invert", options, IMGPIPE_OK);
    CudaSpy *spy = cuda_spy();
    spy->total_limit = _i ? 2600000 : 0;
    process("cuda", "invert", _i ? options + 2 : options, IMGPIPE_OK);
    assert_same_as_cpu("cuda");
    ck_assert_int_eq(spy->refused_allocations > 0, _i);
}

/* ---- "auto" ---- */

static uint64_t weight = 1;

__typeof__(streams_weigh) __wrap_streams_weigh, __real_streams_weigh;

/* Lets small files pass for large ones. */
void __wrap_streams_weigh(Streams *streams, uint64_t gain)
{
    __real_streams_weigh(streams, gain * weight);
}

static const char *process_as_large(const char *const *options)
{
    process("cpu", "invert", options, IMGPIPE_OK);
    weight = 1000000;
    const char *log = process("auto", "invert", options, IMGPIPE_OK);
    weight = 1;
    assert_same_as_cpu("auto");
    return log;
}

TEST(auto_starts_the_gpu_only_for_a_large_job, .needs = NEED_GPU)
{
    const char *const options[] = {"jobs", "1", NULL};
    put_jpegs(10, 30);
    ck_assert_ptr_null(strstr(process("auto", "invert", options, IMGPIPE_OK), "cuda"));
    const char *log = process_as_large(options);
    ASSERT_CONTAINS(log, test_printf("0.jpg: %s, %s\n", jpeg_cpu_name(), jpeg_cpu_name()));
    ASSERT_CONTAINS(log, "9.jpg: cuda-jpeg, cuda-jpeg\n");
    ck_assert_ptr_null(strstr(process_as_large((const char *[]){"codec", "opencv", NULL}), "cuda"));
}

TEST(auto_starts_the_gpu_for_decoding_alone, .needs = NEED_GPU)
{
    put_jpegs(10, 30);
    const char *const options[] = {"jobs", "1", "format", "bmp", NULL};
    ASSERT_CONTAINS(process_as_large(options), "9.jpg: cuda-jpeg");
}

TEST(auto_sends_pixels_only_for_a_slow_chain, .needs = NEED_GPU)
{
    const char *const options[] = {"jobs", "1", "format", "jpg", NULL};
    const imgpipe_image image = {.view =
                                     view_noise((imgpipe_shape){30, 30, IMGPIPE_RGB8}, &(Rng){1})};
    const CodecOptions codec = options_default().codec;
    const char *encoder;
    Buffer file = {0};
    ASSERT_OK(codec_encode(&codec, &image, FILE_PNM, &file, &encoder));
    for (int i = 0; i < 10; i++)
        put_bytes(test_printf("in/%d.ppm", i), file.data, file.size);
    buffer_free(&file);
    weight = 1000000;
    const char *quick = process("auto", "invert", options, IMGPIPE_OK);
    const char *slow = process("auto", "blur:31", options, IMGPIPE_OK);
    weight = 1;
    ck_assert_ptr_null(strstr(quick, "cuda"));
    ASSERT_CONTAINS(slow, "cuda-jpeg");
}

TEST(auto_starts_the_gpu_while_others_work, .needs = NEED_GPU)
{
    put_jpegs(40, 16);
    ASSERT_CONTAINS(process_as_large((const char *[]){"jobs", "4", NULL}), "cuda-jpeg");
}

TEST(auto_goes_on_when_the_gpu_fails, .needs = NEED_GPU)
{
    put_jpegs(10, 30);
    CudaSpy *spy = cuda_spy();
    spy->allocation_limit = 1;
    ck_assert_ptr_null(strstr(process_as_large((const char *[]){"jobs", "1", NULL}), "cuda"));
    ck_assert_uint_gt(spy->refused_allocations, 0);
}

TEST(auto_goes_on_without_a_gpu, .needs = NEED_NO_GPU)
{
    put_jpegs(10, 30);
    ck_assert_ptr_null(strstr(process_as_large((const char *[]){"jobs", "2", NULL}), "cuda"));
}
