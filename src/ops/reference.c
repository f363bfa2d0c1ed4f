#include "src/ops/reference.h"

#include <stdlib.h>

#include "src/core/buffer.h"
#include "src/core/error.h"
#include "src/ops/colour.h"
#include "src/ops/pipeline.h"

typedef struct Reference {
    Executor executor;
    Buffer buffers[2];
    imgpipe_view from, to; /* of the present pass */
} Reference;

/* Starts a pass from the last result into the other buffer. */
static imgpipe_status next_pass(Reference *self, imgpipe_format format)
{
    const imgpipe_shape shape = shape_as(self->to.shape, format);
    Buffer *spare = &self->buffers[self->to.data == self->buffers[0].data];
    TRY(buffer_reset(spare, shape_size(shape)));
    self->from = self->to;
    self->to = view_packed(spare->data, shape, IMGPIPE_HOST);
    return IMGPIPE_OK;
}

static imgpipe_status convert(Reference *self, imgpipe_format (*result)(imgpipe_format),
                              void (*pass)(const imgpipe_view *, const imgpipe_view *))
{
    const imgpipe_format format = result(self->to.shape.format);
    if (format != self->to.shape.format) {
        TRY(next_pass(self, format));
        pass(&self->from, &self->to);
    }
    return IMGPIPE_OK;
}

static void apply_point_op(const Op *op, const imgpipe_view *in, const imgpipe_view *out)
{
    const int max = format_max(in->shape.format);
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            for (int c = 0; c < format_colours(in->shape.format); c++)
                view_set(out, x, y, c, op_level(op, view_get(in, x, y, c), max));
    reference_carry_alpha(in, out);
}

static imgpipe_status apply_op(Reference *self, const Op *op)
{
    if (op->traits & OP_MAKES_MASK)
        TRY(convert(self, format_opaque, reference_flatten));
    if (op->traits & OP_NEEDS_GRAY)
        TRY(convert(self, format_gray, reference_gray));
    if (op->traits & OP_NEEDS_8BIT)
        TRY(convert(self, format_narrow, reference_narrow));
    TRY(next_pass(self, op_output_format(op, self->to.shape.format)));
    if (!op_is_point(op))
        return op->type->reference(op, &self->from, &self->to);
    apply_point_op(op, &self->from, &self->to);
    return IMGPIPE_OK;
}

static imgpipe_status reference_run(Executor *executor, const Run *run)
{
    Reference *self = (Reference *)executor;
    for (size_t i = 0; i < run->count; i++) {
        self->to = run->inputs[i];
        for (int op = 0; op < run->pipeline->count; op++)
            TRY(apply_op(self, &run->pipeline->ops[op]));
        view_copy(&run->outputs[i], &self->to);
    }
    return IMGPIPE_OK;
}

static void reference_close(Executor *executor)
{
    Reference *self = (Reference *)executor;
    buffer_free(&self->buffers[0]);
    buffer_free(&self->buffers[1]);
    free(self);
}

imgpipe_status reference_open(Executor **executor)
{
    Reference *self = calloc(1, sizeof(*self));
    if (!self)
        return fail_memory();
    self->executor = (Executor){"reference", .run = reference_run, .close = reference_close};
    *executor = &self->executor;
    return IMGPIPE_OK;
}
