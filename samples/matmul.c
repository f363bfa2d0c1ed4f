/* Two matrix products, by a naive kernel, the library's tiled one and the CPU: matmul [SIZE] */
#include "sample.h"

/* Whole numbers whose sums are exact in any order, so that every device must agree to the bit. */
static imgpipe_view random_matrix(int rows, int columns, imgpipe_format format)
{
    const imgpipe_view matrix = host_view(columns, rows, format);
    for (int i = 0; i < rows * columns; i++)
        if (format == IMGPIPE_INT32)
            ((int32_t *)matrix.data)[i] = random_bits(10) - (1 << 9);
        else
            ((double *)matrix.data)[i] = random_bits(20) - (1 << 19);
    return matrix;
}

static double element(const imgpipe_view *matrix, int row, int column)
{
    const int i = row * matrix->shape.width + column;
    return matrix->shape.format == IMGPIPE_INT32 ? ((const int32_t *)matrix->data)[i]
                                                 : ((const double *)matrix->data)[i];
}

/* Compares every `step`th row. */
static int compare_rows(const char *what, const imgpipe_view *expected, const imgpipe_view *actual,
                        int step)
{
    bool same = true;
    for (int row = 0; row < expected->shape.height; row += step)
        for (int column = 0; column < expected->shape.width; column++)
            same &= element(expected, row, column) == element(actual, row, column);
    return verdict(what, same);
}

#ifdef HAVE_CUDA
#include "naive.h"

static int check_on_gpu(imgpipe_context *gpu, const imgpipe_view *a, const imgpipe_view *b,
                        const imgpipe_view *expected)
{
    const imgpipe_view gpu_a = device_view(a), gpu_b = device_view(b);
    const imgpipe_view naive = device_view(expected), tiled = device_view(expected);
    const imgpipe_view actual = host_view(b->shape.width, a->shape.height, a->shape.format);
    TIME("GPU, upload", upload(&gpu_a, a), upload(&gpu_b, b));
    TIME("GPU, naive kernel", check_cuda(naive_matmul(&gpu_a, &gpu_b, &naive)), wait_for_gpu());
    TIME("GPU, tiled kernel", check(imgpipe_matmul(gpu, &gpu_a, &gpu_b, &tiled, NULL)));
    TIME("GPU, download", download(&actual, &tiled));

    int mismatch = compare_rows("Tiled kernel", expected, &actual, 1);
    download(&actual, &naive);
    mismatch |= compare_rows("Naive kernel", expected, &actual, 1);
    check_cuda(cudaFree(gpu_a.data));
    check_cuda(cudaFree(gpu_b.data));
    check_cuda(cudaFree(naive.data));
    check_cuda(cudaFree(tiled.data));
    free(actual.data);
    return mismatch;
}
#endif

/* All of the rows would take a plain loop a minute. */
static int check_by_loop(const imgpipe_view *a, const imgpipe_view *b, const imgpipe_view *expected)
{
    const int rows = a->shape.height, columns = b->shape.width, step = rows / 16 + 1;
    const imgpipe_view actual = host_view(columns, rows, IMGPIPE_DOUBLE);
    char label[32];
    (void)snprintf(label, sizeof(label), "plain loop, %d rows", (rows + step - 1) / step);
    TIME(label, {
        for (int row = 0; row < rows; row += step) {
            double *sums = memset((char *)actual.data + row * actual.stride, 0, actual.stride);
            for (int k = 0; k < a->shape.width; k++)
                for (int column = 0; column < columns; column++)
                    sums[column] += element(a, row, k) * element(b, k, column);
        }
    });
    const int mismatch = compare_rows("Plain loop", expected, &actual, step);
    free(actual.data);
    return mismatch;
}

/* A view's width is the matrix's columns, and its height the rows. */
static int multiply(imgpipe_context *gpu, int outer, int inner, imgpipe_format format)
{
    const imgpipe_view a = random_matrix(outer, inner, format);
    const imgpipe_view b = random_matrix(inner, outer, format);
    const imgpipe_view product = host_view(outer, outer, format);
    imgpipe_context *cpu = open_device("cpu");

    printf("%dx%d by %dx%d %s\n", outer, inner, inner, outer,
           format == IMGPIPE_INT32 ? "int32" : "double");
    TIME("CPU", check(imgpipe_matmul(cpu, &a, &b, &product, NULL)));
    const int mismatch =
        gpu ? WITH_CUDA(check_on_gpu(gpu, &a, &b, &product)) : check_by_loop(&a, &b, &product);

    imgpipe_context_free(cpu);
    free(a.data);
    free(b.data);
    free(product.data);
    return mismatch;
}

int main(int argc, char **argv)
{
    const int size = size_argument(argc, argv, 800, 4000);
    imgpipe_context *gpu = open_gpu();
    int mismatch = multiply(gpu, size, size, IMGPIPE_INT32);
    mismatch |= multiply(gpu, 4 * size, 2 * size, IMGPIPE_DOUBLE);
    imgpipe_context_free(gpu);
    return mismatch;
}
