/* Ops that map an image by a matrix. The inverses are rounded step by step as OpenCV's are. */
#include "src/base/error.h"
#include "src/ops/geometry.h"

enum { MATRIX, SIZE, FILTER, COLOUR };
enum { AFFINE_ENTRIES = 6, PERSPECTIVE_ENTRIES = 9 };

#define MAX_ENTRY 1e12

void warp_matrix(const Op *op, double matrix[3][3])
{
    const Arg *given = &op->args[MATRIX];
    for (int i = 0; i < PERSPECTIVE_ENTRIES; i++)
        matrix[i / 3][i % 3] = i < given->count ? given->list[i] : i == PERSPECTIVE_ENTRIES - 1;
}

/* The two products whose difference is an entry's cofactor. */
static double cross(double m[3][3], int row, int column, int second)
{
    return m[(row + 1) % 3][(column + 1 + second) % 3] *
           m[(row + 2) % 3][(column + 2 - second) % 3];
}

static double cofactor(double m[3][3], int row, int column)
{
    return cross(m, row, column, 0) - cross(m, row, column, 1);
}

static double determinant(double m[3][3])
{
    return m[0][0] * cofactor(m, 0, 0) + m[0][1] * cofactor(m, 0, 1) + m[0][2] * cofactor(m, 0, 2);
}

/* Decimals round, so a determinant that is tiny beside its terms counts as 0. */
static bool is_singular(double m[3][3])
{
    double terms = 0;
    for (int i = 0; i < 6; i++)
        terms += fabs(m[0][i / 2] * cross(m, 0, i / 2, i % 2));
    return fabs(determinant(m)) <= fmax(1e-12 * terms, 1e-100);
}

static Numbers warp_numbers(const Op *op)
{
    Warping warp = {op->args[MATRIX].count == AFFINE_ENTRIES ? WARP_AFFINE : WARP_PERSPECTIVE,
                    .is_nearest = op_whole(op, FILTER)};
    double m[3][3];
    warp_matrix(op, m);
    const double scale = 1 / determinant(m);
    for (int i = 0; i < PERSPECTIVE_ENTRIES; i++)
        warp.inverse[i / 3][i % 3] = cofactor(m, i % 3, i / 3) * scale;
    for (int i = 0; warp.kind == WARP_AFFINE && i < 2; i++)
        warp.inverse[i][2] = -warp.inverse[i][0] * m[0][2] - warp.inverse[i][1] * m[1][2];
    return (Numbers){.warp = warp};
}

static const char *check_inverse(const Op *op)
{
    double m[3][3];
    warp_matrix(op, m);
    return is_singular(m) ? "the matrix has no inverse: it flattens the image to a line or a point"
                          : NULL;
}

static const char *affine_check(const Op *op)
{
    return op->args[MATRIX].count == AFFINE_ENTRIES ? check_inverse(op)
                                                    : "the matrix needs 6 numbers, in 2 rows of 3";
}

static const char *perspective_check(const Op *op)
{
    return op->args[MATRIX].count == PERSPECTIVE_ENTRIES
               ? check_inverse(op)
               : "the matrix needs 9 numbers, in 3 rows of 3";
}

static bool has_size(const Op *op)
{
    return op_number(op, SIZE) != ARG_UNSET;
}

static unsigned warp_traits(const Op *op)
{
    return (has_size(op) ? OP_FIXES_SIZE : 0) |
           (op_whole(op, FILTER) && is_black_or_white(&op->args[COLOUR]) ? OP_KEEPS_LEVELS : 0);
}

static imgpipe_status warp_size(const Op *op, imgpipe_shape *shape)
{
    const imgpipe_shape from = *shape;
    const double *size = op->args[SIZE].items;
    if (has_size(op))
        *shape = (imgpipe_shape){(int)size[ITEM_WIDTH], (int)size[ITEM_HEIGHT], from.format};
    if (imax(from.width, from.height) > MAX_SIDE)
        return fail(IMGPIPE_ERROR_LIMIT, "%s: the image is %dx%d, and a side may be at most %d",
                    op->type->name, from.width, from.height, MAX_SIDE);
    const Warping warp = warp_numbers(op).warp;
    for (int i = 0; warp.kind == WARP_AFFINE && i < 2; i++) {
        const double *row = warp.inverse[i];
        if (fabs(row[0]) * (shape->width + WARP_OVERHANG) +
                fabs(row[1]) * (shape->height + WARP_OVERHANG) + fabs(row[2]) >
            WARP_MAX_REACH)
            return fail(IMGPIPE_ERROR_LIMIT,
                        "affine: the matrix shrinks or shifts so much that a result of %dx%d "
                        "would reach over %d pixels from the image's corner",
                        shape->width, shape->height, WARP_MAX_REACH);
    }
    return IMGPIPE_OK;
}

static Kernel warp_kernel(const Op *op, imgpipe_format format)
{
    return (Kernel){KERNEL_WARP, .fill = fill_of(op, COLOUR, format)};
}

static const Choice filters[] = {{"linear", 0}, {"nearest", 0}, {0}};

#define WARP_PARAMS(help)                                                                          \
    {                                                                                              \
        {"matrix", PARAM_LIST, NULL, help, -MAX_ENTRY, MAX_ENTRY, NULL},                           \
            {"size", PARAM_BOX, "same", "of the result", 1, MAX_SIDE, NULL},                       \
            {"filter", PARAM_CHOICE, "linear", "linear takes steps of 1/32 pixel", 0, 0, filters}, \
            FILL                                                                                   \
    }

const OpType warp_ops[] = {
    {
        .name = "affine",
        .summary = "Translate, rotate, scale and shear by a matrix",
        .opencv = "warpAffine of version 4",
        .example = "affine:0.9/0.2/-5/-0.1/0.9/15",
        .params =
            WARP_PARAMS("2 rows of 3, from input to output; 0, 0 is the first pixel's centre"),
        .check = affine_check,
        .more_traits = warp_traits,
        .size = warp_size,
        .kernel = warp_kernel,
        .numbers = warp_numbers,
    },
    {
        .name = "perspective",
        .summary = "Change the point of view by a matrix",
        .opencv = "warpPerspective of version 4",
        .example = "perspective:1/0.2/0/0/1.2/0/0/0.002/1",
        .params =
            WARP_PARAMS("3 rows of 3, from input to output; 0, 0 is the first pixel's centre"),
        .check = perspective_check,
        .more_traits = warp_traits,
        .size = warp_size,
        .kernel = warp_kernel,
        .numbers = warp_numbers,
    },
    {0},
};
