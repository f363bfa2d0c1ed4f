/* imgpipe_run's contract with its caller. */
#include <pthread.h>
#include <string.h>

#include "tests/harness/harness.h"

TEST(runs_without_a_context)
{
    uint8_t bgr[] = {255, 0, 0, 0, 255, 0, 0, 0, 255}, gray[3];
    const imgpipe_view in = view_packed(bgr, (imgpipe_shape){3, 1, IMGPIPE_BGR8}, IMGPIPE_HOST);
    const imgpipe_view out = view_packed(gray, (imgpipe_shape){3, 1, IMGPIPE_GRAY8}, IMGPIPE_HOST);
    ASSERT_OK(imgpipe_run(NULL, test_parse("gray"), &in, &out, 1, NULL));
    ck_assert_mem_eq(gray, ((uint8_t[]){29, 150, 76}), 3);
    ASSERT_OK(imgpipe_run(NULL, test_parse("gray"), NULL, NULL, 0, NULL));
}

static void assert_refused(imgpipe_view in, imgpipe_view out, const char *words)
{
    ASSERT_FAILS(imgpipe_run(NULL, test_parse("gray"), &in, &out, 1, NULL), IMGPIPE_ERROR_ARGUMENT,
                 words);
}

TEST(refuses_wrong_views)
{
    const imgpipe_view in = view_blank((imgpipe_shape){4, 4, IMGPIPE_RGB16});
    const imgpipe_view out = view_blank((imgpipe_shape){4, 4, IMGPIPE_GRAY16});
    const size_t size = sizeof(in);
    assert_refused(in, view_blank(in.shape), "the chain makes 4x4 GRAY16");
    assert_refused((imgpipe_view){0, in.data, 24, in.shape, IMGPIPE_HOST}, out, "struct_size");
    assert_refused((imgpipe_view){size, NULL, 24, in.shape, IMGPIPE_HOST}, out,
                   "input 0: its data");
    assert_refused((imgpipe_view){size, in.data, 22, in.shape, IMGPIPE_HOST}, out,
                   "less than a row");
    assert_refused((imgpipe_view){size, in.data, 25, in.shape, IMGPIPE_HOST}, out, "even");
    assert_refused((imgpipe_view){size, in.data, PTRDIFF_MIN, in.shape, IMGPIPE_HOST}, out,
                   "large");
    assert_refused((imgpipe_view){size, in.data, 24, in.shape, 7}, out, "kind of memory");
    assert_refused((imgpipe_view){size, in.data, 24, {0, 4, IMGPIPE_RGB16}, 0}, out, "0x4");
    assert_refused((imgpipe_view){size, in.data, 24, {4, 4, 5}, 0}, out, "not a pixel format");
    ASSERT_FAILS(imgpipe_run(NULL, NULL, &in, &out, 1, NULL), IMGPIPE_ERROR_ARGUMENT, "NULL");
}

TEST(refuses_too_many_pixels)
{
    imgpipe_shape shape = {65536, 32768, IMGPIPE_GRAY8};
    ASSERT_FAILS(imgpipe_output_shape(test_parse(""), shape, &shape), IMGPIPE_ERROR_LIMIT, "2^31");
    shape = (imgpipe_shape){(1 << 30) + 1, 1, IMGPIPE_GRAY8};
    ASSERT_FAILS(imgpipe_output_shape(test_parse(""), shape, &shape), IMGPIPE_ERROR_LIMIT, "2^30");
}

TEST(never_falls_back_from_cuda, .needs = NEED_NO_GPU)
{
    imgpipe_context *context;
    ASSERT_OK(imgpipe_context_new(&context));
    ASSERT_OK(imgpipe_set(context, "device", "cuda"));
    const imgpipe_view view = view_blank((imgpipe_shape){1, 1, IMGPIPE_GRAY8});
    ASSERT_FAILS(imgpipe_run(context, test_parse("invert"), &view, &view, 1, NULL),
                 IMGPIPE_ERROR_DEVICE, "no usable GPU");
    ASSERT_OK(imgpipe_set(context, "device", "cpu"));
    ASSERT_OK(imgpipe_run(context, test_parse("invert"), &view, &view, 1, NULL));
    imgpipe_context_free(context);
}

typedef struct Caller {
    pthread_t thread;
    const imgpipe_pipeline *pipeline;
    imgpipe_view in, out;
    imgpipe_status status;
} Caller;

static void *call(void *argument)
{
    Caller *caller = argument;
    caller->status = imgpipe_run(NULL, caller->pipeline, &caller->in, &caller->out, 1, NULL);
    return NULL;
}

TEST(threads_share_a_pipeline)
{
    static const char chain[] = "gamma:2,normalize";
    Rng rng = {1};
    const imgpipe_view in = view_noise((imgpipe_shape){50, 40, IMGPIPE_RGB16}, &rng);
    const imgpipe_pipeline *pipeline = test_parse(chain);
    Caller callers[4];
    for (Caller *c = callers; c < callers + COUNT_OF(callers); c++) {
        *c = (Caller){.pipeline = pipeline, .in = in, .out = view_blank(in.shape)};
        ck_assert_int_eq(pthread_create(&c->thread, NULL, call, c), 0);
    }
    const imgpipe_view expected = view_after(backend_open(BACKEND_REFERENCE, 1), chain, &in);
    for (Caller *c = callers; c < callers + COUNT_OF(callers); c++) {
        ck_assert_int_eq(pthread_join(c->thread, NULL), 0);
        ck_assert_int_eq(c->status, IMGPIPE_OK);
        assert_same_pixels(&expected, &c->out, chain);
    }
}

/* Large enough for several strips on the CPU, and for the inner tiles of the GPU's kernel. */
TEST(large_images_match_the_reference, .backends = FAST_BACKENDS, .count = 3)
{
    static const char *const chains[] = {"gray,thresh", "bc:1.25:10,equalize", "normalize,otsu"};
    Rng rng = {2};
    Executor *reference = backend_open(BACKEND_REFERENCE, 1), *fast = backend_open(backend, 3);
    for (int channels = 1; channels <= 4; channels++) {
        const imgpipe_shape shape = {1001, test_is_light() ? 71 : 601,
                                     format_make(channels, false)};
        const imgpipe_view in = view_noise(shape, &rng);
        const imgpipe_view expected = view_after(reference, chains[_i], &in);
        const imgpipe_memory memory = backend == BACKEND_CUDA ? IMGPIPE_CUDA : IMGPIPE_HOST;
        const imgpipe_view blank = view_blank(expected.shape);
        const Canvas from = canvas_new(&in, (Placement){memory, .before = 5 * (size_t)_i});
        const Canvas to = canvas_new(&blank, (Placement){memory, .before = 4, .after = 16});
        ASSERT_OK(pipeline_run(
            fast, &(Run){test_parse(chains[_i]), &from.view, &to.view, 1, .fuse = true}));
        assert_canvas(&expected, &to, chains[_i]);
    }
}

TEST(a_missing_argument_leaves_no_stale_result)
{
    const imgpipe_status bad = IMGPIPE_ERROR_ARGUMENT;
    char stale, *text = &stale;
    void *file = &stale;
    imgpipe_component *components = &(imgpipe_component){0};
    size_t size;
    ASSERT_FAILS(imgpipe_explain(NULL, NULL, (imgpipe_shape){0}, IMGPIPE_HOST, &text), bad, "NULL");
    ASSERT_FAILS(imgpipe_encode(NULL, NULL, &file, &size, 1, NULL), bad, "NULL");
    ASSERT_FAILS(imgpipe_components(NULL, NULL, 8, NULL, &components, &size, NULL), bad, "NULL");
    ck_assert(!text && !file && !components);
}
