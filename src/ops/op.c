#include "src/ops/op.h"

#include "kernels/pixel.h"

const OpType *op_type_at(size_t index)
{
    static const OpType *const families[] = {
        colour_ops,   space_ops,     adjust_ops,     point_ops,     histogram_ops,
        filter_ops,   bilateral_ops, morphology_ops, scan_ops,      size_ops,
        geometry_ops, warp_ops,      layout_ops,     arithmetic_ops};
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
    int format = (int)input | (op->traits & OP_NEEDS_16BIT ? FORMAT_16BIT : 0);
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

Op op_beside(const Op *op, imgpipe_format operand)
{
    Op beside = *op;
    beside.traits |= (format_colours(operand) == 3 ? OP_NEEDS_COLOUR : 0) |
                     (format_is_16bit(operand) ? OP_NEEDS_16BIT : 0);
    return beside;
}

imgpipe_format op_operand_format(const Op *op, imgpipe_format format, imgpipe_format operand)
{
    return op->traits & OP_TAKES_PICTURE
               ? (imgpipe_format)((int)format_opaque(format) + format_has_alpha(operand))
               : format;
}

static bool keeps_mask(const Op *op, imgpipe_format format)
{
    if (op_is_point(op))
        return op_level(op, 0, 255) % 255 == 0 && op_level(op, 255, 255) % 255 == 0;
    return (op->traits & OP_KEEPS_LEVELS) ||
           ((op->traits & OP_KEEPS_MASK) && format_colours(format) == 1);
}

bool op_leaves_mask(const Op *op, imgpipe_format format, bool from_mask)
{
    return (op->traits & OP_MAKES_MASK) || (from_mask && keeps_mask(op, format));
}

/* SplitMix64. Draws are promised to repeat, so this must never change. */
double facts_draw(Facts *facts)
{
    uint64_t z = facts->random += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return ldexp((double)((z ^ z >> 31) >> 11), -53);
}

int op_level(const Op *op, int x, int max)
{
    if (op->type->level)
        return op->type->level(op, x, max);
    const Affine line = op->type->affine(op, max);
    return pixel_affine(x, line.gain, line.offset, max);
}
