/* imgpipe_histogram, held to cv::calcHist. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tests/harness/cuda_spy.h"
#include "tests/harness/numbers.h"
#include "tests/oracle/oracle.h"

typedef struct Range {
    float low, high;
    int bins;
} Range;

static uint64_t *counts_new(imgpipe_format format, Range range)
{
    return test_alloc((size_t)range.bins * format_channels(format) * sizeof(uint64_t));
}

/* The views hold the pixels of `count` host views, in some placement. */
static void assert_like_opencv(imgpipe_context *context, const imgpipe_view *pixels,
                               const imgpipe_view *views, size_t count, Range range)
{
    const size_t mark = test_mark();
    const imgpipe_shape shape = pixels->shape;
    const size_t slots = (size_t)range.bins * format_channels(shape.format);
    uint64_t *expected = counts_new(shape.format, range), *got = counts_new(shape.format, range);
    for (size_t i = 0; i < count; i++) {
        const char *failure = oracle_histogram(&pixels[i], range.low, range.high, range.bins, got);
        if (failure)
            ck_abort_msg("%s", failure);
        for (size_t slot = 0; slot < slots; slot++)
            expected[slot] += got[slot];
    }
    memset(got, 0xa5, slots * sizeof(*got));
    ASSERT_OK(imgpipe_histogram(context, views, count, range.low, range.high, (size_t)range.bins,
                                got, NULL));
    for (size_t i = 0; i < slots; i++)
        if (got[i] != expected[i])
            ck_abort_msg("%dx%d %s, %d bins from %a to %a: slot %zu has %" PRIu64 ", not %" PRIu64,
                         shape.width, shape.height, format_name(shape.format), range.bins,
                         range.low, range.high, i, got[i], expected[i]);
    test_release(mark);
}

static void assert_anywhere(imgpipe_context *context, Backend backend, const imgpipe_view *pixels,
                            Range range, Rng *rng)
{
    const size_t mark = test_mark();
    const Canvas canvas = canvas_new(pixels, any_placement(backend, pixels->shape.format, rng));
    assert_like_opencv(context, pixels, &canvas.view, 1, range);
    test_release(mark);
}

static imgpipe_view float_noise(int width, int height, Rng *rng)
{
    const imgpipe_view view = view_blank((imgpipe_shape){width, height, IMGPIPE_FLOAT});
    for (size_t i = 0; i < shape_pixels(view.shape); i++)
        ((float *)view.data)[i] = (float)rng_real(rng, -20, 280);
    return view;
}

TEST(counts_every_pixel_format, .backends = ALL_BACKENDS)
{
    Rng rng = {1};
    imgpipe_context *context = context_on(backend, 2);
    for (int f = 0; f < FORMAT_COUNT; f++) {
        const float top = (float)format_max(ALL_FORMATS[f]) + 1;
        const Range ranges[] = {{0, top, (int)top},
                                {0, top - 1, 1},
                                {0, top, rng_int(&rng, 2, 300)},
                                {-3.3F, top * 0.77F, rng_int(&rng, 300, 5000)},
                                {top / 3, top + 9.5F, 70001}};
        for (size_t r = 0; r < COUNT_OF(ranges); r++) {
            const imgpipe_shape shape = {rng_int(&rng, 1, 150), rng_int(&rng, 1, 40),
                                         ALL_FORMATS[f]};
            const imgpipe_view pixels = view_noise(shape, &rng);
            assert_anywhere(context, backend, &pixels, ranges[r], &rng);
        }
    }
}

TEST(puts_every_level_in_opencvs_bin, .backends = ALL_BACKENDS)
{
    Rng rng = {2};
    imgpipe_context *context = context_on(backend, 1);
    const imgpipe_view levels = view_blank((imgpipe_shape){256, 256, IMGPIPE_GRAY16});
    for (int i = 0; i < 65536; i++)
        ((uint16_t *)levels.data)[i] = (uint16_t)i;
    const imgpipe_view bytes =
        view_packed(levels.data, (imgpipe_shape){512, 1, IMGPIPE_GRAY8}, IMGPIPE_HOST);
    static const Range ranges[] = {{0, 255, 51}, {1, 50, 49},      {0.1F, 0.9F, 3}, {-7, 91, 14},
                                   {7, 7.5F, 9}, {0, 65535, 1285}, {3, 60003, 600}, {-9, -1, 2}};
    for (size_t r = 0; r < COUNT_OF(ranges); r++) {
        assert_anywhere(context, backend, &levels, ranges[r], &rng);
        assert_anywhere(context, backend, &bytes, ranges[r], &rng);
    }
}

/* Each row has the floats around one edge, or the odd ones. */
static imgpipe_view floats_at_edges(Range range, Rng *rng)
{
    static const float odd[] = {NAN,     -NAN,     INFINITY,     -INFINITY,    -0.0F,
                                FLT_MAX, -FLT_MAX, FLT_TRUE_MIN, -FLT_TRUE_MIN};
    const int edges = imin(range.bins, 400);
    const imgpipe_view view = view_blank((imgpipe_shape){COUNT_OF(odd), edges + 2, IMGPIPE_FLOAT});
    for (int y = 0; y <= edges; y++) {
        const int edge = y == edges ? range.bins : y < 200 ? y : rng_int(rng, 0, range.bins);
        float *row = (float *)view_row(&view, y);
        row[4] = (float)(range.low + ((double)range.high - range.low) * edge / range.bins);
        for (int x = 1; x <= 4; x++) {
            row[4 - x] = nextafterf(row[5 - x], -INFINITY);
            row[4 + x] = nextafterf(row[3 + x], INFINITY);
        }
    }
    memcpy(view_row(&view, edges + 1), odd, sizeof(odd));
    return view;
}

TEST(agrees_on_floats_at_edges_and_on_nan, .backends = ALL_BACKENDS)
{
    Rng rng = {3};
    imgpipe_context *context = context_on(backend, 1);
    static const Range ranges[] = {
        {0, 1, 10},         {0, 1, 1},         {-1, 1, 7},           {0.1F, 0.7F, 6},
        {-5e8F, -3, 1024},  {1, 2, 1025},      {1e7F, 1.0001e7F, 3}, {-FLT_MAX, FLT_MAX, 100},
        {0, 1e-42F, 5},     {-3, 1e6F, 12288}, {-3, 1e6F, 12289},    {1, 1 + FLT_EPSILON, 99},
        {-1, 1000, 1 << 18}};
    for (size_t r = 0; r < COUNT_OF(ranges) + 30; r++) {
        const float low = (float)rng_real(&rng, -100, 100);
        const Range random = {low, low + (float)exp(rng_real(&rng, -8, 8)), rng_int(&rng, 1, 500)};
        const Range range = r < COUNT_OF(ranges) ? ranges[r] : random;
        const imgpipe_view floats = floats_at_edges(range, &rng);
        assert_anywhere(context, backend, &floats, range, &rng);
    }
}

/* A few levels among many bins: a GPU then counts in shared and in global memory at once. */
TEST(counts_flat_and_dull_images_into_many_bins, .backends = FAST_BACKENDS)
{
    Rng rng = {6};
    imgpipe_context *context = context_on(backend, 1);
    const imgpipe_shape shape = {211, 97, IMGPIPE_GRAYA16};
    const imgpipe_view images[] = {view_blank(shape), view_dull(shape, &rng),
                                   view_scene(shape, &rng)};
    for (size_t i = 0; i < COUNT_OF(images); i++)
        assert_anywhere(context, backend, &images[i], (Range){0, 65536, 65536}, &rng);
}

/* More views than one launch takes, and enough pixels for every thread. */
TEST(adds_up_views_of_mixed_sizes_and_places, .backends = FAST_BACKENDS)
{
    enum { COUNT = 100 };
    static const imgpipe_format formats[] = {IMGPIPE_RGB8, IMGPIPE_GRAY16, IMGPIPE_FLOAT};
    Rng rng = {4};
    imgpipe_context *context = context_on(backend, 3);
    for (size_t f = 0; f < COUNT_OF(formats); f++) {
        imgpipe_view pixels[COUNT], views[COUNT];
        for (int i = 0; i < COUNT; i++) {
            const int width = i % 50 == 7 ? 701 : rng_int(&rng, 1, 30), height = width / 2 + 1;
            pixels[i] = formats[f] == IMGPIPE_FLOAT
                            ? float_noise(width, height, &rng)
                            : view_noise((imgpipe_shape){width, height, formats[f]}, &rng);
            views[i] = canvas_new(&pixels[i], any_placement(backend, formats[f], &rng)).view;
        }
        const float high = formats[f] == IMGPIPE_GRAY16 ? 60000 : 250;
        assert_like_opencv(context, pixels, views, COUNT, (Range){2, high, 37});
    }
}

TEST(takes_smaller_slices_when_the_gpu_is_short_of_memory, .needs = NEED_GPU)
{
    Rng rng = {5};
    imgpipe_view views[6];
    for (size_t i = 0; i < COUNT_OF(views); i++)
        views[i] = float_noise(200, 60, &rng);
    CudaSpy *spy = cuda_spy();
    spy->allocation_limit = 1 << 17;
    assert_like_opencv(context_on(BACKEND_CUDA, 1), views, views, COUNT_OF(views),
                       (Range){0, 256, 10});
    ck_assert_uint_gt(spy->refused_allocations, 0);
}

/* A sanitizer would take minutes, so there the count stops short. */
static void assert_counts_past_32_bits(Backend backend, int side)
{
    const imgpipe_view black = view_blank((imgpipe_shape){side, side, IMGPIPE_GRAY8});
    view_set(&black, 5, 5, 0, 200);
    const Canvas canvas = canvas_new(
        &black, (Placement){.memory = backend == BACKEND_CUDA ? IMGPIPE_CUDA : IMGPIPE_HOST});
    const size_t pixels = shape_pixels(black.shape),
                 count = test_is_light() ? 2 : UINT32_MAX / pixels + 2;
    imgpipe_view *views = test_alloc(count * sizeof(*views));
    for (size_t i = 0; i < count; i++)
        views[i] = canvas.view;
    uint64_t counts[2];
    ASSERT_OK(imgpipe_histogram(context_on(backend, 1), views, count, 0, 256, 2, counts, NULL));
    ck_assert_uint_eq(counts[0], (uint64_t)count * (pixels - 1));
    ck_assert_uint_eq(counts[1], count);
}

TEST(counts_past_32_bits, .backends = 1 << BACKEND_PORTABLE)
{
    assert_counts_past_32_bits(backend, 512);
}

TEST(counts_past_32_bits_on_a_gpu, .needs = NEED_REAL_GPU)
{
    assert_counts_past_32_bits(BACKEND_CUDA, 4096);
}

TEST(refuses_what_it_cannot_count)
{
    imgpipe_view views[] = {view_blank((imgpipe_shape){4, 4, IMGPIPE_FLOAT}),
                            view_blank((imgpipe_shape){4, 4, IMGPIPE_GRAY8}),
                            view_blank((imgpipe_shape){4, 4, IMGPIPE_DOUBLE}),
                            view_blank((imgpipe_shape){4, 4, IMGPIPE_INT32})};
    uint64_t counts[2];
    ASSERT_OK(imgpipe_histogram(NULL, views, 1, -1, 1, 2, counts, NULL));
    ck_assert_uint_eq(counts[1], 16);

    const imgpipe_status wrong = IMGPIPE_ERROR_ARGUMENT;
    ASSERT_FAILS(imgpipe_histogram(NULL, views, 0, 0, 1, 2, counts, NULL), wrong, "one view");
    ASSERT_FAILS(imgpipe_histogram(NULL, NULL, 1, 0, 1, 2, counts, NULL), wrong, "NULL");
    ASSERT_FAILS(imgpipe_histogram(NULL, views, 1, 0, 1, 2, NULL, NULL), wrong, "NULL");
    ASSERT_FAILS(imgpipe_histogram(NULL, views, 2, 0, 1, 2, counts, NULL), wrong, "1 is GRAY8");
    ASSERT_FAILS(imgpipe_histogram(NULL, views + 2, 1, 0, 1, 2, counts, NULL), wrong, "DOUBLE");
    ASSERT_FAILS(imgpipe_histogram(NULL, views + 3, 1, 0, 1, 2, counts, NULL), wrong, "INT32");
    ASSERT_FAILS(imgpipe_histogram(NULL, views, 1, 1, 1, 2, counts, NULL), wrong, "range");
    ASSERT_FAILS(imgpipe_histogram(NULL, views, 1, NAN, 1, 2, counts, NULL), wrong, "range");
    ASSERT_FAILS(imgpipe_histogram(NULL, views, 1, 0, INFINITY, 2, counts, NULL), wrong, "range");
    ASSERT_FAILS(imgpipe_histogram(NULL, views, 1, 0, 1, 0, counts, NULL), wrong, "one bin");
    ASSERT_FAILS(imgpipe_histogram(NULL, views, 1, 0, 1, SIZE_MAX, counts, NULL),
                 IMGPIPE_ERROR_LIMIT, "2^30");
    views[0].stride += 2;
    ASSERT_FAILS(imgpipe_histogram(NULL, views, 1, 0, 1, 2, counts, NULL), wrong, "multiples of 4");
    ck_assert_uint_eq(counts[1], 16);
}
