#include "tests/ops/random_batch.h"

#include <string.h>

#include "src/ops/pipeline.h"
#include "tests/ops/random_chain.h"

/* ---- Drawing ---- */

static imgpipe_shape draw_shape(Rng *rng, imgpipe_format format)
{
    static const struct {
        int one_in, width, height;
    } limits[] = {{12, 1, 1},     {12, 1, 90},    {8, 9000, 4}, {40, 900, 500},
                  {12, 1100, 70}, {10, 300, 150}, {1, 140, 20}};
    size_t i = 0;
    while (!one_in(rng, limits[i].one_in))
        i++;
    const int height = rng_int(rng, 1, limits[i].height);
    return (imgpipe_shape){rng_int(rng, 1, limits[i].width), height, format};
}

/* Roughly how many samples the reference reads to make a result of this shape. */
static double cost_of(const Op *op, imgpipe_shape shape)
{
    const Kernel kernel =
        op->type->kernel ? op->type->kernel(op, shape.format) : (Kernel){.kind = KERNEL_MOVE};
    const double samples = (double)shape_pixels(shape) * format_channels(shape.format);
    if (kernel.kind == KERNEL_CLAHE)
        return 8 * samples +
               2.0 * kernel.clahe.tiles * kernel.clahe.tiles * format_max(shape.format);
    if (kernel.kind == KERNEL_BILATERAL)
        return samples * 16 * kernel.bilateral.radius * kernel.bilateral.radius;
    if (!op->type->kernel) /* a plan may hold a table of every level */
        return 4 * samples + format_max(shape.format);
    const bool is_stencil = kernel.kind == KERNEL_STENCIL;
    const int side = is_stencil                                ? kernel.stencil.size
                     : op->type->params[0].kind == PARAM_WHOLE ? op_whole(op, 0)
                                                               : 1;
    const bool is_separable =
        is_stencil && (kernel.stencil.kind <= STENCIL_SAUVOLA || kernel.stencil.is_rectangle);
    return samples * (2 + 2 * side * (is_separable ? 1 : side));
}

/* Whether the chain fits an image of this shape, and is quick on it. */
static bool suits(const imgpipe_pipeline *pipeline, imgpipe_shape input, double most_cost)
{
    Node nodes[PIPELINE_MAX_NODES] = {{.shape = input}};
    double cost = 4.0 * (double)shape_size(input);
    for (int node = 1; node <= pipeline->count; node++) {
        Op op;
        if (resolve_node(&(Resolver){pipeline, .nodes = nodes}, node, &op))
            return false;
        cost += op.file ? 0 : cost_of(&op, nodes[node].shape);
    }
    return cost < most_cost;
}

/* Images in a batch often share a format. Gives false if the chain seems to suit none. */
static bool draw_shapes(Rng *rng, const imgpipe_pipeline *pipeline, imgpipe_shape *shapes,
                        int count, double most_cost)
{
    int found = 0;
    for (int attempt = 0; attempt < 200 && found < count; attempt++) {
        imgpipe_format format = found            ? shapes[found - 1].format
                                : one_in(rng, 2) ? IMGPIPE_GRAY8
                                                 : IMGPIPE_RGB8;
        if (found ? one_in(rng, 2) : !one_in(rng, 3))
            format = ALL_FORMATS[rng_int(rng, 0, FORMAT_COUNT - 1)];
        shapes[found] = draw_shape(rng, format);
        found += suits(pipeline, shapes[found], most_cost);
    }
    return found == count;
}

static Chains draw_chains(Rng *rng)
{
    const char *trunk = draw_chain(rng, 0);
    Chains chains = {test_parse(trunk), {trunk}};
    if (!one_in(rng, 5))
        return chains;
    const imgpipe_pipeline *branches[MAX_VARIANTS];
    const int count = rng_int(rng, 1, MAX_VARIANTS);
    for (int i = 0; i < count; i++) {
        const char *branch = draw_chain(rng, 1);
        branches[i] = test_parse(branch);
        chains.texts[i] = test_printf("%s%s%s", trunk, *trunk && *branch ? "," : "", branch);
    }
    imgpipe_pipeline *fork;
    ASSERT_OK(pipeline_fork(chains.pipeline, branches, count, &fork));
    test_defer(free_pipeline, fork);
    chains.pipeline = fork;
    return chains;
}

/* A frame of one colour, for the ops that look for margins. */
static imgpipe_view view_framed(imgpipe_shape shape, Rng *rng)
{
    const imgpipe_view view = view_scene(shape, rng);
    const int left = rng_int(rng, 0, shape.width / 3), top = rng_int(rng, 0, shape.height / 3);
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++)
            if (x < left || y < top || x >= shape.width - left / 2 || y >= shape.height - top / 2)
                memmove(view_pixel(&view, x, y), view.data, format_pixel_size(shape.format));
    return view;
}

RandomBatch *random_batch_draw(Rng *rng, double most_cost)
{
    static imgpipe_view (*const painters[])(imgpipe_shape, Rng *) = {
        view_noise, view_noise, view_dull, view_scene, view_scene, view_framed, view_framed};
    RandomBatch *batch = test_alloc(sizeof(*batch));
    batch->count = one_in(rng, 2) ? 1 : rng_int(rng, 2, MAX_BATCH);
    imgpipe_shape shapes[MAX_BATCH];
    do
        batch->chains = draw_chains(rng);
    while (!draw_shapes(rng, batch->chains.pipeline, shapes, batch->count, most_cost));
    for (int i = 0; i < batch->count; i++) {
        batch->sources[i] = painters[rng_int(rng, 0, COUNT_OF(painters) - 1)](shapes[i], rng);
        batch->seeds[i] = rng_next(rng);
        test_defer(free_buffer, &batch->traces[i].resolved);
    }
    batch->layout.state = rng_next(rng);
    return batch;
}

/* ---- The reference ---- */

static imgpipe_status run_alone(Executor *executor, const imgpipe_pipeline *pipeline,
                                const RandomBatch *batch, int image, Trace *trace,
                                imgpipe_view *result)
{
    return pipeline_run(executor, &(Run){pipeline, &batch->sources[image], .count = 1, .fuse = true,
                                         .seeds = &batch->seeds[image], .max_pixels = 1 << 21,
                                         .traces = trace, .place = place_blank, .user = result});
}

static bool is_flat(const imgpipe_view *packed)
{
    const size_t pixel = format_pixel_size(packed->shape.format);
    const uint8_t *bytes = packed->data;
    return memcmp(bytes, bytes + pixel, shape_size(packed->shape) - pixel) == 0;
}

/* It runs each variant by itself. */
void random_batch_run_reference(RandomBatch *batch)
{
    Executor *reference = backend_open(BACKEND_REFERENCE, 1);
    for (int v = 0; v < batch->chains.pipeline->output_count; v++) {
        const imgpipe_pipeline *variant = test_parse(batch->chains.texts[v]);
        for (int i = 0; i < batch->count; i++) {
            const imgpipe_status status = run_alone(
                reference, variant, batch, i, v ? NULL : &batch->traces[i], &batch->expected[i][v]);
            if (status == IMGPIPE_ERROR_CHAIN || status == IMGPIPE_ERROR_LIMIT) {
                batch->refusal = status;
                batch->refused_image = i;
                batch->refused = variant;
                return;
            }
            ASSERT_OK(status);
        }
    }
    for (int i = 0; i < batch->count; i++)
        batch->is_varied |= !is_flat(&batch->expected[i][0]);
    batch->resolved = test_parse(buffer_text(&batch->traces->resolved));
}

/* ---- An executor ---- */

/* With no guard bytes on a side, a sanitizer sees reads beyond it too. */
static Placement draw_placement(Rng *rng, imgpipe_format format, imgpipe_memory memory)
{
    Placement placement = {0};
    size_t *const guards[] = {&placement.before, &placement.between, &placement.after};
    for (size_t i = 0; i < COUNT_OF(guards); i++)
        if (!one_in(rng, 3))
            *guards[i] = (size_t)rng_int(rng, 1, 70) * format_sample_size(format);
    placement.bottom_up = one_in(rng, 4);
    placement.memory = one_in(rng, 3) ? IMGPIPE_HOST : memory;
    return placement;
}

/* One image's memory. */
typedef struct Canvases {
    Canvas input, outputs[MAX_VARIANTS];
    bool in_place;
} Canvases;

static Canvases draw_canvases(Rng *rng, const RandomBatch *batch, int image, imgpipe_memory memory)
{
    const imgpipe_view *source = &batch->sources[image], *expected = batch->expected[image];
    const int variants = batch->chains.pipeline->output_count;
    Canvases own = {.input = canvas_new(source, draw_placement(rng, source->shape.format, memory))};
    own.in_place = variants == 1 && shape_equal(source->shape, expected->shape) && one_in(rng, 3);
    for (int v = 0; v < variants; v++) {
        const imgpipe_view junk = view_noise(expected[v].shape, rng);
        own.outputs[v] = own.in_place
                             ? own.input
                             : canvas_new(&junk, draw_placement(rng, junk.shape.format, memory));
    }
    return own;
}

static const char *describe(const imgpipe_view *view)
{
    return test_printf("%s %dx%d %s at %d mod 64, stride %td", view->memory ? "CUDA" : "host",
                       view->shape.width, view->shape.height, format_name(view->shape.format),
                       (int)((uintptr_t)view->data % 64), view->stride);
}

static void check_image(const RandomBatch *batch, int image, const Canvases *own, bool is_fused)
{
    for (int v = 0; v < batch->chains.pipeline->output_count; v++) {
        const char *what = test_printf(
            "\"%.1500s\", variant %d, %s, image %d of %d, from %s to %s", batch->chains.texts[v],
            v + 1, is_fused ? "fused" : "unfused", image + 1, batch->count,
            describe(&own->input.view), own->in_place ? "itself" : describe(&own->outputs[v].view));
        assert_canvas(&batch->expected[image][v], &own->outputs[v], what);
        if (!own->in_place)
            assert_canvas(&batch->sources[image], &own->input, test_printf("input of %s", what));
    }
}

static void check_pixels(const RandomBatch *batch, Executor *executor)
{
    const Chains *chains = &batch->chains;
    const int variants = chains->pipeline->output_count;
    Rng rng = batch->layout;
    Canvases *canvases = test_alloc(MAX_BATCH * sizeof(*canvases));
    imgpipe_view inputs[MAX_BATCH], outputs[MAX_BATCH * MAX_VARIANTS];
    Trace *traces = test_alloc(MAX_BATCH * sizeof(*traces));
    for (int i = 0; i < batch->count; i++) {
        canvases[i] = draw_canvases(&rng, batch, i, executor->memory);
        inputs[i] = canvases[i].input.view;
        for (int v = 0; v < variants; v++)
            outputs[i * variants + v] = canvases[i].outputs[v].view;
        test_defer(free_buffer, &traces[i].resolved);
    }
    const Run run = {chains->pipeline, inputs,           outputs,
                     batch->count,     !one_in(&rng, 3), .seeds = batch->seeds,
                     .traces = traces};
    if (pipeline_run(executor, &run))
        ck_abort_msg("%.1500s: %s", chains->texts[0], imgpipe_error());
    for (int i = 0; i < batch->count; i++) {
        check_image(batch, i, &canvases[i], run.fuse);
        const char *expected = buffer_text(&batch->traces[i].resolved);
        if (strcmp(buffer_text(&traces[i].resolved), expected) != 0)
            ck_abort_msg("%.1000s resolved to %.1000s, not %.1000s", chains->texts[0],
                         buffer_text(&traces[i].resolved), expected);
    }
}

void random_batch_check(const RandomBatch *batch, Executor *executor)
{
    imgpipe_view result;
    if (batch->refusal) {
        ASSERT_FAILS(
            run_alone(executor, batch->refused, batch, batch->refused_image, NULL, &result),
            batch->refusal, NULL);
        return;
    }
    check_pixels(batch, executor);
    ASSERT_OK(run_alone(executor, batch->resolved, batch, 0, NULL, &result));
    assert_same_pixels(&batch->expected[0][0], &result,
                       test_printf("%.1500s, resolved", batch->chains.texts[0]));
}
