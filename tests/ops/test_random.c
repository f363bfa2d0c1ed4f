/* Chains drawn from the op table, on awkward images: every fast path must equal the reference. */
#include <math.h>
#include <string.h>

#include "src/ops/pipeline.h"
#include "tests/harness/harness.h"

enum { SEEDS = 8, MAX_BATCH = 5, MAX_VARIANTS = 3 };

#define OPERAND_FILE "images/ops/before/badge.png"

static bool one_in(Rng *rng, int n)
{
    return rng_int(rng, 1, n) == 1;
}

/* Mostly modest, since a chain of extremes leaves nothing but black or white to compare. */
static double draw_number(Rng *rng, const Param *param)
{
    if (one_in(rng, 16))
        return one_in(rng, 2) ? param->min : param->max;
    if (param->max == 360 && one_in(rng, 2))
        return 90 * rng_int(rng, -4, 4);
    const bool is_level = param->min == 0 && (param->max == 255 || !param->fallback);
    const double reach = is_level || one_in(rng, 8) ? 255 : 2;
    const double lo = fmax(param->min, -reach / 2), hi = fmin(param->max, fmax(lo, 0) + reach);
    const double number = rng_real(rng, lo, hi);
    return one_in(rng, 3) ? ceil(number) : number;
}

/* Mostly the small windows that have code of their own, and now and then one beyond any image. */
static int draw_whole(Rng *rng, const Param *param)
{
    const int reach = one_in(rng, 12) ? 300 : one_in(rng, 4) ? 31 : one_in(rng, 2) ? 9 : 5;
    const int whole = rng_int(rng, (int)fmax(param->min, -reach), reach);
    return imin(param->kind == PARAM_ODD && whole ? whole | 1 : whole, (int)param->max);
}

static const char *draw_size(Rng *rng, const Param *param)
{
    const int most = one_in(rng, 2) ? 12 : 150;
    const int width = rng_int(rng, 1, one_in(rng, 12) ? 1300 : 2 * most);
    const int height = rng_int(rng, 1, most / 2);
    switch (param->kind == PARAM_BOX ? 0 : rng_int(rng, 0, param->kind == PARAM_SCALE ? 5 : 2)) {
    case 1:
        return test_printf("%dx", width);
    case 2:
        return test_printf("x%d", height);
    case 3:
        return test_printf("%d%%", 25 << rng_int(rng, 0, 3));
    case 4:
        return test_printf("%.1f%%", rng_real(rng, 5, 250));
    default:
        return test_printf("%dx%d", width, height);
    }
}

/* A kernel or a matrix: whole or not, and sometimes diagonal. */
static const char *draw_list(Rng *rng)
{
    const int rows = one_in(rng, 2) ? 3 : rng_int(rng, 1, one_in(rng, 8) ? MAX_CONV_SIDE : 7);
    const int columns = rows + (rows == 3 && one_in(rng, 2));
    const bool is_whole = !one_in(rng, 3), is_diagonal = one_in(rng, 6);
    const char *text = "";
    for (int i = 0; i < rows * columns; i++) {
        const double number =
            is_whole ? rng_int(rng, -2, 2 + (rows < 6)) : rng_real(rng, -0.5, 1.2);
        const bool is_offset = i % columns == rows, is_off_diagonal = i % columns != i / columns;
        text = test_printf("%s%s%.4g", text, i ? "/" : "",
                           number * (is_offset ? 40 : !(is_diagonal && is_off_diagonal)));
    }
    return text;
}

/* Six or nine numbers, mostly near the identity, so that some of the image stays in sight. */
static const char *draw_warp(Rng *rng)
{
    const double spread = one_in(rng, 4) ? 2 : one_in(rng, 2) ? 0.3 : 0.02;
    const char *text = "";
    for (int i = 0, count = one_in(rng, 2) ? 6 : 9; i < count; i++) {
        const double unit = i >= 6 ? 0.01 : i % 3 == 2 ? 30 : 1;
        text = test_printf("%s%s%.3g", text, i ? "/" : "",
                           (i % 4 == 0) + unit * rng_real(rng, -spread, spread));
    }
    return text;
}

static const char *draw_chain(Rng *rng, int depth);

static const char *draw_arg(Rng *rng, const Param *param, int depth)
{
    const char *text = NULL;
    switch (param->kind) {
    case PARAM_CHOICE:
        for (int i = 0; param->choices[i].name; i++)
            if (one_in(rng, i + 1))
                text = param->choices[i].name;
        break;
    case PARAM_COLOUR:
        text = test_printf("%.3f", draw_number(rng, param));
        for (int more = one_in(rng, 2) ? 2 : 0; more > 0; more--)
            text = test_printf("%s/%.3f", text, draw_number(rng, param));
        break;
    case PARAM_WHOLE:
    case PARAM_ODD:
        text = test_printf("%d", draw_whole(rng, param));
        break;
    case PARAM_BOX:
    case PARAM_BOUNDS:
    case PARAM_SCALE:
        text = draw_size(rng, param);
        break;
    case PARAM_IMAGE: /* the file suits only an image that is resized to it */
        text = one_in(rng, 4) ? "@" OPERAND_FILE
                              : test_printf("(%s)", depth < 2 ? draw_chain(rng, depth + 1) : "");
        break;
    case PARAM_RANGE:
        text = test_printf("%.3f", draw_number(rng, param));
        text = test_printf("%s/%.3f", text, draw_number(rng, param));
        break;
    case PARAM_LIST:
        text = strcmp(param->name, "matrix") ? draw_list(rng) : draw_warp(rng);
        break;
    case PARAM_NUMBER:
        text = test_printf("%.3f", draw_number(rng, param));
        break;
    }
    return text;
}

/* Arguments that are each in range may not go together, so this draws until the parser agrees. */
static const char *draw_op(Rng *rng, int depth)
{
    const OpType *type = op_type_at(rng_int(rng, 0, (int)op_type_count() - 1));
    /* Ops that measure take the planner's rarest paths, so they come up more often. */
    for (int again = 0; again < 3 && !type->measure; again++)
        type = op_type_at(rng_int(rng, 0, (int)op_type_count() - 1));
    for (int attempt = 0; attempt < 1000; attempt++) {
        const char *op = type->name;
        const bool defaults = one_in(rng, 3);
        for (const Param *param = type->params; param < type->params + op_param_count(type);
             param++)
            if (!defaults || !param->fallback)
                op = test_printf("%s:%s=%s", op, param->name, draw_arg(rng, param, depth));
        imgpipe_pipeline *pipeline = NULL;
        const imgpipe_status status = imgpipe_parse(NULL, op, &pipeline);
        imgpipe_pipeline_free(pipeline);
        if (!status && strchr(op, '@')) {
            const imgpipe_shape shape = test_read(OPERAND_FILE)->shape;
            return test_printf("resize:%dx%d:nearest,%s", shape.width, shape.height, op);
        }
        if (!status)
            return op;
    }
    ck_abort_msg("no valid arguments for %s: %s", type->name, imgpipe_error());
}

static const char *draw_chain(Rng *rng, int depth)
{
    const char *chain = "";
    for (int n = depth             ? rng_int(rng, 0, 2)
                 : one_in(rng, 10) ? rng_int(rng, 0, 20)
                                   : rng_int(rng, 1, 4);
         n > 0; n--)
        chain = test_printf("%s%s%s", chain, *chain ? "," : "", draw_op(rng, depth));
    return chain;
}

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
    const bool is_stencil = kernel.kind == KERNEL_STENCIL;
    const int side = is_stencil                                ? kernel.stencil.size
                     : op->type->params[0].kind == PARAM_WHOLE ? op_whole(op, 0)
                                                               : 1;
    const bool is_separable =
        is_stencil && (kernel.stencil.kind <= STENCIL_SAUVOLA || kernel.stencil.is_rectangle);
    return samples * (2 + 2 * side * (is_separable ? 1 : side));
}

/* Whether the chain fits an image of this shape, and is quick on it. */
static bool suits(const imgpipe_pipeline *pipeline, imgpipe_shape input)
{
    Node nodes[PIPELINE_MAX_NODES] = {{.shape = input}};
    double cost = 4.0 * (double)shape_size(input);
    for (int node = 1; node <= pipeline->count; node++) {
        Op op;
        if (resolve_node(&(Resolver){pipeline, .nodes = nodes}, node, &op))
            return false;
        cost += op.file ? 0 : cost_of(&op, nodes[node].shape);
    }
    return cost < (test_is_light() ? 6e5 : 4e6);
}

/* Images in a batch often share a format. Gives false if the chain seems to suit none. */
static bool draw_shapes(Rng *rng, const imgpipe_pipeline *pipeline, imgpipe_shape *shapes,
                        int count)
{
    int found = 0;
    for (int attempt = 0; attempt < 200 && found < count; attempt++) {
        imgpipe_format format = found            ? shapes[found - 1].format
                                : one_in(rng, 2) ? IMGPIPE_GRAY8
                                                 : IMGPIPE_RGB8;
        if (found ? one_in(rng, 2) : !one_in(rng, 3))
            format = ALL_FORMATS[rng_int(rng, 0, FORMAT_COUNT - 1)];
        shapes[found] = draw_shape(rng, format);
        found += suits(pipeline, shapes[found]);
    }
    return found == count;
}

/* With no guard bytes on a side, a sanitizer sees reads beyond it too. */
static Placement draw_placement(Rng *rng, imgpipe_format format, Backend backend)
{
    Placement placement = {0};
    size_t *const guards[] = {&placement.before, &placement.between, &placement.after};
    for (size_t i = 0; i < COUNT_OF(guards); i++)
        if (!one_in(rng, 3))
            *guards[i] = (size_t)rng_int(rng, 1, 70) * format_sample_size(format);
    placement.bottom_up = one_in(rng, 4);
    placement.memory = !one_in(rng, 3) && backend == BACKEND_CUDA ? IMGPIPE_CUDA : IMGPIPE_HOST;
    return placement;
}

/* A trunk, and the variants that go on from it. */
typedef struct Chains {
    const imgpipe_pipeline *pipeline;
    const char *texts[MAX_VARIANTS]; /* each from the input on */
} Chains;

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

typedef struct Item {
    imgpipe_view source, expected[MAX_VARIANTS];
    Canvas input, outputs[MAX_VARIANTS];
    bool in_place;
    uint64_t seed;
    Trace trace;
} Item;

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

/* The reference runs each variant by itself. Gives false if what was measured suits no later op. */
static bool draw_item(Rng *rng, imgpipe_shape shape, const Chains *chains, Backend backend,
                      Item *item)
{
    static imgpipe_view (*const painters[])(imgpipe_shape, Rng *) = {
        view_noise, view_noise, view_dull, view_scene, view_scene, view_framed, view_framed};
    *item = (Item){painters[rng_int(rng, 0, COUNT_OF(painters) - 1)](shape, rng),
                   .seed = rng_next(rng)};
    item->input = canvas_new(&item->source, draw_placement(rng, shape.format, backend));
    test_defer(free_buffer, &item->trace.resolved);
    const int count = chains->pipeline->output_count;
    for (int i = 0; i < count; i++) {
        const Run run = {test_parse(chains->texts[i]),
                         &item->source,
                         .count = 1,
                         .seeds = &item->seed,
                         .max_pixels = 1 << 21,
                         .traces = i ? NULL : &item->trace,
                         .place = place_blank,
                         .user = &item->expected[i]};
        const imgpipe_status status = pipeline_run(backend_open(BACKEND_REFERENCE, 1), &run);
        if (status == IMGPIPE_ERROR_CHAIN || status == IMGPIPE_ERROR_LIMIT)
            return false;
        ASSERT_OK(status);
        item->in_place =
            count == 1 && shape_equal(shape, item->expected[0].shape) && one_in(rng, 3);
        const imgpipe_view junk = view_noise(item->expected[i].shape, rng);
        item->outputs[i] = item->in_place
                               ? item->input
                               : canvas_new(&junk, draw_placement(rng, junk.shape.format, backend));
    }
    return true;
}

static const char *describe(const imgpipe_view *view)
{
    return test_printf("%s %dx%d %s at %d mod 64, stride %td", view->memory ? "CUDA" : "host",
                       view->shape.width, view->shape.height, format_name(view->shape.format),
                       (int)((uintptr_t)view->data % 64), view->stride);
}

static bool is_flat(const imgpipe_view *packed)
{
    const size_t pixel = format_pixel_size(packed->shape.format);
    const uint8_t *bytes = packed->data;
    return memcmp(bytes, bytes + pixel, shape_size(packed->shape) - pixel) == 0;
}

static void check_item(const Item *item, const Chains *chains, const char *how)
{
    for (int i = 0; i < chains->pipeline->output_count; i++) {
        const char *what =
            test_printf("\"%.1500s\", variant %d, %s, from %s to %s", chains->texts[i], i + 1, how,
                        describe(&item->input.view),
                        item->in_place ? "itself" : describe(&item->outputs[i].view));
        assert_canvas(&item->expected[i], &item->outputs[i], what);
        if (!item->in_place)
            assert_canvas(&item->source, &item->input, test_printf("input of %s", what));
    }
}

/* Returns whether any result had more than one colour. */
static bool run_batch(Rng *rng, Executor *executor, Backend backend)
{
    const int count = one_in(rng, 2) ? 1 : rng_int(rng, 2, MAX_BATCH);
    imgpipe_shape shapes[MAX_BATCH];
    Chains chains = draw_chains(rng);
    while (!draw_shapes(rng, chains.pipeline, shapes, count))
        chains = draw_chains(rng);

    const int variants = chains.pipeline->output_count;
    Item *items = test_alloc(MAX_BATCH * sizeof(*items));
    Trace *traces = test_alloc(MAX_BATCH * sizeof(*traces));
    imgpipe_view inputs[MAX_BATCH], outputs[MAX_BATCH * MAX_VARIANTS];
    uint64_t seeds[MAX_BATCH];
    for (int i = 0; i < count; i++) {
        if (!draw_item(rng, shapes[i], &chains, backend, &items[i]))
            return false;
        test_defer(free_buffer, &traces[i].resolved);
        inputs[i] = items[i].input.view;
        seeds[i] = items[i].seed;
        for (int v = 0; v < variants; v++)
            outputs[i * variants + v] = items[i].outputs[v].view;
    }

    const Run run = {chains.pipeline, inputs,         outputs,         count,
                     !one_in(rng, 3), .seeds = seeds, .traces = traces};
    if (pipeline_run(executor, &run))
        ck_abort_msg("%.1500s: %s", chains.texts[0], imgpipe_error());

    bool varied = false;
    for (int i = 0; i < count; i++) {
        check_item(&items[i], &chains,
                   test_printf("%s, image %d of %d", run.fuse ? "fused" : "unfused", i + 1, count));
        ck_assert_str_eq(buffer_text(&traces[i].resolved), buffer_text(&items[i].trace.resolved));
        varied |= !is_flat(&items[i].expected[0]);
    }
    const imgpipe_view again = view_after(executor, buffer_text(&traces->resolved), &items->source);
    assert_same_pixels(&items->expected[0], &again,
                       test_printf("%.1500s, resolved", chains.texts[0]));
    return varied;
}

TEST(chains_match_the_reference, .count = SEEDS, .backends = FAST_BACKENDS)
{
    Rng rng = {(uint64_t)_i};
    Executor *executor = backend_open(backend, _i % 2 ? 3 : 1);
    const int batches = test_is_light() ? 20 : 100;
    int varied = 0;
    for (int i = 0; i < batches; i++) {
        const size_t mark = test_mark();
        varied += run_batch(&rng, executor, backend);
        test_release(mark);
    }
    ck_assert_msg(3 * varied > batches, "only %d of %d batches had a picture left", varied,
                  batches);
}
