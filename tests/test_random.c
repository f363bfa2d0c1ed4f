/* Chains drawn from the op table, on awkward images: every fast path must equal the reference. */
#include <math.h>
#include <string.h>

#include "src/ops/op.h"
#include "tests/harness.h"

enum { SEEDS = 8, MAX_BATCH = 5 };

static bool one_in(Rng *rng, int n)
{
    return rng_int(rng, 1, n) == 1;
}

/* Mostly modest, since a chain of extremes leaves nothing but black or white to compare. */
static double draw_number(Rng *rng, const Param *param)
{
    if (one_in(rng, 16))
        return one_in(rng, 2) ? param->min : param->max;
    const bool is_level = param->min == 0 && param->max == 255;
    const double reach = is_level || one_in(rng, 8) ? 255 : 2;
    const double lo = fmax(param->min, -reach / 2), hi = fmin(param->max, fmax(lo, 0) + reach);
    const double number = rng_real(rng, lo, hi);
    return one_in(rng, 3) ? ceil(number) : number;
}

static const char *draw_arg(Rng *rng, const Param *param)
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
    default:
        text = test_printf("%.3f", draw_number(rng, param));
        break;
    }
    return text;
}

/* Arguments that are each in range may not go together, so this draws until the parser agrees. */
static const char *draw_op(Rng *rng)
{
    int count = 0;
    while (op_type_at(count))
        count++;
    const OpType *type = op_type_at(rng_int(rng, 0, count - 1));
    for (int attempt = 0; attempt < 1000; attempt++) {
        const char *op = type->name;
        const bool defaults = one_in(rng, 3);
        for (const Param *param = type->params; param < type->params + op_param_count(type);
             param++)
            if (!defaults || !param->fallback)
                op = test_printf("%s:%s=%s", op, param->name, draw_arg(rng, param));
        imgpipe_pipeline *pipeline = NULL;
        const imgpipe_status status = imgpipe_parse(NULL, op, &pipeline);
        imgpipe_pipeline_free(pipeline);
        if (!status)
            return op;
    }
    ck_abort_msg("no valid arguments for %s: %s", type->name, imgpipe_error());
}

static const char *draw_chain(Rng *rng)
{
    const char *chain = "";
    for (int n = one_in(rng, 10) ? rng_int(rng, 0, 20) : rng_int(rng, 1, 4); n > 0; n--)
        chain = test_printf("%s%s%s", chain, *chain ? "," : "", draw_op(rng));
    return chain;
}

static imgpipe_shape draw_shape(Rng *rng, imgpipe_format format)
{
    static const struct {
        int one_in, width, height;
    } limits[] = {{12, 1, 1}, {12, 1, 90}, {8, 9000, 4}, {40, 900, 500}, {1, 140, 20}};
    size_t i = 0;
    while (!one_in(rng, limits[i].one_in))
        i++;
    const int height =
        rng_int(rng, 1, test_is_light() ? imin(limits[i].height, 20) : limits[i].height);
    return (imgpipe_shape){rng_int(rng, 1, limits[i].width), height, format};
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

typedef struct Item {
    imgpipe_view source, expected;
    Canvas input, output;
    bool in_place;
} Item;

static Item draw_item(Rng *rng, imgpipe_format format, const char *chain, Backend backend)
{
    const imgpipe_shape shape = draw_shape(rng, format);
    Item item = {.source = one_in(rng, 2) ? view_noise(shape, rng) : view_dull(shape, rng)};
    item.expected = view_after(backend_open(BACKEND_REFERENCE, 1), chain, &item.source);
    item.input = item.output = canvas_new(&item.source, draw_placement(rng, format, backend));
    item.in_place = shape_equal(shape, item.expected.shape) && one_in(rng, 3);
    if (!item.in_place) {
        const imgpipe_view junk = view_noise(item.expected.shape, rng);
        item.output = canvas_new(&junk, draw_placement(rng, junk.shape.format, backend));
    }
    return item;
}

static const char *describe(const imgpipe_view *view)
{
    return test_printf("%s %s at %d mod 64, stride %td", view->memory ? "CUDA" : "host",
                       format_name(view->shape.format), (int)((uintptr_t)view->data % 64),
                       view->stride);
}

static bool is_flat(const imgpipe_view *packed)
{
    const size_t pixel = format_pixel_size(packed->shape.format);
    const uint8_t *bytes = packed->data;
    return memcmp(bytes, bytes + pixel, shape_size(packed->shape) - pixel) == 0;
}

/* Returns whether any result had more than one colour. */
static bool run_batch(Rng *rng, Executor *executor, Backend backend)
{
    const char *chain = draw_chain(rng);
    const int count = one_in(rng, 2) ? 1 : rng_int(rng, 2, MAX_BATCH);
    Item items[MAX_BATCH];
    imgpipe_view inputs[MAX_BATCH], outputs[MAX_BATCH];
    imgpipe_format format = IMGPIPE_RGB8;
    for (int i = 0; i < count; i++) {
        if (i ? one_in(rng, 2) : !one_in(rng, 6))
            format = ALL_FORMATS[rng_int(rng, 0, FORMAT_COUNT - 1)];
        items[i] = draw_item(rng, format, chain, backend);
        inputs[i] = items[i].input.view;
        outputs[i] = items[i].output.view;
    }

    const Run run = {test_parse(chain), inputs, outputs, count, .fuse = !one_in(rng, 3)};
    if (executor_run(executor, &run))
        ck_abort_msg("%s: %s", chain, imgpipe_error());

    bool varied = false;
    for (int i = 0; i < count; i++) {
        const char *what =
            test_printf("\"%s\", %s, image %d of %d, from %s to %s", chain,
                        run.fuse ? "fused" : "unfused", i + 1, count, describe(&inputs[i]),
                        items[i].in_place ? "itself" : describe(&outputs[i]));
        assert_canvas(&items[i].expected, &items[i].output, what);
        if (!items[i].in_place)
            assert_canvas(&items[i].source, &items[i].input, test_printf("input of %s", what));
        varied |= !is_flat(&items[i].expected);
    }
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
