/* Ops on two images. */
#include "src/ops/colour.h"
#include "src/ops/op.h"
#include "src/ops/plain.h"

void plain_combine(Combine combine, const imgpipe_view *in, const imgpipe_view *other,
                   const imgpipe_view *out)
{
    for (int y = 0; y < out->shape.height; y++)
        for (int x = 0; x < out->shape.width; x++)
            for (int c = 0; c < format_colours(out->shape.format); c++)
                view_set(out, x, y, c,
                         combine_level(combine, view_get(in, x, y, c), view_get(other, x, y, c)));
    reference_carry_alpha(in, out);
}

static Kernel absdiff(const Op *op, imgpipe_format format)
{
    (void)op, (void)format;
    return (Kernel){KERNEL_COMBINE, .combine = COMBINE_ABSDIFF};
}

const OpType arithmetic_ops[] = {
    {
        .name = "absdiff",
        .summary = "How far each level is from another image's",
        .opencv = "absdiff",
        .example = "absdiff:(blur:15)",
        .traits = OP_KEEPS_LEVELS,
        .params = {{"operand", PARAM_IMAGE, NULL, "of the same size; its alpha is ignored", 0, 0,
                    NULL}},
        .kernel = absdiff,
    },
    {0},
};
