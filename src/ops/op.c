#include "src/ops/op.h"

#include "kernels/pixel.h"

const OpType *op_type_at(size_t index)
{
    static const OpType *const families[] = {colour_ops, point_ops, histogram_ops};
    for (size_t family = 0; family < COUNT_OF(families); family++)
        for (const OpType *type = families[family]; type->name; type++)
            if (!index--)
                return type;
    return NULL;
}

int op_param_count(const OpType *type)
{
    int count = 0;
    while (count < OP_MAX_PARAMS && type->params[count].name)
        count++;
    return count;
}

imgpipe_format op_output_format(const Op *op, imgpipe_format input)
{
    imgpipe_format format = input;
    if (op->traits & OP_MAKES_MASK)
        format = format_opaque(format);
    if (op->traits & (OP_NEEDS_GRAY | OP_MAKES_GRAY))
        format = format_gray(format);
    if (op->traits & (OP_NEEDS_8BIT | OP_MAKES_MASK))
        format = format_narrow(format);
    return format;
}

int op_level(const Op *op, int x, int max)
{
    if (op->type->level)
        return op->type->level(op, x, max);
    const Affine line = op->type->affine(op, max);
    return pixel_affine(x, line.gain, line.offset, max);
}
