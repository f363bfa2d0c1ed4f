#include "src/ops/reference.h"

#include <stdlib.h>

#include "src/core/buffer.h"
#include "src/core/error.h"
#include "src/ops/colour.h"
#include "src/ops/pipeline.h"
#include "src/ops/plain.h"

typedef struct Reference {
    Executor executor;
    Buffer buffers[2];
    imgpipe_view from, to; /* of the present pass */
    imgpipe_format origin;
} Reference;

/* Starts a pass from the last result into the other buffer. */
static imgpipe_status next_pass(Reference *self, imgpipe_shape shape)
{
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
        TRY(next_pass(self, shape_as(self->to.shape, format)));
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

static imgpipe_status apply_work(const Op *op, const imgpipe_view *in, const imgpipe_view *out)
{
    const Work work = op->type->work(op, in->shape.format);
    if (work.kind == WORK_STENCIL)
        return plain_stencil(&work.stencil, in, out);
    if (work.kind == WORK_CANNY)
        return plain_canny(work.canny, in, out);
    if (work.kind == WORK_CLAHE)
        return plain_clahe(work.clahe, in, out);
    if (work.kind == WORK_RESIZE)
        plain_resize(work.filter, in, out);
    else if (work.kind == WORK_MOVE)
        plain_move(&work.move, in, out);
    else
        plain_turn(&work.turn, in, out);
    return IMGPIPE_OK;
}

static imgpipe_status apply_op(Reference *self, const Op *op)
{
    if (op->traits & OP_MAKES_MASK)
        TRY(convert(self, format_opaque, reference_flatten));
    if (op->traits & OP_NEEDS_GRAY)
        TRY(convert(self, format_gray, reference_gray));
    if (op->traits & OP_NEEDS_8BIT)
        TRY(convert(self, format_narrow, reference_narrow));
    imgpipe_shape shape = self->to.shape;
    shape.format = op_widened_format(op, shape.format, self->origin);
    if (shape.format != self->to.shape.format) {
        TRY(next_pass(self, shape));
        reference_widen(&self->from, &self->to);
    }
    TRY(op_output_shape(op, &shape, self->origin));
    TRY(next_pass(self, shape));
    if (op->type->work)
        return apply_work(op, &self->from, &self->to);
    if (op->type->reference)
        return op->type->reference(op, &self->from, &self->to);
    if (op_is_point(op))
        apply_point_op(op, &self->from, &self->to);
    else
        view_copy(&self->to, &self->from);
    return IMGPIPE_OK;
}

static imgpipe_status reference_run(Executor *executor, const Run *run)
{
    Reference *self = (Reference *)executor;
    for (size_t i = 0; i < run->count; i++) {
        self->to = run->inputs[i];
        self->origin = self->to.shape.format;
        for (int op = 0; op < run->pipeline->count; op++)
            TRY(apply_op(self, &run->pipeline->ops[op]));
        view_copy(&run->outputs[i], &self->to);
    }
    return IMGPIPE_OK;
}

static void reference_rest(Executor *executor)
{
    Reference *self = (Reference *)executor;
    buffer_vacate(&self->buffers[0]);
    buffer_vacate(&self->buffers[1]);
}

static void reference_close(Executor *executor)
{
    reference_rest(executor);
    free(executor);
}

imgpipe_status reference_open(Executor **executor)
{
    Reference *self = calloc(1, sizeof(*self));
    if (!self)
        return fail_memory();
    self->executor = (Executor){"reference", .run = reference_run, .close = reference_close,
                                .rest = reference_rest};
    *executor = &self->executor;
    return IMGPIPE_OK;
}
