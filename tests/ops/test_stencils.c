/* The seams of the CPU's stencils: between strips, bands, threads and kinds of arithmetic. */
#include "tests/harness/harness.h"

enum { CPU_BACKENDS = FAST_BACKENDS & ~(1 << BACKEND_CUDA) };

static const char *const FUSED[] = {
    "open:3",
    "close:4:cross",
    "gradient:3",
    "tophat:2",
    "blackhat:3,invert,sobel",
    "box:2,box:4",
    "gray,median:3,sauvola:5,open",
    "gray,blur:5,otsu,open:3",
    "gamma:2,sharpen,depth:8,gradient,tophat",
    "flip:h,tophat,flip:v",
    "flip:h,gradient,normalize",
    "erode,blur:3,erode,blur:3,erode,blur:3,erode,blur:3,erode,blur:3",
};

/* Unfused, each stage does the whole image. These images need several strips for each thread. */
TEST(strips_leave_no_seams, .count = COUNT_OF(FUSED))
{
    static const imgpipe_shape shapes[] = {
        {701, 1607, IMGPIPE_GRAY8}, {523, 1013, IMGPIPE_RGB8}, {131, 2011, IMGPIPE_RGBA16}};
    Rng rng = {(uint64_t)_i};
    const imgpipe_pipeline *pipeline = test_parse(FUSED[_i]);
    Executor *executors[] = {backend_open(BACKEND_PORTABLE, 1), backend_open(BACKEND_PORTABLE, 3)};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const size_t mark = test_mark();
        const imgpipe_view source = view_noise(shapes[i], &rng);
        imgpipe_shape shape;
        ASSERT_OK(imgpipe_output_shape(pipeline, source.shape, &shape));
        const imgpipe_view expected = view_blank(shape), blank = view_blank(shape);
        ASSERT_OK(pipeline_run(executors[0], &(Run){pipeline, &source, &expected, .count = 1}));
        for (int in_place = 0; in_place <= shape_equal(shape, source.shape); in_place++) {
            const Placement placement = {.between = 6, .bottom_up = i == 1};
            const Canvas canvas = canvas_new(in_place ? &source : &blank, placement);
            const Run run = {pipeline, in_place ? &canvas.view : &source, &canvas.view, .count = 1,
                             .fuse = true};
            ASSERT_OK(pipeline_run(executors[(_i + i + in_place) % 2], &run));
            assert_canvas(&expected, &canvas, FUSED[_i]);
        }
        test_release(mark);
    }
}

static void assert_like_reference(Executor *executor, const char *chain, const imgpipe_view *input)
{
    const size_t mark = test_mark();
    const imgpipe_view expected = view_after(backend_open(BACKEND_REFERENCE, 1), chain, input);
    const imgpipe_view actual = view_after(executor, chain, input);
    assert_same_pixels(&expected, &actual, chain);
    test_release(mark);
}

TEST(bands_leave_no_seams, .backends = CPU_BACKENDS)
{
    static const char *const ops[] = {"blur:5",
                                      "blur:17",
                                      "box:4",
                                      "box:17",
                                      "median:3",
                                      "median:13",
                                      "erode:8",
                                      "dilate:5:ellipse",
                                      "sobel",
                                      "sauvola:9",
                                      "conv:1/2/3/4:10",
                                      "conv:100/200/300/400:1000",
                                      "adaptive:11:0:gauss"};
    Rng rng = {1};
    const imgpipe_view inputs[] = {view_noise((imgpipe_shape){8195, 2, IMGPIPE_GRAY8}, &rng),
                                   view_noise((imgpipe_shape){1409, 2, IMGPIPE_RGB16}, &rng)};
    Executor *executor = backend_open(backend, 1);
    for (size_t i = 0; i < 2 * COUNT_OF(ops); i++)
        assert_like_reference(executor, ops[i / 2], &inputs[i % 2]);
}

/* Sums that fit 16 bits are divided by multiplying. This goes to that limit, and just beyond. */
TEST(light_kernels_round_exactly, .backends = CPU_BACKENDS)
{
    const imgpipe_view ramp = view_blank((imgpipe_shape){256, 1, IMGPIPE_GRAY8});
    for (int x = 0; x < 256; x++)
        view_set(&ramp, x, 0, 0, x);
    Executor *executor = backend_open(backend, 1);
    for (int divisor = 1; divisor <= 130; divisor++) {
        const int taps[] = {1, -1, 127, 128, -128, 129}, offsets[] = {0, 255, 1, 0, 1, 0};
        for (size_t i = 0; i < COUNT_OF(taps); i++)
            assert_like_reference(
                executor, test_printf("conv:%d:%d:%d", taps[i], divisor, offsets[i]), &ramp);
    }
}
