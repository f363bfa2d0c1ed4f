#include "src/ops/reference.h"

#include <stdlib.h>

#include "src/base/error.h"
#include "src/ops/colour.h"
#include "src/ops/plain.h"

/* Pixels, which are its own if it has a buffer. */
typedef struct Value {
    imgpipe_view view;
    Buffer pixels;
} Value;

static imgpipe_status value_new(Value *value, imgpipe_shape shape)
{
    TRY(buffer_reset(&value->pixels, shape_size(shape)));
    value->view = view_packed(value->pixels.data, shape, IMGPIPE_HOST);
    return IMGPIPE_OK;
}

typedef void Conversion(const imgpipe_view *in, const imgpipe_view *out);

static imgpipe_status replace(Value *value, imgpipe_format format, Conversion *conversion)
{
    Value result = {0};
    TRY(value_new(&result, shape_as(value->view.shape, format)));
    conversion(&value->view, &result.view);
    buffer_free(&value->pixels);
    *value = result;
    return IMGPIPE_OK;
}

static imgpipe_status convert(Value *value, imgpipe_format format, Conversion *conversion)
{
    return format == value->view.shape.format ? IMGPIPE_OK : replace(value, format, conversion);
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

static imgpipe_status apply_kernel(const Kernel *kernel, Node *node, const imgpipe_view *in,
                                   const imgpipe_view *other, const imgpipe_view *out)
{
    switch (kernel->kind) {
    case KERNEL_STENCIL:
        return plain_stencil(&kernel->stencil, in, out);
    case KERNEL_BILATERAL:
        plain_bilateral(kernel->bilateral, in, out);
        return IMGPIPE_OK;
    case KERNEL_CANNY:
        return plain_canny(kernel->canny, in, out);
    case KERNEL_CLAHE:
        return plain_clahe(kernel->clahe, in, out);
    case KERNEL_COMBINE:
        plain_combine(kernel->combine, in, other, out);
        return IMGPIPE_OK;
    case KERNEL_OVERLAY:
        plain_overlay(kernel->overlay, in, other, out);
        return IMGPIPE_OK;
    case KERNEL_SPACE:
        plain_space(kernel->space, in, out);
        return IMGPIPE_OK;
    case KERNEL_ICC:
        plain_icc(node->numbers.icc, in, out);
        return IMGPIPE_OK;
    case KERNEL_ADJUST:
        plain_adjust(&node->numbers.adjustment, in, out);
        return IMGPIPE_OK;
    case KERNEL_RESIZE:
        plain_resize(kernel->filter, in, out);
        return IMGPIPE_OK;
    case KERNEL_RESAMPLE:
        return plain_resample(kernel->resample.filter, in, out);
    case KERNEL_MOVE:
        plain_move(&node->numbers.move, kernel->fill, in, out);
        return IMGPIPE_OK;
    case KERNEL_WARP:
        plain_warp(&node->numbers.warp, kernel->fill, in, out);
        return IMGPIPE_OK;
    case KERNEL_SIEVE:
        return plain_sieve(kernel->sieve, in, out);
    case KERNEL_SKEW:
        return plain_skew(kernel->steepest, in, &node->findings.slope);
    case KERNEL_BOUNDS:
        node->findings.bounds = plain_bounds(kernel->fuzz, in);
        return IMGPIPE_OK;
    default:
        return fail(IMGPIPE_ERROR_UNSUPPORTED, "the reference has no kernel of kind %d",
                    kernel->kind);
    }
}

static imgpipe_status apply_op(const Op *op, Node *node, imgpipe_format origin, Value *in,
                               Value *other, Value *out)
{
    if (op->traits & OP_MAKES_MASK)
        TRY(convert(in, format_opaque(in->view.shape.format), reference_flatten));
    if (op->traits & OP_NEEDS_GRAY)
        TRY(convert(in, format_gray(in->view.shape.format), reference_gray));
    if (op->traits & OP_NEEDS_8BIT)
        TRY(convert(in, format_narrow(in->view.shape.format), reference_narrow));
    const imgpipe_format format = op_widened_format(op, in->view.shape.format, origin);
    TRY(convert(in, format, reference_convert));
    if (op->other != NO_NODE)
        TRY(convert(other, op_operand_format(op, format, other->view.shape.format),
                    reference_convert));
    const bool weighs =
        (op->traits & OP_WEIGHTS_BY_ALPHA) && format_has_alpha(format) && !node->numbers.is_idle;
    if (weighs)
        TRY(replace(in, format, reference_premultiply));

    TRY(value_new(out, node->shape));
    if (op->type->kernel) {
        const Kernel kernel = op->type->kernel(op, format);
        TRY(apply_kernel(&kernel, node, &in->view, &other->view, &out->view));
    } else if (op->type->reference) {
        TRY(op->type->reference(op, &in->view, &out->view));
    } else if (op_is_point(op)) {
        apply_point_op(op, &in->view, &out->view);
    } else {
        view_copy(&out->view, &in->view);
    }
    return weighs ? replace(out, format, reference_unpremultiply) : IMGPIPE_OK;
}

static bool is_needed_after(const imgpipe_pipeline *pipeline, int node, int now)
{
    bool is_needed = false;
    for (int i = 0; i < pipeline->output_count; i++)
        is_needed |= pipeline->outputs[i] == node;
    for (const Op *op = pipeline->ops + now; op < pipeline->ops + pipeline->count; op++)
        is_needed |= op->from == node || op->other == node;
    return is_needed;
}

static imgpipe_status run_node(const Resolver *resolver, Value *values, int node)
{
    const imgpipe_pipeline *pipeline = resolver->pipeline;
    Op op = *pipeline_op(pipeline, node);
    if (op_measures(&op)) {
        const imgpipe_view *in = &values[op.from].view;
        const Kernel kernel =
            op_as_written(&op)->type->measure(op_as_written(&op), in->shape.format);
        TRY(apply_kernel(&kernel, &resolver->nodes[node], in, in, in));
    }
    TRY(resolve_node(resolver, node, &op));
    if (op.file) {
        values[node].view = op.file->image->view;
        return IMGPIPE_OK;
    }
    const int reads[] = {op.from, op.other == NO_NODE ? op.from : op.other};
    Value inputs[] = {{.view = values[reads[0]].view}, {.view = values[reads[1]].view}};
    const imgpipe_status status = apply_op(&op, &resolver->nodes[node], values[0].view.shape.format,
                                           &inputs[0], &inputs[1], &values[node]);
    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        buffer_free(&inputs[i].pixels);
        if (!is_needed_after(pipeline, reads[i], node))
            buffer_vacate(&values[reads[i]].pixels);
    }
    return status;
}

static imgpipe_status run_image(const Run *run, size_t image, Node *nodes, Value *values)
{
    const imgpipe_pipeline *pipeline = run->pipeline;
    const Resolver resolver = run_resolver(run, image, nodes);
    values[0].view = run->inputs[image];
    nodes[0].shape = values[0].view.shape;
    for (int node = 1; node <= pipeline->count; node++)
        TRY(run_node(&resolver, values, node));
    for (int i = 0; i < pipeline->output_count; i++) {
        const imgpipe_view *result = &values[pipeline->outputs[i]].view;
        imgpipe_view output;
        TRY(run_output(run, image, i, result->shape, &output));
        if (run->tensor)
            plain_tensor(run->tensor, result, output.data);
        else
            view_copy(&output, result);
    }
    return run->traces ? resolve_trace(&resolver, 0, &run->traces[image]) : IMGPIPE_OK;
}

imgpipe_status reference_run(const Run *run)
{
    const size_t count = (size_t)run->pipeline->count + 1;
    imgpipe_status status = IMGPIPE_OK;
    for (size_t image = 0; image < run->count && !status; image++) {
        Node *nodes = calloc(count, sizeof(*nodes));
        Value *values = calloc(count, sizeof(*values));
        status = nodes && values ? run_image(run, image, nodes, values) : fail_memory();
        for (size_t i = 0; values && i < count; i++)
            buffer_vacate(&values[i].pixels);
        free(values);
        free(nodes);
    }
    return status;
}

static void reference_close(Executor *executor)
{
    (void)executor;
}

imgpipe_status reference_open(Executor **executor)
{
    static Executor stateless = {"reference", .close = reference_close};
    *executor = &stateless;
    return IMGPIPE_OK;
}
