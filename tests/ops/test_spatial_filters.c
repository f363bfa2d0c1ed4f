/* The ops that look at a window of pixels, on every backend, against OpenCV itself. */
#include "tests/ops/trials.h"

FAMILY(blur, OP("blur:1:0"), OP("blur:3:0"), OP("blur:5:0"), OP("blur:7:0"), OP("blur:9:0"),
       OP("blur:11:0"), OP("blur:3:0.1"), OP("blur:5:0.4"), OP("blur:3:30"), OP("blur:0:1"),
       OP("blur:0:2.7"), OP("blur:31:0"), OP("blur:0:30", SLOW), OP("blur:255:0", SLOW))

FAMILY(box, OP("box:1"), OP("box:2"), OP("box:3"), OP("box:4"), OP("box:5"), OP("box:6"),
       OP("box:9"), OP("box:15"), OP("box:16"), OP("box:17"), OP("box:26", SLOW),
       OP("box:163", .narrow_only = true), OP("box:255", SLOW))

FAMILY(median, OP("median:1"), OP("median:3"), OP("median:5"), OP("median:7", .narrow_only = true),
       OP("median:9", SLOW), OP("median:17", .narrow_only = true), OP("median:27", SLOWER),
       OP("median:255", SLOWEST))

FAMILY(sharpen, OP("sharpen:1:1"), OP("sharpen:0.5:0.6"), OP("sharpen:1.5:3"), OP("sharpen:0:1"),
       OP("sharpen:0.7:1.3", SLOW), OP("sharpen:100:0.01", SLOW), OP("sharpen:2:30", SLOW))

FAMILY(bilateral, OP("bilateral:1:30:1"), OP("bilateral:5:50:50"), OP("bilateral:9:75:2", SLOW),
       OP("bilateral:0:12.5:1.7", SLOW), OP("bilateral:4:0.01:0.01", SLOW),
       OP("bilateral:3:10000:10000"), OP("bilateral:31:150:9", .most_samples = 900))

static const char *draw_conv(Rng *rng, int side, int least, int most)
{
    const char *weights = "";
    int sum = 0;
    for (int i = 0; i < side * side; i++) {
        const int weight = rng_int(rng, least, most);
        weights = test_printf("%s%s%d", weights, i ? "/" : "", weight);
        sum += weight;
    }
    return test_printf("conv:%s:%d:%d", weights, imax(sum, 1), rng_int(rng, -20, 20));
}

static const char *draw_small_conv(Rng *rng, imgpipe_shape shape)
{
    (void)shape;
    return draw_conv(rng, rng_int(rng, 1, 7), -3, 5);
}

static const char *draw_heavy_conv(Rng *rng, imgpipe_shape shape)
{
    (void)shape;
    return draw_conv(rng, 3, -1000, 3640);
}

static const char *draw_large_conv(Rng *rng, imgpipe_shape shape)
{
    return draw_conv(rng, shape_size(shape) < 100 ? 31 : rng_int(rng, 8, 13), -3, 5);
}

FAMILY(conv, OP("conv:0/-1/0/-1/5/-1/0/-1/0:1:0"), OP("conv:-2/-1/0/-1/0/1/0/1/2:1:128"),
       OP("conv:1/2/1/2/4/2/1/2/1:16:0"), OP("conv:1/1/1/1/1/1/1/1/1:9:0"), OP("conv:1/2/0/3:6:-3"),
       OP("conv:32767:32767:0"), OP("conv:-32767:1:1024", SLOW),
       OP("conv:1/4/6/4/1/4/16/24/16/4/6/24/-476/24/6/4/16/24/16/4/1/4/6/4/1:255:255"),
       DRAWN(draw_small_conv), DRAWN(draw_heavy_conv), DRAWN(draw_large_conv))

FAMILY(sobel, OP("sobel"), OP("sobel"), OP("sobel"), OP("sobel"))

FAMILY(canny, OP("canny:50:150"), OP("canny:0:0"), OP("canny:10:400"), OP("canny:120.9:30.5"),
       OP("canny:0:700"), OP("canny:2040:10000"))

/* A faint line that winds over the whole image, and is an edge only by way of one bright end. */
TEST(canny_follows_a_long_line, .count = 2, .backends = ALL_BACKENDS)
{
    const int width = test_is_light() ? 150 : 1100, height = test_is_light() ? 70 : 200;
    const imgpipe_view view = view_blank((imgpipe_shape){width, height, IMGPIPE_GRAY8});
    for (int y = 4; y < height - 4; y++) {
        for (int x = 4; x < width - 4; x++) {
            const bool is_bend = (y - 4) / 8 % 2 ? x < 8 : x >= width - 8;
            const int level = y < 8 && x < 8 ? 200 : (y - 4) % 8 < 4 || is_bend ? 20 : 0;
            view_set(&view, _i ? width - 1 - x : x, _i ? height - 1 - y : y, 0, level);
        }
    }
    assert_like_opencv(backend_open(backend, 3), "canny:30:300", &view);
}

FAMILY(adaptive, OP("adaptive:3:0:mean"), OP("adaptive:5:2.5:mean"), OP("adaptive:15:-3.5:mean"),
       OP("adaptive:25:10:mean"), OP("adaptive:163:1:mean"), OP("adaptive:255:2:mean", SLOW),
       OP("adaptive:7:255:mean", SLOW), OP("adaptive:7:-255:gauss", SLOW), OP("adaptive:3:0:gauss"),
       OP("adaptive:9:2:gauss"), OP("adaptive:11:2:gauss"), OP("adaptive:25:1:gauss"),
       OP("adaptive:255:0:gauss", SLOW))

FAMILY(sauvola, OP("sauvola:3:0.05"), OP("sauvola:9:0"), OP("sauvola:25:0.2"), OP("sauvola:51:1"),
       OP("sauvola:101:0.34"), OP("sauvola:255:0.1"))

/* The sums of white are the largest that a window can have. */
TEST(white_overflows_nothing, .backends = ALL_BACKENDS)
{
    static const char *const ops[] = {"blur:5:0",  "blur:255:0",      "box:16",
                                      "box:255",   "sauvola:255:0.2", "adaptive:255:1:mean",
                                      "median:17", "resize:1x1:area", "resize:40x9:linear",
                                      "clahe:0:1"};
    Executor *executor = backend_open(backend, 1);
    for (size_t i = 0; i < 2 * COUNT_OF(ops); i++) {
        const imgpipe_view black = view_blank((imgpipe_shape){33, 5, format_make(1, i % 2)});
        const imgpipe_view white = view_after(executor, "invert", &black);
        assert_like_opencv(executor, ops[i / 2], &white);
    }
}

FAMILY(morphology, OP("erode:1:rect"), OP("erode:2:rect"), OP("erode:3:rect"), OP("dilate:3:rect"),
       OP("dilate:4:rect"), OP("erode:5:rect"), OP("dilate:9:rect"), OP("erode:10:rect"),
       OP("dilate:25:rect"), OP("erode:64:rect"), OP("dilate:255:rect"), OP("erode:3:cross"),
       OP("dilate:2:cross"), OP("dilate:8:cross"), OP("erode:41:cross"), OP("dilate:1:ellipse"),
       OP("erode:2:ellipse"), OP("dilate:5:ellipse"), OP("erode:6:ellipse"), OP("erode:9:ellipse"),
       OP("dilate:21:ellipse", .lighter = "dilate:11:cross"),
       OP("erode:40:ellipse", SLOW, .lighter = "erode:12:ellipse"),
       OP("erode:255:ellipse", SLOWEST, .lighter = "erode:255:cross"), OP("open:3:rect"),
       OP("open:4:ellipse"), OP("close:3:cross"), OP("close:12:rect"), OP("gradient:3:rect"),
       OP("gradient:2:rect"), OP("gradient:11:ellipse", .lighter = "gradient:7:ellipse"),
       OP("tophat:3:rect"), OP("tophat:4:rect"), OP("tophat:31:rect"), OP("blackhat:5:ellipse"),
       OP("blackhat:6:cross"), OP("blackhat:15:rect"))

/* A GPU has ways of its own for masks, and for a histogram of a stencil's result. */
static const char *const FUSED_CHAINS[] = {
    "gray,thresh:30,open:3",       "gray,thresh:225,close:3",
    "otsu,erode:2,invert",         "otsu:inv,dilate:3:cross",
    "gray,thresh:4,open:9",        "gray,thresh:250,close:8:ellipse,bc:0.5:9",
    "inrange:20:250,open:4:cross", "gray,thresh:9,tophat:5",
    "gray,thresh:245,blackhat:6",  "gray,thresh:240,gradient:2",
    "sauvola:9,close,open,erode",  "gray,thresh:240,dilate:5,erode:5:cross",
    "gray,blur:5,otsu,open:3",     "gray,median:3,gamma:2,equalize",
    "gray,erode:3,normalize",      "gray,sobel,triangle,close,otsu",
};

TEST(fused_on_tiles, .count = COUNT_OF(FUSED_CHAINS), .backends = 1 << BACKEND_CUDA)
{
    static const Extent extents[] = {{1, 1},    {2, 9},    {31, 2},    {37, 170},
                                     {1043, 5}, {512, 80}, {1100, 250}};
    Executor *gpu = backend_open(backend, 1), *plain = backend_open(BACKEND_REFERENCE, 1);
    Rng rng = {(uint64_t)_i};
    for (size_t i = 0; i < COUNT_OF(extents) - (test_is_light() ? 2 : 0); i++) {
        const imgpipe_shape shape = {extents[i].width, extents[i].height,
                                     (i + _i) % 2 ? IMGPIPE_GRAY8 : IMGPIPE_BGR8};
        const imgpipe_view input = i == 5 ? view_scene(shape, &rng) : view_noise(shape, &rng);
        const imgpipe_view expected = view_after(plain, FUSED_CHAINS[_i], &input);
        const imgpipe_view actual = view_after(gpu, FUSED_CHAINS[_i], &input);
        assert_same_pixels(&expected, &actual, FUSED_CHAINS[_i]);
    }
}

/* At 16 bits each tile has a table of 65536 levels. */
FAMILY(clahe, OP("clahe:2:8", .narrow_only = true), OP("clahe:40:3", .narrow_only = true),
       OP("clahe:0:4", .narrow_only = true), OP("clahe:0.01:5", .narrow_only = true),
       OP("clahe:3.3:16", .narrow_only = true), OP("clahe:1000:1"), OP("clahe:2:2"))

TEST(clahe_with_many_tiles, .backends = ALL_BACKENDS)
{
    const bool light = test_is_light();
    TrialRun run = {backend_open(backend, 3), OP(light ? "clahe:4:17" : "clahe:4:64"), {1}};
    try_on(&run, (Extent){200, 70}, IMGPIPE_GRAY8, view_scene);
    try_on(&run, (Extent){7, 3}, IMGPIPE_BGRA8, view_noise);
    run.trial.op = light ? "clahe:0:2" : "clahe:0:8";
    try_on(&run, (Extent){200, 70}, IMGPIPE_RGB16, view_scene);
    run.trial.op = "clahe:700:3";
    try_on(&run, (Extent){200, 70}, IMGPIPE_GRAY16, view_dull);
    run.trial.op = "clahe:200:2"; /* tiles on either side of CLAHE_SPARSE_AREA */
    try_on(&run, (Extent){128, 64}, IMGPIPE_GRAYA16, view_scene);
    try_on(&run, (Extent){130, 64}, IMGPIPE_BGR16, view_scene);
    run.trial.op = "clahe:2:9";
    try_on(&run, (Extent){8, 8}, IMGPIPE_GRAY16, view_noise);
}

/* Running sums take the largest tiles of a GPU, of about 2048x64 pixels. */
static const char *const TILED_OPS[] = {
    "box:3",          "box:25",       "box:255",   "adaptive:25:3:mean", "adaptive:11:2:gauss",
    "sauvola:25:0.1", "blur:5:0",     "blur:15:0", "erode:3:rect",       "dilate:25:rect",
    "median:3",       "canny:20:200", "clahe:2:8", "resize:43%:area",    "rotate:90:clear",
};

TEST(across_the_largest_tiles, .count = COUNT_OF(TILED_OPS), .backends = FAST_BACKENDS)
{
    TrialRun run = {backend_open(backend, 3), OP(TILED_OPS[_i]), {(uint64_t)_i}};
    try_on(&run, (Extent){2101, 69}, IMGPIPE_GRAY8, view_scene);
    if (test_is_light())
        return;
    try_on(&run, (Extent){4200, 141}, IMGPIPE_GRAY8, view_scene);
    try_on(&run, (Extent){2101, 69}, _i % 2 ? IMGPIPE_RGB8 : IMGPIPE_RGBA16, view_scene);
}

FAMILY(pages, OP("binarize"), OP("despeckle:8:dark"), OP("despeckle:1:light"),
       OP("despeckle:300:dark"))

FAMILY(arithmetic, OP("absdiff:(flip:h)"), OP("absdiff:(median:3)"))
