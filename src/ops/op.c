#include "src/ops/op.h"

#include "kernels/pixel.h"
#include "src/core/error.h"

const OpType *op_type_at(size_t index)
{
    static const OpType *const families[] = {
        colour_ops, point_ops, histogram_ops, filter_ops, morphology_ops, geometry_ops, layout_ops};
    for (size_t family = 0; family < COUNT_OF(families); family++)
        for (const OpType *type = families[family]; type->name; type++)
            if (!index--)
                return type;
    return NULL;
}

size_t op_type_count(void)
{
    size_t count = 0;
    while (op_type_at(count))
        count++;
    return count;
}

int op_param_count(const OpType *type)
{
    int count = 0;
    while (count < OP_MAX_PARAMS && type->params[count].name)
        count++;
    return count;
}

imgpipe_format op_widened_format(const Op *op, imgpipe_format input, imgpipe_format origin)
{
    int format = (int)input | (op->traits & OP_NEEDS_16BIT ? FORMAT_WIDE : 0);
    const bool is_bgr = format_colours(origin) == 1 ? op->gray_to_bgr : format_is_bgr(origin);
    if ((op->traits & OP_NEEDS_COLOUR) && format_colours(input) == 1)
        format = (format + 2) | (is_bgr ? FORMAT_BGR : 0);
    return (imgpipe_format)format;
}

imgpipe_format op_output_format(const Op *op, imgpipe_format input, imgpipe_format origin)
{
    imgpipe_format format = op_widened_format(op, input, origin);
    if (op->traits & (OP_MAKES_MASK | OP_MAKES_OPAQUE))
        format = format_opaque(format);
    if (op->traits & (OP_NEEDS_GRAY | OP_MAKES_GRAY))
        format = format_gray(format);
    if (op->traits & (OP_NEEDS_8BIT | OP_MAKES_MASK))
        format = format_narrow(format);
    return format;
}

imgpipe_status op_output_shape(const Op *op, imgpipe_shape *shape, imgpipe_format origin)
{
    shape->format = op_output_format(op, shape->format, origin);
    if (!op->type->size)
        return IMGPIPE_OK;
    TRY(op->type->size(op, shape));
    return shape_check(*shape) ? fail(IMGPIPE_ERROR_LIMIT, "%s: a result of %dx%d is too large",
                                      op->type->name, shape->width, shape->height)
                               : IMGPIPE_OK;
}

int op_level(const Op *op, int x, int max)
{
    if (op->type->level)
        return op->type->level(op, x, max);
    const Affine line = op->type->affine(op, max);
    return pixel_affine(x, line.gain, line.offset, max);
}
