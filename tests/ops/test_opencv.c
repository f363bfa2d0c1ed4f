/* Ops on levels and channels, on every backend, against OpenCV. test_spatial.c has the rest. */
#include <string.h>

#include "src/ops/pipeline.h"
#include "tests/ops/like_opencv.h"
#include "tests/oracle/oracle.h"

/* A gain that is a multiple of 1/256 gives one answer, with or without a fused multiply-add. */
static const char *const OPS[] = {
    "gray",
    "gray:0.2126:0.7152:0.0722",
    "gray:0.5:0.25:0.25",
    "gray:2:-1.5:0.75",
    "gray:8:-8:8",
    "bc:1:0",
    "bc:1.25:10",
    "bc:0.5:0",
    "bc:-2:300",
    "brightness:-20",
    "brightness:20",
    "brightness:255",
    "brightness:0.5",
    "contrast:1.5",
    "contrast:0",
    "thresh:127:binary",
    "thresh:0:binary",
    "thresh:255:binary",
    "thresh:100.7:inv",
    "thresh:200:trunc",
    "thresh:60:tozero",
    "thresh:180:tozero-inv",
    "inrange:60:200",
    "inrange:0:255",
    "inrange:150/0/20:255/190/230",
    "inrange:20.5:201.5",
    "invert",
    "gamma:2.2",
    "gamma:0.45",
    "otsu:binary",
    "otsu:inv",
    "triangle:binary",
    "triangle:inv",
    "equalize",
    "to:hsv",
    "from:hsv",
    "to:lab",
    "from:lab",
    "to:ycrcb",
    "from:ycrcb",
    "adjust:1.3:0.6:1.7:0.2:shcb",
    "adjust:0.7:2.5:0:-0.5:cbhs",
    "adjust:1.1:1:0.4:none:bcsh",
    "add:(flip:h)",
    "subtract:(flip:h)",
    "min:(flip:h)",
    "max:(flip:h)",
    "multiply:(flip:h)",
    "divide:(flip:h)",
    "overlay:(flip:h):se:1:0",
    "overlay:(rotate:90):n:0.7:2",
    "overlay:(rotate:90):centre:0.3:9",
};

/* Here OpenCV's answer depends on the processor, and imgpipe gives that of its AVX2 code. */
static const char *const FUSED_OPS[] = {"bc:-0.49:30", "bc:1.1:-7.3",        "contrast:0.7",
                                        "normalize",   "blend:(flip:h):0.5", "blend:(flip:h):0.3"};

static const char *const HISTOGRAM_OPS[] = {"otsu:binary", "triangle:binary", "equalize"};

static const char *const LAYOUT_OPS[] = {
    "matrix:0.393/0.769/0.189/0.349/0.686/0.168/0.272/0.534/0.131",
    "matrix:0/0/1/10/-1/0.5/0/200/0.25/0.25/0.5/-7.5",
    "matrix:31.99/-31.99/1/0/0/1/0/8191/-20/0/21/-300",
    "matrix:1.1/0/0/-7.3/0/0.5/0/0/0/0/-1/255",
    "rgb",
    "channel:r",
    "channel:g",
    "channel:b",
    "channel:a",
    "flatten:white",
    "flatten:black",
    "flatten:10/200/77.5",
    "depth:8",
    "depth:16",
};

/* Each channel takes every level of the depth, in an order of its own. */
static imgpipe_view every_level(imgpipe_format format)
{
    const imgpipe_view view =
        view_blank((imgpipe_shape){256, format_max(format) / 256 + 1, format});
    for (int i = 0; i <= format_max(format); i++)
        for (int c = 0; c < format_channels(format); c++)
            view_set(&view, i % 256, i / 256, c, (i * (1 + 74 * c) + 91 * c) & format_max(format));
    return view;
}

/* In a light run on a GPU, the ops take the formats in turn. */
static void assert_in_every_format(Backend backend, const char *op, int turn)
{
    Executor *executor = backend_open(backend, 1);
    Rng rng = {1};
    const int step = test_is_light() && backend == BACKEND_CUDA ? 5 : 1;
    for (int f = turn % step; f < FORMAT_COUNT; f += step) {
        const imgpipe_shape shape = {67, test_is_light() ? 5 : 41, ALL_FORMATS[f]};
        const imgpipe_view noise = view_noise(shape, &rng), dull = view_dull(shape, &rng);
        assert_like_opencv(executor, op, &noise);
        assert_like_opencv(executor, op, &dull);
        if (!test_is_light() && !format_is_bgr(shape.format)) {
            const imgpipe_view levels = every_level(shape.format);
            assert_like_opencv(executor, op, &levels);
        }
    }
}

TEST(ops_match_in_every_format, .count = COUNT_OF(OPS), .backends = ALL_BACKENDS)
{
    assert_in_every_format(backend, OPS[_i], _i);
}

TEST(ops_match_its_fused_multiply_add, .count = COUNT_OF(FUSED_OPS), .backends = ALL_BACKENDS,
     .needs = NEED_AVX2)
{
    assert_in_every_format(backend, FUSED_OPS[_i], _i);
}

TEST(layout, .count = COUNT_OF(LAYOUT_OPS), .backends = ALL_BACKENDS)
{
    assert_in_every_format(backend, LAYOUT_OPS[_i], _i);
}

/* The oracle knows no draws, so it gets what such an op has resolved to. */
static const char *example_of(const OpType *type, const imgpipe_view *input)
{
    if (!(type->traits & OP_DRAWS))
        return type->example;
    Trace *trace = test_alloc(sizeof(*trace));
    test_defer(free_buffer, &trace->resolved);
    imgpipe_view result;
    ASSERT_OK(pipeline_run(backend_open(BACKEND_REFERENCE, 1),
                           &(Run){test_parse(type->example), input, .count = 1, .traces = trace,
                                  .place = place_blank, .user = &result}));
    return buffer_text(&trace->resolved);
}

/* This fails for an op that the oracle does not know. */
TEST(every_example_matches, .backends = ALL_BACKENDS, .needs = NEED_AVX2)
{
    Executor *executor = backend_open(backend, 2);
    const imgpipe_view scene = view_scene((imgpipe_shape){131, 101, IMGPIPE_RGB8}, &(Rng){1});
    const OpType *type = NULL;
    for (size_t i = 0; (type = op_type_at(i)); i++) {
        if (!strcmp(type->name, "deskew")) /* test_scans.c holds it to the rotation that it finds */
            continue;
        const bool is_warp = !strcmp(type->name, "affine") || !strcmp(type->name, "perspective");
        if (is_warp && !oracle_has_our_warps())
            continue;
        char *chain = test_printf("%s", pipeline_text(test_parse(example_of(type, &scene)), 0));
        while (chain)
            assert_like_opencv(executor, strsep(&chain, ","), &scene);
    }
}

/* Each level beside each other one. */
TEST(all_pairs_of_levels_match, .backends = ALL_BACKENDS, .needs = NEED_AVX2)
{
    static const char *const ops[] = {"multiply:(rotate:90)", "divide:(rotate:90)",
                                      "blend:(rotate:90):0.1"};
    const imgpipe_view ramp = view_blank((imgpipe_shape){256, 256, IMGPIPE_GRAY8});
    for (int i = 0; i < 256 * 256; i++)
        view_set(&ramp, i % 256, i / 256, 0, i % 256);
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        assert_like_opencv(backend_open(backend, 1), ops[i], &ramp);
}

static const char *const COLOUR_OPS[] = {"gray",     "equalize",   "to:hsv",
                                         "from:hsv", "to:lab",     "from:lab",
                                         "to:ycrcb", "from:ycrcb", "adjust:1:1:1:0.3:bcsh"};

/* The first two take all 2^24 colours. The others, and a light run, take a sample of them. */
TEST(all_colours_match, .count = COUNT_OF(COLOUR_OPS), .backends = ALL_BACKENDS)
{
    const int side = test_is_light() ? 256 : _i < 2 ? 4096 : 1024;
    const imgpipe_view colours = view_blank((imgpipe_shape){side, side, IMGPIPE_RGB8});
    uint8_t *sample = colours.data;
    for (uint32_t i = 0; i < shape_pixels(colours.shape); i++)
        for (int c = 0; c < 3; c++)
            *sample++ = (uint8_t)(i * 0x9e3779U >> 8 * c); /* an odd factor permutes them */
    assert_like_opencv(backend_open(backend, 1), COLOUR_OPS[_i], &colours);
}

/* A row with counts[i] pixels of levels[i]. */
static imgpipe_view of_histogram(imgpipe_format format, const int levels[3], const int counts[3])
{
    const imgpipe_view view =
        view_blank((imgpipe_shape){counts[0] + counts[1] + counts[2], 1, format});
    for (int i = 0, x = 0; i < 3; i++)
        for (int n = 0; n < counts[i]; n++, x++)
            for (int c = 0; c < format_channels(format); c++)
                view_set(&view, x, 0, c, levels[i]);
    return view;
}

static void assert_histogram_ops(Executor *executor, const imgpipe_view *input)
{
    for (size_t i = 0; i < COUNT_OF(HISTOGRAM_OPS); i++)
        assert_like_opencv(executor, HISTOGRAM_OPS[i], input);
}

TEST(constant_images_match, .backends = ALL_BACKENDS)
{
    static const imgpipe_format formats[] = {IMGPIPE_GRAY8, IMGPIPE_RGB8, IMGPIPE_GRAY16};
    Executor *executor = backend_open(backend, 1);
    for (size_t f = 0; f < COUNT_OF(formats); f++) {
        const int max = format_max(formats[f]), levels[] = {0, 1, 2, max / 2, max - 1, max};
        /* A GPU is slow at Otsu's 65536 steps. */
        for (size_t i = max > 255 && test_is_light() ? COUNT_OF(levels) - 1 : 0;
             i < COUNT_OF(levels); i++) {
            const imgpipe_view flat =
                of_histogram(formats[f], (int[3]){levels[i]}, (int[3]){i % 2 ? 1 : 70});
            assert_histogram_ops(executor, &flat);
            assert_like_opencv(executor, "normalize", &flat);
        }
    }
}

/* Two thresholds tie in exact arithmetic, so only OpenCV's order of rounding picks the right one.
 */
TEST(symmetric_histograms_match, .backends = ALL_BACKENDS)
{
    Executor *executor = backend_open(backend, 1);
    Rng rng = {2};
    for (int i = 0; i < (test_is_light() ? 20 : 500); i++) {
        const imgpipe_format format = i % 10 ? IMGPIPE_GRAY8 : IMGPIPE_GRAY16;
        const int max = format_max(format), gap = rng_int(&rng, 1, max / 2);
        const int middle = rng_int(&rng, gap, max - gap), outer = rng_int(&rng, 1, 200);
        const imgpipe_view view = of_histogram(format, (int[]){middle - gap, middle, middle + gap},
                                               (int[]){outer, rng_int(&rng, 1, 200), outer});
        assert_histogram_ops(executor, &view);
    }
}

/* Peaks that tie, and levels at and beside the ends, which triangle widens and mirrors. */
TEST(sparse_histograms_match, .backends = ALL_BACKENDS)
{
    static const int choices[] = {0, 1, 2, 3, 100, 127, 128, 252, 253, 254, 255};
    Executor *executor = backend_open(backend, 1);
    Rng rng = {3};
    for (int i = 0; i < (test_is_light() ? 20 : 500); i++) {
        int levels[3], counts[3];
        for (int k = 0; k < 3; k++) {
            levels[k] = choices[rng_int(&rng, 0, COUNT_OF(choices) - 1)];
            counts[k] = 1 << 3 * rng_int(&rng, 0, 3);
        }
        const imgpipe_view view = of_histogram(IMGPIPE_GRAY8, levels, counts);
        assert_histogram_ops(executor, &view);
    }
}

/* Otsu passes over a class of less than 2^-23 of the pixels, and equalize's floats lose counts. */
TEST(one_pixel_in_millions_matches, .backends = FAST_BACKENDS)
{
    const int side = test_is_light() ? 256 : 4099;
    const imgpipe_view view = view_blank((imgpipe_shape){side, side, IMGPIPE_GRAY8});
    memset(view.data, 200, shape_size(view.shape));
    view_set(&view, 5, 7, 0, 10);
    assert_histogram_ops(backend_open(backend, 2), &view);
}

TEST(a_photograph_matches, .backends = FAST_BACKENDS, .needs = NEED_SHARED)
{
    imgpipe_view photo = *test_read(shared_path("data/photos/coffee.png"));
    if (test_is_light())
        photo.shape.height = 16;
    Executor *executor = backend_open(backend, 2);
    for (size_t i = 0; i < COUNT_OF(OPS); i++)
        assert_like_opencv(executor, OPS[i], &photo);
}
