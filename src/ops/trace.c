/* Where a resolved chain takes a point of its input. */
#include <math.h>
#include <string.h>

#include "src/ops/geometry.h"
#include "src/ops/resolve.h"
#include "src/ops/spell.h"

typedef struct Homography {
    double at[3][3];
} Homography;

static Homography product(Homography a, Homography b)
{
    Homography result = {0};
    for (int i = 0; i < 27; i++)
        result.at[i / 9][i / 3 % 3] += a.at[i / 9][i % 3] * b.at[i % 3][i / 3 % 3];
    return result;
}

static Homography matrix_of_move(const Move *move, imgpipe_shape from, imgpipe_shape to)
{
    const imgpipe_shape oriented = shape_upright(from, move->orientation);
    const int swaps = orientation_swaps_axes(move->orientation);
    const bool leftwards = orientation_goes_left(move->orientation),
               upwards = orientation_goes_up(move->orientation);
    Homography matrix = {
        {{0, 0, leftwards * oriented.width - move_start(move->x, oriented.width, to.width)},
         {0, 0, upwards * oriented.height - move_start(move->y, oriented.height, to.height)},
         {0, 0, 1}}};
    matrix.at[0][swaps] = leftwards ? -1 : 1;
    matrix.at[1][!swaps] = upwards ? -1 : 1;
    return matrix;
}

static Homography matrix_of_rotation(const Rotation *rotation, imgpipe_shape from, imgpipe_shape to)
{
    const double c = ldexp(rotation->cos, -ROTATION_BITS), s = ldexp(rotation->sin, -ROTATION_BITS);
    return (Homography){{{c, -s, (to.width - c * from.width + s * from.height) / 2},
                         {s, c, (to.height - s * from.width - c * from.height) / 2},
                         {0, 0, 1}}};
}

static Homography matrix_of_warp(const Op *op)
{
    const Homography to_centres = {{{1, 0, -0.5}, {0, 1, -0.5}, {0, 0, 1}}},
                     to_corners = {{{1, 0, 0.5}, {0, 1, 0.5}, {0, 0, 1}}};
    Homography given;
    warp_matrix(op, given.at);
    return product(to_corners, product(given, to_centres));
}

/* An op that neither moves nor warps is taken to scale the image to its result's size. */
static Homography matrix_of(const Resolver *resolver, int node)
{
    const Op *op = pipeline_op(resolver->pipeline, node);
    const Node *own = &resolver->nodes[node];
    const imgpipe_shape from = resolve_full_shape(resolver, op->from),
                        to = resolve_full_shape(resolver, node);
    const KernelKind kind =
        op->type->numbers ? op->type->kernel(op, from.format).kind : KERNEL_NONE;
    if (kind == KERNEL_MOVE)
        return matrix_of_move(&own->numbers.move, from, to);
    if (kind == KERNEL_WARP)
        return own->numbers.warp.kind == WARP_ROTATION
                   ? matrix_of_rotation(&own->numbers.warp.rotation, from, to)
                   : matrix_of_warp(op);
    return (Homography){
        {{(double)to.width / from.width}, {0, (double)to.height / from.height}, {0, 0, 1}}};
}

static Homography transform_of(const Resolver *resolver, int output)
{
    Homography all = {{{1}, {0, 1}, {0, 0, 1}}};
    for (int node = resolver->pipeline->outputs[output]; node;
         node = pipeline_op(resolver->pipeline, node)->from)
        all = product(all, matrix_of(resolver, node));
    return all;
}

imgpipe_status resolve_trace(const Resolver *resolver, int output, Trace *trace)
{
    for (int i = 0; i < resolver->pipeline->output_count; i++) {
        const Homography all = transform_of(resolver, i);
        if (i == output)
            memcpy(trace->transform, &all, sizeof(all));
        for (int axis = 0; axis < 2; axis++)
            trace->scales[i][axis] = hypotl(all.at[axis][0], all.at[axis][1]);
    }
    return spell_resolved(&trace->resolved, resolver, output);
}
