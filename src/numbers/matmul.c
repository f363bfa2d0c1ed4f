/* Matrix products: checks the call and picks the way. The reference is here too. */
#include "src/numbers/matmul.h"

#include "src/base/error.h"

static imgpipe_status check_matrix(const imgpipe_view *view, const char *name)
{
    const imgpipe_status status = view_check_any(view);
    if (status)
        return fail(status, "%s: %s", name, imgpipe_error());
    if (!format_is_number(view->shape.format))
        return fail(IMGPIPE_ERROR_ARGUMENT, "%s is %s, but a matrix is INT32, FLOAT or DOUBLE",
                    name, format_name(view->shape.format));
    return IMGPIPE_OK;
}

/* Goes row by row, since blocks of one larger matrix may interleave without touching. */
static bool overlap(const imgpipe_view *one, const imgpipe_view *other)
{
    const size_t size = shape_row_size(other->shape), rows = (size_t)other->shape.height;
    const size_t pitch = rows > 1 ? view_pitch(other) : size;
    const uintptr_t start = (uintptr_t)view_lowest(other);
    const uintptr_t one_start = (uintptr_t)view_lowest(one);
    if (one->memory != other->memory || one_start >= start + (rows - 1) * pitch + size)
        return false;
    for (int y = one->shape.height - 1; y >= 0; y--) {
        const uintptr_t row = one_start + (size_t)y * view_pitch(one);
        const uintptr_t end = row + shape_row_size(one->shape);
        if (end <= start)
            break;
        const size_t nearest = size_min((end - 1 - start) / pitch, rows - 1);
        if (start + nearest * pitch + size > row)
            return true;
    }
    return false;
}

imgpipe_status matmul_check(const imgpipe_view *a, const imgpipe_view *b,
                            const imgpipe_view *product)
{
    TRY(check_matrix(a, "matrix a"));
    TRY(check_matrix(b, "matrix b"));
    TRY(check_matrix(product, "the product"));
    if (a->shape.format != b->shape.format || a->shape.format != product->shape.format)
        return fail(IMGPIPE_ERROR_ARGUMENT, "the matrices must have one format, not %s, %s and %s",
                    format_name(a->shape.format), format_name(b->shape.format),
                    format_name(product->shape.format));
    if (a->shape.width != b->shape.height)
        return fail(IMGPIPE_ERROR_ARGUMENT, "matrix a has %d columns, but matrix b has %d rows",
                    a->shape.width, b->shape.height);
    if (product->shape.height != a->shape.height || product->shape.width != b->shape.width)
        return fail(IMGPIPE_ERROR_ARGUMENT,
                    "the product must have %d rows and %d columns, not %d and %d", a->shape.height,
                    b->shape.width, product->shape.height, product->shape.width);
    if (overlap(product, a) || overlap(product, b))
        return fail(IMGPIPE_ERROR_ARGUMENT, "the product overlaps matrix %s",
                    overlap(product, a) ? "a" : "b");
    return IMGPIPE_OK;
}

/* Integers are unsigned here, so that they wrap, and floats are summed as doubles. */
static void multiply_plainly(const Matmul *matmul, int x, int y)
{
    const imgpipe_format format = matmul->product.shape.format;
    uint32_t whole = 0;
    double real = 0;
    for (int k = 0; k < matmul->a.shape.width; k++) {
        const void *a = view_pixel(&matmul->a, k, y), *b = view_pixel(&matmul->b, x, k);
        if (format == IMGPIPE_INT32)
            whole += *(const uint32_t *)a * *(const uint32_t *)b;
        else if (format == IMGPIPE_FLOAT)
            real += (double)*(const float *)a * *(const float *)b;
        else
            real += *(const double *)a * *(const double *)b;
    }
    void *to = view_pixel(&matmul->product, x, y);
    if (format == IMGPIPE_INT32)
        *(uint32_t *)to = whole;
    else if (format == IMGPIPE_FLOAT)
        *(float *)to = (float)real;
    else
        *(double *)to = real;
}

imgpipe_status matmul_run(Executor *executor, DeviceKind kind, const Matmul *matmul, void *stream)
{
    if (executor->matmul)
        return executor->matmul(executor, matmul, stream);
    if (kind == DEVICE_REFERENCE) {
        for (int y = 0; y < matmul->product.shape.height; y++)
            for (int x = 0; x < matmul->product.shape.width; x++)
                multiply_plainly(matmul, x, y);
        return IMGPIPE_OK;
    }
    if (matmul_by_blas(matmul))
        return IMGPIPE_OK;
    return matmul_by_tiles(cpu_threads(executor), matmul);
}
