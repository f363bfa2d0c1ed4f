/* OpenBLAS is loaded on first use, so that no other work waits for it and its threads to start. */
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>

#include "src/numbers/matmul.h"

enum { CBLAS_ROW_MAJOR = 101, CBLAS_NO_TRANS = 111 };

static void (*sgemm)(int order, int transpose_a, int transpose_b, int m, int n, int k, float alpha,
                     const float *a, int lda, const float *b, int ldb, float beta, float *c,
                     int ldc);
static void (*dgemm)(int order, int transpose_a, int transpose_b, int m, int n, int k, double alpha,
                     const double *a, int lda, const double *b, int ldb, double beta, double *c,
                     int ldc);

/* Not libblas.so.3, which may be the reference BLAS: that is far slower than the tiles. */
static void load(void)
{
    void *library = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL);
    if (library) {
        sgemm = dlsym(library, "cblas_sgemm");
        dgemm = dlsym(library, "cblas_dgemm");
    }
}

/* The stride in numbers, or 0 if BLAS has no way to say it. */
static int leading_dimension(const imgpipe_view *view)
{
    const ptrdiff_t step = view->stride / (ptrdiff_t)format_item_size(view->shape.format);
    if (view->shape.height == 1)
        return view->shape.width;
    return step > 0 && step <= INT_MAX ? (int)step : 0;
}

bool matmul_by_blas(const Matmul *matmul)
{
    const imgpipe_view *a = &matmul->a, *b = &matmul->b, *c = &matmul->product;
    const int lda = leading_dimension(a), ldb = leading_dimension(b), ldc = leading_dimension(c);
    if (c->shape.format == IMGPIPE_INT32 || !lda || !ldb || !ldc)
        return false;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!sgemm || !dgemm)
        return false;
    const int m = c->shape.height, n = c->shape.width, k = a->shape.width;
    if (c->shape.format == IMGPIPE_FLOAT)
        sgemm(CBLAS_ROW_MAJOR, CBLAS_NO_TRANS, CBLAS_NO_TRANS, m, n, k, 1, a->data, lda, b->data,
              ldb, 0, c->data, ldc);
    else
        dgemm(CBLAS_ROW_MAJOR, CBLAS_NO_TRANS, CBLAS_NO_TRANS, m, n, k, 1, a->data, lda, b->data,
              ldb, 0, c->data, ldc);
    return true;
}
