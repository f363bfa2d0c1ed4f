/* What the planner fuses, and what it says of that. */
#include "tests/harness/harness.h"

static const Plan *plan_of(const char *chain, imgpipe_format format, bool fuse)
{
    const Plan *plan;
    ASSERT_OK(pipeline_plan(test_parse(chain), format, fuse, &plan));
    return plan;
}

static const struct {
    const char *chain;
    imgpipe_format format;
    int stages, first_steps, unfused_stages;
} fusions[] = {
    {"", IMGPIPE_RGB8, 1, 0, 1},
    {"gray,thresh", IMGPIPE_RGB8, 1, 2, 2},
    {"gray,thresh", IMGPIPE_GRAY8, 1, 1, 1},
    {"gray,thresh", IMGPIPE_RGBA16, 1, 3, 2},
    {"bc:2,gamma:2,invert,thresh", IMGPIPE_BGR16, 1, 1, 4},
    {"otsu", IMGPIPE_GRAY8, 2, 0, 2},
    {"invert,gray,otsu,invert", IMGPIPE_RGB8, 2, 2, 5},
    {"gray,invert,blur:5,gamma:2,thresh", IMGPIPE_RGB8, 1, 2, 5},
    {"gray,blur:5,otsu,open:3", IMGPIPE_RGB8, 4, 1, 6},
    {"sauvola:255,invert", IMGPIPE_BGR8, 1, 1, 2},
};

TEST(fuses_point_ops, .count = COUNT_OF(fusions))
{
    const Plan *plan = plan_of(fusions[_i].chain, fusions[_i].format, true);
    ck_assert_int_eq(plan->count, fusions[_i].stages);
    ck_assert_int_eq(plan->stages[0].map.count, fusions[_i].first_steps);
    ck_assert_int_eq(plan_of(fusions[_i].chain, fusions[_i].format, false)->count,
                     fusions[_i].unfused_stages);
}

static const struct {
    const char *chain;
    CurveForm form;
} forms[] = {
    {"thresh", CURVE_BAND},           {"thresh:9:trunc", CURVE_BAND},
    {"thresh:9:tozero", CURVE_BAND},  {"inrange:3:60", CURVE_BAND},
    {"invert", CURVE_PIECE},          {"gamma:2,bc:3,thresh", CURVE_BAND},
    {"bc:1.25:10", CURVE_AFFINE},     {"gamma:2", CURVE_TABLE},
    {"bc:1.25,bc:1.25", CURVE_TABLE},
};

TEST(finds_the_cheapest_form_of_a_table, .count = COUNT_OF(forms))
{
    for (int is_16bit = 0; is_16bit < 2; is_16bit++) {
        const Plan *plan = plan_of(forms[_i].chain, format_make(1, is_16bit), true);
        ck_assert_int_eq(plan->stages[0].map.steps[0].curve.form, forms[_i].form);
    }
}

TEST(narrows_without_a_table_only_if_no_curve_is_composed)
{
    const Plan *plain = plan_of("depth:8", IMGPIPE_GRAY16, true);
    const Plan *composed = plan_of("depth:8,gamma:2", IMGPIPE_GRAY16, true);
    ck_assert_int_eq(plain->stages[0].map.steps[0].curve.form, CURVE_NARROW);
    ck_assert_int_eq(composed->stages[0].map.steps[0].curve.form, CURVE_TABLE);
}

static size_t scratch_of(const char *chain, imgpipe_shape shape, unsigned style)
{
    Forecast forecast;
    ASSERT_OK(pipeline_forecast(test_parse(chain), shape, 0, style, &forecast));
    return forecast.scratch;
}

static const struct {
    const char *chain;
    unsigned style;
    size_t images;
} scratches[] = {
    {"gray,otsu", PLAN_FUSED, 0},
    {"invert,gray", 0, 1},
    {"blur,blur,blur,blur,blur", PLAN_FUSED, 2},
    {"blur,absdiff:(blur,blur,blur),blur,absdiff:(blur)", PLAN_FUSED, 3},
    {"trim", PLAN_FUSED, 0},
    {"blur,trim", PLAN_FUSED, 1},
};

TEST(images_take_turns_in_the_scratch, .count = COUNT_OF(scratches))
{
    const imgpipe_shape shape = {256, 10, IMGPIPE_RGB8};
    ck_assert_uint_eq(scratch_of(scratches[_i].chain, shape, scratches[_i].style),
                      scratches[_i].images * shape_size(shape));
}

TEST(an_overlay_needs_no_copy_of_the_image)
{
    const imgpipe_shape shape = {256, 10, IMGPIPE_RGB8};
    const char *overlay = "overlay:@images/ops/before/badge.png";
    ck_assert_uint_eq(scratch_of(overlay, shape, PLAN_FUSED | PLAN_IN_PLACE), 0);
    ck_assert_uint_eq(scratch_of(test_printf("flip:h,%s", overlay), shape, PLAN_FUSED), 0);
    /* An image laid on itself would be read after it has been written. */
    ck_assert_uint_eq(scratch_of("overlay:():margin=1", shape, PLAN_FUSED | PLAN_IN_PLACE),
                      shape_size(shape));
}

TEST(clahe_takes_memory_in_proportion_to_the_image)
{
    for (int side = 8; side <= 2048; side *= 4) {
        const imgpipe_shape shape = {side, side, IMGPIPE_GRAY16};
        ck_assert_uint_le(scratch_of("clahe:2:64", shape, 0), 8 * shape_size(shape) + 65536);
        ck_assert_uint_le(scratch_of("clahe:2:64", shape, PLAN_ON_GPU),
                          8 * shape_size(shape) + 65536);
    }
}

static char *explain_chain(const char *chain, const char *device, imgpipe_memory memory)
{
    imgpipe_context *context;
    char *text;
    ASSERT_OK(imgpipe_context_new(&context));
    ASSERT_OK(imgpipe_set(context, "device", device));
    ASSERT_OK(imgpipe_explain(context, test_parse(chain), (imgpipe_shape){20, 10, IMGPIPE_RGB8},
                              memory, &text));
    imgpipe_context_free(context);
    test_defer(imgpipe_free, text);
    return text;
}

static char *explain(const char *device, imgpipe_memory memory)
{
    return explain_chain("gray,otsu,invert", device, memory);
}

static const char *const riders[][2] = {
    {"invert,blur:5,gamma:2,invert", "stage 1: stencil [invert,blur,gamma,invert]: load RGB8, "
                                     "table, 5x5 Gaussian, table, store RGB8\n"},
    {"otsu,erode", "stencil [otsu,erode]: load GRAY8, per-image table, 3x3 minimum, store GRAY8\n"},
    {"canny:50:150,invert", "stage 1: whole-image [canny,invert]: load RGB8, gray, edges, "
                            "hysteresis, table, store GRAY8\n"},
    {"resize:50%,thresh",
     "stage 1: resample [resize,thresh]: load RGB8, resize, table, store RGB8\n"},
    {"tophat,invert", "[tophat,invert]: load RGB8, difference, table, store RGB8\n"},
};

TEST(point_ops_ride_on_loads_and_stores, .count = COUNT_OF(riders))
{
    ASSERT_CONTAINS(explain_chain(riders[_i][0], "cpu", IMGPIPE_HOST), riders[_i][1]);
}

static const char *const gpu_fusions[][2] = {
    {"gray,blur:5,otsu,open:3",
     "  stage 1: stencil [gray,blur,otsu]: load RGB8, gray, 5x5 Gaussian, histogram, store GRAY8\n"
     "  stage 2: stencil [otsu,open]: load GRAY8, per-image table, 3x3 minimum and maximum, "
     "store GRAY8\n  no transfers"},
    {"sauvola,close:5:ellipse,invert", "5x5 maximum and minimum, table, store GRAY8\n"},
    {"gray,open", "3x3 minimum, store GRAY8\n"},
    {"otsu,erode:5,dilate:5:cross", "5x5 minimum, store GRAY8\n"},
};

TEST(a_gpu_counts_on_its_stores_and_opens_a_mask_in_one_pass, .count = COUNT_OF(gpu_fusions))
{
    ASSERT_CONTAINS(explain_chain(gpu_fusions[_i][0], "cuda", IMGPIPE_CUDA), gpu_fusions[_i][1]);
}

TEST(explains_the_size_that_comes_down)
{
    ASSERT_CONTAINS(explain_chain("resize:50%,clahe,canny:9:99", "cuda", IMGPIPE_HOST),
                    "download: 10x5 GRAY8, 50 bytes\n");
}

TEST(explains_stages_and_transfers)
{
    ck_assert_str_eq(
        explain("cuda", IMGPIPE_HOST),
        "20x10 RGB8 on cuda\n"
        "  upload: 20x10 RGB8, 600 bytes\n"
        "  stage 1: reduce [gray,otsu]: load RGB8, gray, histogram, store GRAY8\n"
        "  stage 2: map [otsu,invert]: load GRAY8, per-image table, table, store GRAY8\n"
        "  download: 20x10 GRAY8, 200 bytes\n");
    ASSERT_CONTAINS(explain("auto", IMGPIPE_CUDA), "no transfers");
    ASSERT_CONTAINS(explain("auto", IMGPIPE_HOST), "on cpu");
    ASSERT_CONTAINS(explain("reference", IMGPIPE_HOST), "stage 3: invert");
}
