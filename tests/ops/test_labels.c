/* Chains on class ids. The tests go through every op, so a new one is held to them too. */
#include <string.h>

#include "src/ops/labels.h"
#include "tests/harness/harness.h"

enum { WIDTH = 180, HEIGHT = 140, CELL = 20 };

/* Squares of ids that lie so far apart that no mixture of them is likely to be another. */
static imgpipe_view squares(imgpipe_format format)
{
    const imgpipe_view view = view_blank((imgpipe_shape){WIDTH, HEIGHT, format});
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            for (int c = 0; c < format_channels(format); c++)
                view_set(&view, x, y, c, 50 * (1 + (x / CELL + y / CELL * 2) % 5));
    return view;
}

static imgpipe_view result_of(Executor *executor, const imgpipe_pipeline *pipeline,
                              imgpipe_view input, uint64_t seed)
{
    imgpipe_view result;
    ASSERT_OK(
        pipeline_run(executor, &(Run){pipeline, &input, .count = 1, .fuse = true, .seeds = &seed,
                                      .place = place_blank, .user = &result}));
    return result;
}

static imgpipe_status parse_for_labels(const char *chain, imgpipe_pipeline **pipeline)
{
    const imgpipe_status status = imgpipe_parse(context_with("labels", "yes"), chain, pipeline);
    test_defer(free_pipeline, *pipeline);
    return status;
}

static imgpipe_pipeline *for_masks(const char *chain)
{
    imgpipe_pipeline *masks;
    ASSERT_OK(pipeline_for_masks(test_parse(chain), &masks));
    test_defer(free_pipeline, masks);
    return masks;
}

/* Where the image has a square's pure level, the mask must have that id. */
static void assert_follows(const imgpipe_view *image, const imgpipe_view *mask, const char *chain)
{
    ck_assert_msg(shape_equal(image->shape, mask->shape), "%s: another shape", chain);
    uint64_t wrong = 0;
    for (int y = 0; y < mask->shape.height; y++)
        for (int x = 0; x < mask->shape.width; x++) {
            const int id = view_get(mask, x, y, 0), level = view_get(image, x, y, 0);
            if (id % 50)
                ck_abort_msg("%s made up the id %d", chain, id);
            wrong += level % 50 == 0 && level != id;
        }
    /* On an edge, a mixture may happen to be a third square's level. */
    ck_assert_msg(wrong <= shape_pixels(mask->shape) / 25, "%s: the mask lies elsewhere", chain);
}

TEST(every_op_keeps_ids_or_is_refused, .backends = ALL_BACKENDS)
{
    Executor *executor = backend_open(backend, 1), *plain = backend_open(BACKEND_REFERENCE, 1);
    int kept = 0;
    for (size_t i = 0; i < op_type_count(); i++) {
        const char *chain = op_type_at(i)->example;
        imgpipe_pipeline *labels;
        if (strchr(chain, '@') || parse_for_labels(chain, &labels))
            continue;
        kept++;
        const imgpipe_view ids = squares(i % 2 ? IMGPIPE_GRAY8 : IMGPIPE_GRAY16);
        const imgpipe_view image = result_of(plain, test_parse(chain), ids, i);
        const imgpipe_view mask = result_of(executor, for_masks(chain), ids, i);
        assert_follows(&image, &mask, chain);
        const imgpipe_view expected = result_of(plain, labels, ids, i),
                           actual = result_of(executor, labels, ids, i);
        assert_same_pixels(&expected, &actual, chain);
    }
    ck_assert_int_ge(kept, 6);
}

TEST(devices_rotate_ids_alike, .count = FORMAT_COUNT, .backends = FAST_BACKENDS)
{
    const imgpipe_view ids = view_noise((imgpipe_shape){150, 90, ALL_FORMATS[_i]}, &(Rng){1});
    Executor *executor = backend_open(backend, 1);
    const imgpipe_pipeline *masks = for_masks("rotate:-37");
    const imgpipe_view expected = result_of(backend_open(BACKEND_REFERENCE, 1), masks, ids, 0),
                       actual = result_of(executor, masks, ids, 0);
    assert_same_pixels(&expected, &actual, "rotated ids");
}

TEST(a_mask_draws_what_its_image_does)
{
    Executor *executor = backend_open(BACKEND_PORTABLE, 1);
    const imgpipe_view ids = squares(IMGPIPE_GRAY8);
    const imgpipe_pipeline *masks =
        for_masks("invert,absdiff:(flip:v:p=0.5),flip:h:p=0.5,blur:5,flip:v:p=0.5,gamma:2");
    const imgpipe_pipeline *images = test_parse("flip:v:p=0,flip:h:p=0.5,flip:v:p=0.5");
    for (uint64_t seed = 0; seed < 16; seed++) {
        const imgpipe_view image = result_of(executor, images, ids, seed),
                           mask = result_of(executor, masks, ids, seed);
        assert_same_pixels(&image, &mask, "the mask");
    }
}

TEST(padding_is_id_0_unless_it_is_given)
{
    Executor *executor = backend_open(BACKEND_PORTABLE, 1);
    imgpipe_pipeline *labels;
    ASSERT_OK(parse_for_labels("pad:200x200:255", &labels));
    const imgpipe_view ids = squares(IMGPIPE_GRAY16), given = result_of(executor, labels, ids, 0),
                       mask = result_of(executor, for_masks("pad:200x200:255"), ids, 0);
    ck_assert_int_eq(view_get(&given, 0, 0, 0), 255);
    ck_assert_int_eq(view_get(&mask, 0, 0, 0), 0);
}

TEST(what_would_spoil_ids_is_refused)
{
    imgpipe_pipeline *labels;
    ASSERT_FAILS(parse_for_labels("flip:h,blur:3", &labels), IMGPIPE_ERROR_CHAIN, "blur changes");
    ASSERT_FAILS(parse_for_labels("depth:16", &labels), IMGPIPE_ERROR_CHAIN, "depth changes");
    ASSERT_FAILS(parse_for_labels("trim", &labels), IMGPIPE_ERROR_CHAIN, "trim measures");
    ASSERT_FAILS(pipeline_for_masks(test_parse("trim"), &labels), IMGPIPE_ERROR_CHAIN, "measures");
    ASSERT_FAILS(
        imgpipe_process(context_with("labels", "yes"), test_parse("blur:3"), "a", "b", NULL, NULL),
        IMGPIPE_ERROR_ARGUMENT, "before the chain is parsed");
}
