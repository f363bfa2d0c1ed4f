/* A resample with the moves around it, results as tensors, and the region that a chain reads. */
#include <string.h>

#include "tests/harness/harness.h"

enum { BATCH = 3 };

static const struct {
    const char *chain;
    int stages, with_tensor;
} plans[] = {
    {"shorter:256,centercrop:224x224", 1, 1},
    {"randcrop:224x224,flip:h:p=0.5", 1, 1},
    {"rgb,cover:200x200,rgb,flip:v,pad:300x300:white", 1, 1},
    {"crop:300x300,fit:99x99:cubic,invert", 1, 2},
    {"centercrop:300x300,shorter:99", 2, 2},
    {"shorter:99,centercrop:90x90,pad:99x99:white", 2, 3},
    {"shorter:99,rotate:90", 2, 3},
    {"crop:9x9", 1, 1},
    {"", 1, 1},
};

TEST(moves_and_tensors_join_the_stage, .count = COUNT_OF(plans))
{
    const Plan *plan;
    const imgpipe_pipeline *pipeline = test_parse(plans[_i].chain);
    ASSERT_OK(pipeline_plan(pipeline, IMGPIPE_RGB8, PLAN_FUSED, &plan));
    ck_assert_int_eq(plan->count, plans[_i].stages);
    ASSERT_OK(pipeline_plan(pipeline, IMGPIPE_RGB8, PLAN_FUSED | PLAN_TO_TENSOR, &plan));
    ck_assert_int_eq(plan->count, plans[_i].with_tensor);
}

/* It takes any image of at least 8x8. */
static const char *draw_chain(Rng *rng)
{
    static const char *const filters[] = {"cubic",       "lanczos4",     "nearest-exact",
                                          "pil-nearest", "pil-bilinear", "pil-bicubic",
                                          "pil-lanczos", "linear"};
    static const char *const starts[] = {"randcrop",
                                         "cover",
                                         "resize",
                                         "crop:7x6:1:2,resize",
                                         "rotate:90,randcrop",
                                         "invert,flip:v,randcrop"};
    int width = rng_int(rng, 1, 90), height = rng_int(rng, 1, 70);
    const char *start = starts[rng_int(rng, 0, COUNT_OF(starts) - 1)];
    const char *chain = test_printf("%s:%dx%d:filter=%s", start, width, height,
                                    filters[rng_int(rng, 0, COUNT_OF(filters) - 1)]);
    for (int moves = rng_int(rng, 0, 5); moves > 0; moves--) {
        const int kind = rng_int(rng, 0, 6);
        const int x = rng_int(rng, 0, width - 1), y = rng_int(rng, 0, height - 1);
        if (kind < 2) {
            chain = test_printf("%s,flip:%c:p=0.7", chain, "hv"[kind]);
        } else if (kind < 4) {
            width = rng_int(rng, 1, width - x), height = rng_int(rng, 1, height - y);
            chain = test_printf("%s,crop:%dx%d:%d:%d", chain, width, height, x, y);
        } else if (kind == 4) {
            width += 2 * x, height += y;
            chain = test_printf("%s,pad:%dx%d:9/99/200", chain, width, height);
        } else if (kind == 5) {
            width = 2 * x + 1, height = 2 * y + 1;
            chain = test_printf("%s,centercrop:%dx%d", chain, width, height);
        } else {
            chain = test_printf("%s,gamma:2", chain);
        }
    }
    return chain;
}

static imgpipe_view result_of(const char *chain, const imgpipe_view *input, uint64_t seed)
{
    imgpipe_view result;
    ASSERT_OK(pipeline_run(backend_open(BACKEND_REFERENCE, 1),
                           &(Run){test_parse(chain), input, .count = 1, .seeds = &seed,
                                  .place = place_blank, .user = &result}));
    return result;
}

static imgpipe_view draw_input(Rng *rng, imgpipe_format format)
{
    const int kind = rng_int(rng, 0, 7), width = rng_int(rng, 8, kind == 0 ? 2500 : 120);
    const int height = rng_int(rng, 8, kind == 0 ? 12 : kind == 1 ? 300 : 80);
    return view_noise((imgpipe_shape){width, height, format}, rng);
}

/* A copy that has other pixels wherever the chain is said not to read. */
static imgpipe_view poisoned(const char *chain, const imgpipe_view *input, uint64_t seed, Rng *rng)
{
    Region region;
    ASSERT_OK(pipeline_input_region(test_parse(chain), input->shape, seed, &region));
    const imgpipe_view copy = view_noise(input->shape, rng);
    for (int y = region.y.first; y < region.y.end; y++)
        memcpy(view_pixel(&copy, region.x.first, y), view_pixel(input, region.x.first, y),
               (size_t)(region.x.end - region.x.first) * format_pixel_size(input->shape.format));
    return copy;
}

static Canvas canvas_on(Backend backend, const imgpipe_view *pixels)
{
    return canvas_new(pixels, (Placement){backend == BACKEND_CUDA ? IMGPIPE_CUDA : IMGPIPE_HOST,
                                          .before = 4, .after = 4});
}

/* The bytes of an element, as a gray row. */
static imgpipe_view element_of(const Tensor *tensor, const imgpipe_view *pixels)
{
    const size_t size = tensor_number_size(tensor), count = shape_pixels(pixels->shape);
    const imgpipe_view element =
        view_blank((imgpipe_shape){(int)(3 * count * size), 1, IMGPIPE_GRAY8});
    for (size_t i = 0; i < 3 * count; i++) {
        const int rgb = (int)(tensor->is_planar ? i / count : i % 3);
        const int pixel = (int)(tensor->is_planar ? i % count : i / 3);
        const int level = view_get(pixels, pixel, 0, channel_of(pixels->shape.format, rgb));
        tensor_set(element.data, i, size, tensor_bits(tensor, rgb, level));
    }
    return element;
}

static void run_batch(Executor *executor, Backend backend, Rng *rng, const char *chain,
                      const Tensor *tensor)
{
    static const imgpipe_format plain[] = {IMGPIPE_RGB8, IMGPIPE_BGR8, IMGPIPE_GRAY8};
    const imgpipe_format format = tensor ? plain[rng_int(rng, 0, COUNT_OF(plain) - 1)]
                                         : ALL_FORMATS[rng_int(rng, 0, FORMAT_COUNT - 1)];
    imgpipe_view source, inputs[BATCH], expected[BATCH], outputs[BATCH];
    Canvas canvases[BATCH];
    uint64_t seeds[BATCH];
    for (int i = 0; i < BATCH; i++) {
        if (!i || rng_int(rng, 0, 2))
            source = draw_input(rng, format);
        seeds[i] = rng_next(rng);
        const imgpipe_view result = result_of(chain, &source, seeds[i]);
        inputs[i] = poisoned(chain, &source, seeds[i], rng);
        expected[i] = tensor ? element_of(tensor, &result) : result;
        const imgpipe_view junk = view_noise(expected[i].shape, rng);
        canvases[i] = canvas_on(backend, &junk);
        outputs[i] = canvases[i].view;
        outputs[i].shape = result.shape;
    }
    ASSERT_OK(pipeline_run(executor, &(Run){test_parse(chain), inputs, outputs, BATCH, .fuse = true,
                                            .seeds = seeds, .tensor = tensor}));
    for (int i = 0; i < BATCH; i++)
        assert_canvas(&expected[i], &canvases[i],
                      test_printf("%s on %dx%d %s", chain, inputs[i].shape.width,
                                  inputs[i].shape.height, format_name(format)));
}

TEST(windows_match_the_reference_and_read_only_their_region, .count = 2, .backends = ALL_BACKENDS)
{
    Rng rng = {(uint64_t)_i};
    Executor *executor = backend_open(backend, 2);
    for (int i = 0; i < (test_is_light() ? 24 : 200); i++) {
        const size_t mark = test_mark();
        const Tensor tensor = {
            (TensorType)(i % 4), i / 4 % 2, {0.485F, 0.456F, 0.406F}, {0.229F, 0.224F, 0.225F}};
        run_batch(executor, backend, &rng, i ? draw_chain(&rng) : "", _i ? &tensor : NULL);
        test_release(mark);
    }
}

TEST(threads_and_bands_share_a_large_image, .backends = FAST_BACKENDS)
{
    const char *chain = "resize:1500x50:pil-lanczos,flip:h,flip:v,centercrop:1400x55";
    const imgpipe_shape shape = {3000, test_is_light() ? 40 : 200, IMGPIPE_RGB8};
    const imgpipe_view input = view_noise(shape, &(Rng){1}), expected = result_of(chain, &input, 0);
    const imgpipe_view actual = view_after(backend_open(backend, 3), chain, &input);
    assert_same_pixels(&expected, &actual, chain);
}

static const struct {
    const char *chain;
    Region region;
} regions[] = {
    {"shorter:256,centercrop:224x224", {{84, 414}, {23, 352}}},
    {"invert,rotate:90,crop:10x20:5:6,blur:3", {{6, 26}, {360, 370}}},
    {"crop:10x20:5:6,resize:99x99,otsu", {{5, 15}, {6, 26}}},
    {"equalize,crop:9x9", {{0, 500}, {0, 375}}},
    {"blur:3,crop:9x9", {{0, 500}, {0, 375}}},
    {"trim,centercrop:9x9", {{0, 500}, {0, 375}}},
    {"absdiff:(flip:h),crop:9x9:0:0", {{0, 500}, {0, 375}}},
};

TEST(the_region_is_tight_where_it_can_be_told, .count = COUNT_OF(regions))
{
    Region got;
    ASSERT_OK(pipeline_input_region(test_parse(regions[_i].chain),
                                    (imgpipe_shape){500, 375, IMGPIPE_RGB8}, 0, &got));
    ck_assert_msg(!memcmp(&got, &regions[_i].region, sizeof(got)), "x %d to %d, y %d to %d",
                  got.x.first, got.x.end, got.y.first, got.y.end);
}

/* These are PyTorch's bits for (200 / 255 - 0.485) / std. */
static const struct {
    float std;
    uint32_t bits[TENSOR_UINT8 + 1];
} numbers[] = {
    {0.229F, {0x3fa74d4f, 0x3d3a, 0x3fa7, 200}}, {-0.7F, {0xbedaed37, 0xb6d7, 0xbedb, 200}},
    {1e4F, {0x37fb1522, 0x1f6, 0x37fb, 200}},    {1e9F, {0x2fa48ca9, 0x0, 0x2fa5, 200}},
    {1e-6F, {0x48922637, 0x7c00, 0x4892, 200}},
};

TEST(numbers_round_to_the_nearest, .count = COUNT_OF(numbers))
{
    for (TensorType type = 0; type <= TENSOR_UINT8; type++)
        ck_assert_uint_eq(
            tensor_bits(&(Tensor){type, .mean = {0.485F}, .std = {numbers[_i].std}}, 0, 200),
            numbers[_i].bits[type]);
}

TEST(a_range_is_two_numbers_in_order)
{
    static const char *const wrong[] = {"0.5", "0.5/", "1/0.5", "0.1/0.2/0.3"};
    imgpipe_pipeline *pipeline;
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        ASSERT_FAILS(imgpipe_parse(NULL, test_printf("randcrop:9x9:%s", wrong[i]), &pipeline),
                     IMGPIPE_ERROR_CHAIN, "scale must be LEAST/MOST");
    ck_assert_str_eq(pipeline_text(test_parse("randcrop:9x9:.5/1:1/2"), 0),
                     "randcrop:9x9:0.5/1:1/2:pil-bilinear");
}

TEST(a_tensor_takes_no_alpha, .backends = ALL_BACKENDS)
{
    const imgpipe_view input = view_blank((imgpipe_shape){2, 2, IMGPIPE_RGBA8});
    const Canvas element = canvas_on(backend, &input);
    ASSERT_FAILS(
        pipeline_run(backend_open(backend, 1), &(Run){test_parse(""), &input, &element.view, 1,
                                                      .tensor = &(Tensor){.type = TENSOR_UINT8}}),
        IMGPIPE_ERROR_CHAIN, "the chain makes RGBA8");
}
