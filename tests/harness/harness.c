/* Assertions, resources that last for one test, and random numbers. */
#include "tests/harness/harness.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/buffer.h"
#include "src/cpu/cpu.h"
#include "src/engine/device.h"

/* Fails at the caller's line, where ck_abort_msg would name this file. */
#define abort_at(file, line, ...) _ck_assert_failed(file, line, "", __VA_ARGS__)

void assert_status(imgpipe_status got, imgpipe_status expected, const char *words, const char *call,
                   const char *file, int line)
{
    if (got != expected)
        abort_at(file, line, "%s gave status %d, not %d: %s", call, got, expected,
                 got ? imgpipe_error() : "no error");
    if (words)
        assert_contains(imgpipe_error(), words, file, line);
}

void assert_contains(const char *text, const char *words, const char *file, int line)
{
    if (!text || !strstr(text, words))
        abort_at(file, line, "\"%s\" is not in \"%.2000s\"", words, text ? text : "(null)");
}

typedef struct Deferred {
    void (*release)(void *);
    void *thing;
} Deferred;

static Buffer deferred;

void test_defer(void (*release)(void *), void *thing)
{
    const Deferred entry = {release, thing};
    ASSERT_OK(buffer_append(&deferred, &entry, sizeof(entry)));
}

size_t test_mark(void)
{
    return deferred.size;
}

void test_release(size_t mark)
{
    while (deferred.size > mark) {
        Deferred entry;
        deferred.size -= sizeof(entry);
        memcpy(&entry, deferred.data + deferred.size, sizeof(entry));
        entry.release(entry.thing);
    }
}

void *test_alloc(size_t size)
{
    void *memory = calloc(1, size_max(size, 1));
    if (!memory)
        ck_abort_msg("no memory for %zu bytes", size);
    test_defer(free, memory);
    return memory;
}

char *test_printf(const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    const int length = vasprintf(&text, format, args);
    va_end(args);
    if (length < 0)
        ck_abort_msg("no memory for a text");
    test_defer(free, text);
    return text;
}

const char *backend_name(Backend backend)
{
    static const char *const names[] = {"reference", "portable", "avx2", "avx512", "cuda"};
    return names[backend];
}

static void close_executor(void *executor)
{
    executor_close(executor);
}

Executor *backend_open(Backend backend, int threads)
{
    Executor *executor = NULL;
    if (backend == BACKEND_REFERENCE)
        ASSERT_OK(executor_open((Device){DEVICE_REFERENCE, -1}, threads, &executor));
    else if (backend == BACKEND_CUDA)
        ASSERT_OK(executor_open((Device){DEVICE_CUDA, 0}, threads, &executor));
    else
        ASSERT_OK(cpu_open((Isa)(backend - BACKEND_PORTABLE), threads, &executor));
    test_defer(close_executor, executor);
    return executor;
}

void free_pipeline(void *pipeline)
{
    imgpipe_pipeline_free(pipeline);
}

imgpipe_pipeline *test_parse(const char *chain)
{
    imgpipe_pipeline *pipeline = NULL;
    if (imgpipe_parse(NULL, chain, &pipeline))
        ck_abort_msg("%s: %s", chain, imgpipe_error());
    test_defer(free_pipeline, pipeline);
    return pipeline;
}

void free_buffer(void *buffer)
{
    buffer_free(buffer);
}

void free_image(void *image)
{
    imgpipe_image_free(image);
}

static void free_context(void *context)
{
    imgpipe_context_free(context);
}

imgpipe_context *context_with(const char *option, const char *value)
{
    imgpipe_context *context;
    ASSERT_OK(imgpipe_context_new(&context));
    test_defer(free_context, context);
    ASSERT_OK(imgpipe_set(context, option, value));
    return context;
}

const imgpipe_view *test_read(const char *path)
{
    imgpipe_image *image = NULL;
    if (imgpipe_read(NULL, path, &image))
        ck_abort_msg("%s: %s", path, imgpipe_error());
    test_defer(free_image, image);
    return imgpipe_image_view(image);
}

/* SplitMix64. */
uint64_t rng_next(Rng *rng)
{
    uint64_t z = rng->state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

int rng_int(Rng *rng, int lo, int hi)
{
    return (int)(lo + (int64_t)(rng_next(rng) % (uint64_t)((int64_t)hi - lo + 1)));
}

double rng_real(Rng *rng, double lo, double hi)
{
    return lo + (hi - lo) * (double)(rng_next(rng) >> 11) * 0x1p-53;
}
