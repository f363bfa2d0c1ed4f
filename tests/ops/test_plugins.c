/* Users' own ops: the samples through the command, and some that are made here in the library. */
#include <string.h>

#include "src/api/context.h"
#include "src/ops/pipeline.h"
#include "tests/harness/cuda_spy.h"
#include "tests/harness/files.h"

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

/* ---- Ops that have a built-in twin to be held to ---- */

static const char *negative(const double *args, uint16_t *table, int max)
{
    (void)args;
    for (int x = 0; x <= max; x++)
        table[x] = (uint16_t)(max - x);
    return NULL;
}

static const char *constant(const double *args, uint16_t *table, int max)
{
    for (int x = 0; x <= max; x++)
        table[x] = (uint16_t)args[0];
    return args[0] == 13 ? "unlucky" : NULL;
}

static const char *upend(const double *args, const imgpipe_view *in, const imgpipe_view *out)
{
    (void)args;
    for (int y = 0; y < in->shape.height; y++)
        memcpy(view_row(out, y), view_row(in, in->shape.height - 1 - y), shape_row_size(in->shape));
    return in->shape.width == 13 ? "unlucky" : NULL;
}

static const char *upend_on_gpu(const double *args, const imgpipe_view *in, const imgpipe_view *out,
                                void *stream)
{
    (void)args, (void)out;
    ck_assert(in->memory == IMGPIPE_CUDA && stream);
#ifdef HAVE_CUDA
    for (int y = 0; y < in->shape.height; y++)
        if (cudaMemcpyAsync(view_row(out, y), view_row(in, in->shape.height - 1 - y),
                            shape_row_size(in->shape), cudaMemcpyDeviceToDevice, stream))
            return "can't copy";
#endif
    return in->shape.width == 13 ? "unlucky" : NULL;
}

/* The red of the top left corner. */
static const char *red(const double *args, const imgpipe_view *in, const imgpipe_view *out)
{
    (void)args;
    const imgpipe_format format = in->shape.format;
    for (int y = 0; y < out->shape.height; y++)
        for (int x = 0; x < out->shape.width; x++) {
            view_set(out, x, y, 0, view_get(in, x, y, imgpipe_is_bgr(format) ? 2 : 0));
            if (imgpipe_channels(format) == 4)
                view_set(out, x, y, 1, view_get(in, x, y, 3));
        }
    return NULL;
}

static const char *corner_size(const double *args, int32_t *width, int32_t *height)
{
    if (args[0] > *width || args[1] > *height)
        return "the image is too small";
    *width = (int32_t)args[0];
    *height = (int32_t)args[1];
    return NULL;
}

static const imgpipe_op ops[] = {
    {"negative", "As invert", .table = negative},
    {"negative8", "As depth:8,gray,invert", .flags = IMGPIPE_NEEDS_8BIT | IMGPIPE_NEEDS_GRAY,
     .table = negative},
    {"constant", "One level", {{"level", .max = 300}}, .table = constant},
    {"upend", "As flip:v", .cpu = upend},
    {"upend-anywhere", "As flip:v", .cpu = upend, .cuda = upend_on_gpu},
    {"red",
     "As rgb,crop,channel:r",
     {{"w", .max = 99, .is_whole = 1}, {"h", .fallback = "7", .max = 99, .is_whole = 1}},
     IMGPIPE_NEEDS_COLOUR | IMGPIPE_MAKES_GRAY,
     .cpu = red,
     .size = corner_size},
};

static imgpipe_context *context_with_ops(void)
{
    imgpipe_context *context = context_with("device", "auto");
    ASSERT_OK(plugins_add(&context->plugins,
                          &(imgpipe_plugin){IMGPIPE_PLUGIN_VERSION, COUNT_OF(ops), ops}, 1));
    return context;
}

/* Its context is gone by the time it runs. */
static imgpipe_pipeline *parse(const char *chain)
{
    const size_t mark = test_mark();
    imgpipe_pipeline *pipeline;
    ASSERT_OK(imgpipe_parse(context_with_ops(), chain, &pipeline));
    test_release(mark);
    test_defer(free_pipeline, pipeline);
    return pipeline;
}

static const char *const twins[][2] = {
    {"negative", "invert"},
    {"bc:1.5,negative,blur:3,negative", "bc:1.5,invert,blur:3,invert"},
    {"negative8", "gray,depth:8,invert"},
    {"upend", "flip:v"},
    {"upend-anywhere", "flip:v"},
    {"gamma:2,upend,invert,upend-anywhere,otsu,upend,open",
     "gamma:2,flip:v,invert,flip:v,otsu,flip:v,open"},
    {"tophat,red:h=5:w=9,normalize", "tophat,rgb,crop:9x5:0:0,channel:r,normalize"},
};

TEST(give_the_pixels_of_their_twins, .count = COUNT_OF(twins), .backends = ALL_BACKENDS)
{
    const imgpipe_pipeline *pipeline = parse(twins[_i][0]);
    Executor *executor = backend_open(backend, 2), *reference = backend_open(BACKEND_REFERENCE, 1);
    Rng rng = {(uint64_t)_i};
    imgpipe_view expected[FORMAT_COUNT], inputs[FORMAT_COUNT], outputs[FORMAT_COUNT];
    Canvas results[FORMAT_COUNT];
    for (int i = 0; i < FORMAT_COUNT; i++) {
        const imgpipe_view source = view_noise((imgpipe_shape){20 + i, 9, ALL_FORMATS[i]}, &rng);
        const Placement placement = {backend == BACKEND_CUDA && rng_int(&rng, 0, 1), .between = 6,
                                     .bottom_up = rng_int(&rng, 0, 1)};
        expected[i] = view_after(reference, twins[_i][1], &source);
        const imgpipe_view blank = view_blank(expected[i].shape);
        const bool in_place = shape_equal(source.shape, blank.shape) && rng_int(&rng, 0, 1);
        results[i] = canvas_new(&source, placement);
        inputs[i] = results[i].view;
        if (!in_place)
            results[i] = canvas_new(&blank, placement);
        outputs[i] = results[i].view;
    }
    ASSERT_OK(
        pipeline_run(executor, &(Run){pipeline, inputs, outputs, FORMAT_COUNT, .fuse = true}));
    for (int i = 0; i < FORMAT_COUNT; i++)
        assert_canvas(&expected[i], &results[i], twins[_i][0]);
}

TEST(a_failure_reaches_the_caller, .count = 2, .backends = ALL_BACKENDS)
{
    const imgpipe_pipeline *pipeline = parse(_i ? "upend,invert" : "upend-anywhere,invert");
    Executor *executor = backend_open(backend, 3);
    imgpipe_view views[4];
    for (int i = 0; i < 4; i++)
        views[i] = view_blank((imgpipe_shape){11 + i, 5, IMGPIPE_GRAY8});
    ASSERT_FAILS(pipeline_run(executor, &(Run){pipeline, views, views, 4, .fuse = true}),
                 IMGPIPE_ERROR_CHAIN, ": unlucky");
    ASSERT_OK(pipeline_run(executor, &(Run){pipeline, views, views, 2, .fuse = true}));
}

TEST(only_an_op_without_a_launcher_goes_to_the_host, .count = 2, .needs = NEED_GPU)
{
    const imgpipe_pipeline *pipeline = parse(_i ? "negative,upend" : "negative,upend-anywhere");
    const imgpipe_view blank = view_blank((imgpipe_shape){30, 20, IMGPIPE_RGB8});
    const imgpipe_view view = canvas_new(&blank, (Placement){.memory = IMGPIPE_CUDA}).view;
    Executor *cuda = backend_open(BACKEND_CUDA, 1);
    const CudaSpy *spy = cuda_spy();
    ASSERT_OK(pipeline_run(cuda, &(Run){pipeline, &view, &view, 1, .fuse = true}));
    ck_assert_uint_eq(spy->downloads, _i);
}

static const char *explain(const char *chain, imgpipe_memory memory)
{
    char *text;
    ASSERT_OK(
        imgpipe_explain(NULL, parse(chain), (imgpipe_shape){30, 20, IMGPIPE_RGB8}, memory, &text));
    test_defer(imgpipe_free, text);
    return text;
}

TEST(explain_shows_fusion_and_round_trips)
{
    ck_assert_str_eq(explain("gray,negative,thresh", IMGPIPE_HOST),
                     "30x20 RGB8 on cpu\n"
                     "  stage 1: map [gray,negative,thresh]: load RGB8, gray, table, store GRAY8\n"
                     "  no transfers\n");
    ck_assert_str_eq(explain("red:4", IMGPIPE_CUDA),
                     "30x20 RGB8 on cuda\n"
                     "  round trip, down to the CPU: 30x20 RGB8, 1800 bytes\n"
                     "  stage 1: plugin [red]: load RGB8, its own function, store GRAY8\n"
                     "  round trip, up again: 4x7 GRAY8, 28 bytes\n");
    ASSERT_CONTAINS(explain("upend-anywhere", IMGPIPE_CUDA), "no transfers");
}

TEST(mistakes_in_a_chain_are_named)
{
    static const char *const mistakes[][2] = {
        {"gray,upnd", "the nearest is \"upend\""},
        {"red", "red needs its w; it is written red:w:h=7"},
        {"red:1.5", "red's w must be a whole number from 0 to 99"},
        {"upend:1", "upend takes no arguments"},
        {"constant:13", "constant: unlucky"},
        {"constant:256", "its 8-bit table turns 0 into 256"},
    };
    imgpipe_pipeline *pipeline;
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        ASSERT_FAILS(imgpipe_parse(context_with_ops(), mistakes[i][0], &pipeline),
                     IMGPIPE_ERROR_CHAIN, mistakes[i][1]);
    ASSERT_FAILS(imgpipe_parse(NULL, "upend", &pipeline), IMGPIPE_ERROR_CHAIN, "there is no op");
    imgpipe_shape shape = {30, 20, IMGPIPE_RGB8};
    ASSERT_FAILS(imgpipe_output_shape(parse("red:31"), shape, &(imgpipe_shape){0}),
                 IMGPIPE_ERROR_CHAIN, "red: the image is too small");
    ASSERT_FAILS(imgpipe_output_shape(parse("red:0"), shape, &shape), IMGPIPE_ERROR_CHAIN,
                 "red: no pixels are left");
}

TEST(a_plugin_with_a_wrong_op_adds_nothing)
{
    static const struct {
        imgpipe_op op;
        const char *words;
    } wrong[] = {
        {{NULL, "", .cpu = upend}, "the name \"\""},
        {{"Up", "", .cpu = upend}, "the name \"Up\""},
        {{"a,b", "", .cpu = upend}, "the name \"a,b\""},
        {{"3d", "", .cpu = upend}, "a letter first"},
        {{"negate", "", .cpu = upend}, "already an op \"negate\""},
        {{"upend", "", .cpu = upend}, "already an op \"upend\""},
        {{"x", .cpu = upend}, "no summary"},
        {{"x", "", .cuda = upend_on_gpu}, "either a table"},
        {{"x", "", .table = negative, .cpu = upend}, "either a table"},
        {{"x", "", .table = negative, .size = corner_size}, "no use for"},
        {{"x", "", .flags = 3, .cpu = upend}, "both gray and colour"},
        {{"x", "", .flags = 16, .cpu = upend}, "does not know"},
        {{"x", "", {{.name = "n"}}, .cpu = upend}, "a min below its max"},
        {{"x", "", {{"n", .max = 1}, {"n", .max = 1}}, .cpu = upend}, "two parameters called n"},
        {{"x", "", {{"n", .fallback = "2", .max = 1}}, .cpu = upend}, "the default \"2\""},
    };
    imgpipe_context *context = context_with_ops();
    imgpipe_pipeline *pipeline;
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        const imgpipe_op pair[] = {{"good", "", .cpu = upend}, wrong[i].op};
        ASSERT_FAILS(plugins_add(&context->plugins, &(imgpipe_plugin){1, 2, pair}, 1),
                     IMGPIPE_ERROR_ARGUMENT, wrong[i].words);
        ASSERT_FAILS(imgpipe_parse(context, "good", &pipeline), IMGPIPE_ERROR_CHAIN, "no op");
    }
    ASSERT_FAILS(
        plugins_add(&context->plugins, &(imgpipe_plugin){IMGPIPE_PLUGIN_VERSION + 1, 1, ops}, 1),
        IMGPIPE_ERROR_ARGUMENT, "of plugin.h");
}

/* ---- The samples ---- */

#define PLUGINS "--plugin posterize.so --plugin=./pixelate.so "

static void put_samples(void)
{
    expect_exit(0, test_printf("cp '%s'/*.so .", build_path("samples/plugins")));
    put_picture("in/a.png");
    put_picture("in/b.jpg");
}

TEST(samples_are_listed)
{
    put_samples();
    const char *list = expect_exit(0, "imgpipe ops " PLUGINS PLUGINS).out;
    ASSERT_CONTAINS(list, "\nposterize:levels=4 ");
    ASSERT_CONTAINS(list, "\npixelate:side=8 ");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe ops posterize " PLUGINS).out, "from 2 to 256");
}

TEST(samples_give_the_pixels_of_their_twins)
{
    put_samples();
    expect_exit(0, "imgpipe in out --verify --ops posterize:2 " PLUGINS);
    assert_result("in/a.png", "thresh:127", "out/a.png");
    expect_exit(0, "imgpipe in out --verify --ops crop:36x22,pixelate:2 " PLUGINS);
    assert_result("in/a.png", "crop:36x22,resize:50%,resize:200%:nearest", "out/a.png");
}

TEST(samples_run_on_the_gpu, .needs = NEED_REAL_GPU, .alone = true)
{
    put_samples();
    const char *plan = expect_exit(0, "imgpipe in out --device cuda --verify --explain "
                                      "--ops blur,pixelate:5,posterize " PLUGINS)
                           .out;
    ASSERT_CONTAINS(plan, "plugin [pixelate]");
    ck_assert_ptr_null(strstr(plan, "round trip"));
}

TEST(resume_redoes_the_work_of_a_changed_plugin)
{
    static const char run[] = "imgpipe in out --resume --ops posterize --report - " PLUGINS;
    put_samples();
    expect_exit(0, run);
    expect_exit(0, "echo >>pixelate.so && touch posterize.so");
    ASSERT_CONTAINS(expect_exit(0, run).out, "\"unchanged\":2");
    expect_exit(0, "echo >>posterize.so");
    ASSERT_CONTAINS(expect_exit(0, run).out, "\"ok\":2");
}

static const char *posterize_spelt_out(void)
{
    imgpipe_pipeline *pipeline;
    ASSERT_OK(imgpipe_parse(context_with("plugin", scratch_path("posterize.so")), "posterize",
                            &pipeline));
    test_defer(free_pipeline, pipeline);
    return pipeline_text(pipeline, 0);
}

TEST(the_journal_names_the_code_that_is_loaded)
{
    put_samples();
    const char *before = posterize_spelt_out();
    expect_exit(0, "cp posterize.so new && echo >>new && mv new posterize.so");
    ck_assert_str_eq(posterize_spelt_out(), before);
}

TEST(a_file_that_is_no_plugin_is_refused)
{
    put_text("text.so", "no ELF here");
    ASSERT_CONTAINS(expect_exit(2, "imgpipe ops --plugin text.so").err, "plugin text.so: ");
    ASSERT_CONTAINS(expect_exit(2, "imgpipe ops --plugin libm.so.6").err, "No such file");
    ASSERT_CONTAINS(
        expect_exit(2, test_printf("imgpipe ops --plugin '%s'", build_path("libimgpipe.so"))).err,
        "IMGPIPE_PLUGIN");
}
