/* imgpipe_run_batch: sizes that are measured, draws, traces, and views that overlap. */
#include "tests/harness/files.h"
#include "tests/harness/numbers.h"

static const imgpipe_shape PICTURE = {20, 11, IMGPIPE_RGB8};

/* Noise that is darker than any margin. */
static imgpipe_view dark(Rng *rng)
{
    const imgpipe_view noise = view_noise(PICTURE, rng);
    for (size_t i = 0; i < shape_size(PICTURE); i++)
        ((uint8_t *)noise.data)[i] /= 2;
    return noise;
}

static imgpipe_view after(const char *chain, const imgpipe_view *input)
{
    return view_after(backend_open(BACKEND_REFERENCE, 1), chain, input);
}

static imgpipe_view region(imgpipe_view view, int x, int y, imgpipe_shape shape)
{
    view.data = view_pixel(&view, x, y);
    view.shape = shape;
    return view;
}

static imgpipe_status allocate_blank(imgpipe_view *output, size_t index, void *views)
{
    *output = ((imgpipe_view *)views)[index] = view_blank(output->shape);
    return IMGPIPE_OK;
}

static imgpipe_status allocate_given(imgpipe_view *output, size_t index, void *views)
{
    *output = ((imgpipe_view *)views)[index];
    return output->data ? IMGPIPE_OK : IMGPIPE_ERROR_MEMORY;
}

TEST(measures_and_traces, .backends = ALL_BACKENDS)
{
    Rng rng = {1};
    const imgpipe_view picture = dark(&rng);
    const imgpipe_view inputs[] = {after("pad:30x15:255", &picture),
                                   after("pad:22x31:255", &picture)};
    imgpipe_view outputs[2];
    imgpipe_trace traces[2];
    const imgpipe_batch batch = {
        sizeof(batch), 2, inputs, .allocate = allocate_blank, .user = outputs, .traces = traces};
    ASSERT_OK(imgpipe_run_batch(context_on(backend, 2), test_parse("trim"), &batch));
    for (int i = 0; i < 2; i++) {
        test_defer(imgpipe_free, traces[i].resolved);
        assert_same_pixels(&picture, &outputs[i], "trim");
        const imgpipe_view again = after(traces[i].resolved, &inputs[i]);
        assert_same_pixels(&picture, &again, traces[i].resolved);
        ck_assert(traces[i].transform[2] == (i ? -1 : -5) &&
                  traces[i].transform[5] == (i ? -10 : -2));
    }
    ASSERT_OK(imgpipe_run_batch(NULL, test_parse(""), &batch));
    for (int i = 0; i < 2; i++) {
        test_defer(imgpipe_free, traces[i].resolved);
        ck_assert_str_eq(traces[i].resolved, "");
    }
}

/* Each output lies on the other's input. It is given ahead, or by the allocator. */
TEST(outputs_may_lie_on_inputs, .backends = ALL_BACKENDS, .count = 2)
{
    Rng rng = {2};
    const Placement placement = {.memory = backend == BACKEND_CUDA ? IMGPIPE_CUDA : IMGPIPE_HOST};
    Canvas canvases[2];
    imgpipe_view pictures[2], pages[2], inputs[2], outputs[2];
    for (int i = 0; i < 2; i++) {
        pictures[i] = dark(&rng);
        pages[i] = after("pad:30x15:255", &pictures[i]);
        canvases[i] = canvas_new(&pages[i], placement);
        inputs[i] = canvases[i].view;
        outputs[!i] = region(inputs[i], 1, 1, PICTURE);
    }
    const imgpipe_batch batch = {sizeof(batch),  2, inputs, _i ? outputs : NULL, allocate_given,
                                 .user = outputs};
    ASSERT_OK(imgpipe_run_batch(context_on(backend, 2), test_parse("trim"), &batch));
    for (int i = 0; i < 2; i++) {
        const imgpipe_view target = region(pages[i], 1, 1, PICTURE);
        view_copy(&target, &pictures[!i]);
        assert_canvas(&pages[i], &canvases[i], "the page");
    }
}

TEST(outputs_may_be_tiles_but_not_overlap)
{
    Rng rng = {3};
    const imgpipe_view inputs[] = {dark(&rng), dark(&rng)};
    const imgpipe_view canvas = view_blank((imgpipe_shape){40, 11, IMGPIPE_RGB8});
    imgpipe_view outputs[] = {region(canvas, 0, 0, PICTURE), region(canvas, 19, 0, PICTURE)};
    ASSERT_FAILS(imgpipe_run(NULL, test_parse(""), inputs, outputs, 2, NULL),
                 IMGPIPE_ERROR_ARGUMENT, "two outputs overlap");
    outputs[1] = region(canvas, 20, 0, PICTURE);
    ASSERT_OK(imgpipe_run(NULL, test_parse(""), inputs, outputs, 2, NULL));
    for (int i = 0; i < 2; i++)
        assert_same_pixels(&inputs[i], &outputs[i], "a tile");
}

TEST(refuses_a_wrong_batch_or_allocation)
{
    const imgpipe_pipeline *copy = test_parse("");
    imgpipe_view input = view_blank(PICTURE), output = {0};
    imgpipe_trace trace;
    imgpipe_batch batch = {0, 1, &input, .user = &output, .traces = &trace};
    ASSERT_FAILS(imgpipe_run_batch(NULL, copy, &batch), IMGPIPE_ERROR_ARGUMENT, "struct_size");
    batch.struct_size = sizeof(batch);
    ASSERT_FAILS(imgpipe_run_batch(NULL, copy, &batch), IMGPIPE_ERROR_ARGUMENT, "NULL");
    batch.allocate = allocate_given;
    ASSERT_FAILS(imgpipe_run_batch(NULL, copy, &batch), IMGPIPE_ERROR_MEMORY, "output 0");
    output = view_blank(shape_as(PICTURE, IMGPIPE_GRAY8));
    ASSERT_FAILS(imgpipe_run_batch(NULL, copy, &batch), IMGPIPE_ERROR_ARGUMENT,
                 "changed the shape");
    ck_assert_ptr_null(trace.resolved);
}

/* A bit for each of 64 images. */
static uint64_t flips(imgpipe_context *context, uint64_t seed)
{
    uint8_t pixels[64][2] = {0};
    imgpipe_view views[64];
    for (int i = 0; i < 64; i++) {
        pixels[i][1] = 1;
        views[i] = view_packed(pixels[i], (imgpipe_shape){2, 1, IMGPIPE_GRAY8}, IMGPIPE_HOST);
    }
    const imgpipe_batch batch = {sizeof(batch), 64, views, views, .seed = seed};
    ASSERT_OK(imgpipe_run_batch(context, test_parse("flip:h:p=0.5"), &batch));
    uint64_t bits = 0;
    for (int i = 0; i < 64; i++)
        bits |= (uint64_t)pixels[i][0] << i;
    return bits;
}

TEST(draws_depend_on_the_seed_and_the_place, .backends = ALL_BACKENDS)
{
    imgpipe_context *context = context_on(backend, 2);
    const uint64_t drawn = flips(context, 5);
    ck_assert(__builtin_popcountll(drawn) > 16 && __builtin_popcountll(drawn) < 48);
    ck_assert(flips(NULL, 5) == drawn && flips(context, 6) != drawn);
    ASSERT_OK(imgpipe_set(context, "seed", "3"));
    ck_assert(flips(context, 2) == drawn);
}

TEST(apply_measures_and_reads_an_operand)
{
    Rng rng = {4};
    const imgpipe_view picture = dark(&rng), page = after("pad:30x15:255", &picture);
    put_view("page.png", &page, FILE_PNG);
    put_view("picture.png", &picture, FILE_PNG);
    imgpipe_image *image;
    ASSERT_OK(imgpipe_read(NULL, scratch_path("page.png"), &image));
    test_defer(free_image, image);
    ASSERT_OK(imgpipe_apply(NULL, "trim", image));
    assert_same_pixels(&picture, imgpipe_image_view(image), "trim");
    ASSERT_OK(
        imgpipe_apply(NULL, test_printf("absdiff:@\"%s\"", scratch_path("picture.png")), image));
    const imgpipe_view black = after("absdiff:(flip:h,flip:h)", &picture);
    assert_same_pixels(&black, imgpipe_image_view(image), "absdiff");
}
