#include "tests/ops/random_chain.h"

#include <math.h>
#include <string.h>

#include "src/ops/pipeline.h"

#define OPERAND_FILE "images/ops/before/badge.png"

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
    const int last = (int)op_type_count() - 1;
    const OpType *type = op_type_at(rng_int(rng, 0, last));
    /* Ops that measure take the planner's rarest paths, so they come up more often. */
    for (int again = 0; again < 3 && !type->measure; again++)
        type = op_type_at(rng_int(rng, 0, last));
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

const char *draw_chain(Rng *rng, int depth)
{
    const char *chain = "";
    for (int n = depth             ? rng_int(rng, 0, 2)
                 : one_in(rng, 10) ? rng_int(rng, 0, 20)
                                   : rng_int(rng, 1, 4);
         n > 0; n--)
        chain = test_printf("%s%s%s", chain, *chain ? "," : "", draw_op(rng, depth));
    return chain;
}
