/* Images for tests, on the host and on the GPU. */
#include "tests/harness/harness.h"

#include <stdlib.h>
#include <string.h>

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

enum { GUARD = 0xa5 };

const imgpipe_format ALL_FORMATS[FORMAT_COUNT] = {
    IMGPIPE_GRAY8,  IMGPIPE_GRAYA8,  IMGPIPE_RGB8,  IMGPIPE_RGBA8,  IMGPIPE_BGR8,  IMGPIPE_BGRA8,
    IMGPIPE_GRAY16, IMGPIPE_GRAYA16, IMGPIPE_RGB16, IMGPIPE_RGBA16, IMGPIPE_BGR16, IMGPIPE_BGRA16,
};

imgpipe_view view_blank(imgpipe_shape shape)
{
    return view_packed(test_alloc(shape_size(shape)), shape, IMGPIPE_HOST);
}

imgpipe_view view_noise(imgpipe_shape shape, Rng *rng)
{
    const imgpipe_view view = view_blank(shape);
    const size_t size = shape_size(shape);
    for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
        const uint64_t bits = rng_next(rng);
        memcpy((uint8_t *)view.data + i, &bits, size_min(sizeof(bits), size - i));
    }
    return view;
}

imgpipe_view view_dull(imgpipe_shape shape, Rng *rng)
{
    const imgpipe_view view = view_blank(shape);
    const int max = format_max(shape.format);
    const int peak = rng_int(rng, 0, max), tail = (peak + rng_int(rng, max / 4, max / 2)) % max;
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++)
            for (int c = 0; c < format_channels(shape.format); c++)
                view_set(&view, x, y, c,
                         peak + (int)((tail - peak) * rng_real(rng, 0, 1) * rng_real(rng, 0, 1)));
    return view;
}

static void paint_disc(const imgpipe_view *view, Rng *rng)
{
    const imgpipe_shape shape = view->shape;
    const int max = format_max(shape.format);
    const int radius = rng_int(rng, 0, imin(imax(shape.width, shape.height) / 6, 30));
    const int cx = rng_int(rng, 0, shape.width - 1), cy = rng_int(rng, 0, shape.height - 1);
    for (int c = 0; c < format_channels(shape.format); c++) {
        const int level = iclamp(rng_int(rng, -max / 8, max + max / 8), 0, max);
        for (int y = imax(cy - radius, 0); y <= imin(cy + radius, shape.height - 1); y++)
            for (int x = imax(cx - radius, 0); x <= imin(cx + radius, shape.width - 1); x++)
                if ((x - cx) * (x - cx) + (y - cy) * (y - cy) <= radius * radius)
                    view_set(view, x, y, c, level);
    }
}

imgpipe_view view_scene(imgpipe_shape shape, Rng *rng)
{
    const imgpipe_view view = view_noise(shape, rng);
    const int narrowing = format_is_16bit(shape.format) ? 0 : 8;
    for (int c = 0; c < format_channels(shape.format); c++) {
        const int start = rng_int(rng, 0, 1 << 17);
        const int dx = rng_int(rng, -150, 150), dy = rng_int(rng, -400, 400);
        for (int y = 0; y < shape.height; y++) {
            for (int x = 0; x < shape.width; x++) {
                const int slope = abs(((start + x * dx + y * dy) & 0x1ffff) - 0x10000) >> narrowing;
                view_set(&view, x, y, c, slope * 7 / 8 + view_get(&view, x, y, c) / 9);
            }
        }
    }
    for (int i = 0; i < 6 + (shape.width + shape.height) / 64; i++)
        paint_disc(&view, rng);
    return view;
}

imgpipe_status place_blank(void *views, size_t image, int output, imgpipe_shape shape,
                           imgpipe_view *view)
{
    *view = ((imgpipe_view *)views)[image + (size_t)output] = view_blank(shape);
    return IMGPIPE_OK;
}

imgpipe_view view_after(Executor *executor, const char *chain, const imgpipe_view *input)
{
    imgpipe_view output;
    ASSERT_OK(pipeline_run(executor, &(Run){test_parse(chain), input, .count = 1, .fuse = true,
                                            .place = place_blank, .user = &output}));
    return output;
}

void assert_same_pixels(const imgpipe_view *expected, const imgpipe_view *actual, const char *what)
{
    const imgpipe_shape shape = expected->shape;
    if (!shape_equal(shape, actual->shape))
        ck_abort_msg("%s: expected %dx%d %s, got %dx%d %s", what, shape.width, shape.height,
                     format_name(shape.format), actual->shape.width, actual->shape.height,
                     format_name(actual->shape.format));

    const int channels = format_channels(shape.format);
    for (int y = 0; y < shape.height; y++) {
        if (memcmp(view_row(expected, y), view_row(actual, y), shape_row_size(shape)) == 0)
            continue;
        int i = 0;
        while (view_get(expected, 0, y, i) == view_get(actual, 0, y, i))
            i++;
        ck_abort_msg("%s: expected %d, got %d at x=%d y=%d channel %d of %dx%d %s", what,
                     view_get(expected, 0, y, i), view_get(actual, 0, y, i), i / channels, y,
                     i % channels, shape.width, shape.height, format_name(shape.format));
    }
}

#ifdef HAVE_CUDA

#define ASSERT_CUDA(call) ck_assert_int_eq(call, cudaSuccess)

static void device_free(void *block)
{
    ASSERT_CUDA(cudaFree(block));
}

static uint8_t *device_clone(const uint8_t *host, size_t size)
{
    void *block = NULL;
    ASSERT_CUDA(cudaMalloc(&block, size));
    test_defer(device_free, block);
    ASSERT_CUDA(cudaMemcpy(block, host, size, cudaMemcpyHostToDevice));
    /* A copy from pageable memory may still be under way, and a test's own stream won't wait. */
    ASSERT_CUDA(cudaStreamSynchronize(NULL));
    return block;
}

static void device_fetch(const Canvas *canvas)
{
    ASSERT_CUDA(
        cudaMemcpy(canvas->host_block, canvas->block, canvas->size, cudaMemcpyDeviceToHost));
}

#else

#define device_clone(host, size) (ck_abort_msg("a CUDA canvas needs NEED_GPU"), NULL)
#define device_fetch(canvas) ck_abort_msg("a CUDA canvas needs NEED_GPU")

#endif

Canvas canvas_new(const imgpipe_view *pixels, Placement placement)
{
    const size_t row_size = shape_row_size(pixels->shape);
    const size_t pitch = row_size + placement.between;
    const size_t last_row = pitch * (size_t)(pixels->shape.height - 1);
    const size_t top = placement.before + (placement.bottom_up ? last_row : 0);

    Canvas canvas = {.size = placement.before + last_row + row_size + placement.after};
    canvas.block = canvas.host_block = memset(test_alloc(canvas.size), GUARD, canvas.size);
    canvas.host = view_packed(canvas.host_block + top, pixels->shape, IMGPIPE_HOST);
    canvas.host.stride = placement.bottom_up ? -(ptrdiff_t)pitch : (ptrdiff_t)pitch;
    view_copy(&canvas.host, pixels);

    if (placement.memory == IMGPIPE_CUDA)
        canvas.block = device_clone(canvas.host_block, canvas.size);
    canvas.view = canvas.host;
    canvas.view.data = canvas.block + top;
    canvas.view.memory = placement.memory;
    return canvas;
}

static void assert_guard(const Canvas *canvas, const uint8_t *from, const uint8_t *to,
                         const char *what)
{
    for (const uint8_t *byte = from; byte < to; byte++)
        if (*byte != GUARD)
            ck_abort_msg("%s: the guard byte at %+td from the top left pixel was overwritten", what,
                         byte - (const uint8_t *)canvas->host.data);
}

void assert_canvas(const imgpipe_view *expected, const Canvas *canvas, const char *what)
{
    if (canvas->view.memory == IMGPIPE_CUDA)
        device_fetch(canvas);
    const imgpipe_view *view = &canvas->host;
    assert_same_pixels(expected, view, what);

    const uint8_t *guard = canvas->host_block;
    for (int i = 0; i < view->shape.height; i++) {
        const uint8_t *row = view_row(view, view->stride < 0 ? view->shape.height - 1 - i : i);
        assert_guard(canvas, guard, row, what);
        guard = row + shape_row_size(view->shape);
    }
    assert_guard(canvas, guard, canvas->host_block + canvas->size, what);
}
