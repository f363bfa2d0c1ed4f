/* The arithmetic stands once and is compiled for both devices, so that their pixels agree. */
#ifndef PIXELATE_H
#define PIXELATE_H

#include <imgpipe/plugin.h>

#ifdef __CUDACC__
#define HOST_DEVICE static inline __host__ __device__
#else
#define HOST_DEVICE static inline
#endif

HOST_DEVICE uint8_t *row_of(const imgpipe_view *view, int y)
{
    return (uint8_t *)view->data + y * view->stride;
}

/* Fills the square whose corner is (left, top) with its mean. */
HOST_DEVICE void pixelate_square(const imgpipe_view *in, const imgpipe_view *out, int channels,
                                 int left, int top, int side)
{
    const int right = in->shape.width - left < side ? in->shape.width : left + side;
    const int bottom = in->shape.height - top < side ? in->shape.height : top + side;
    const int count = (right - left) * (bottom - top);
    for (int c = 0; c < channels; c++) {
        int sum = count / 2;
        for (int y = top; y < bottom; y++)
            for (ptrdiff_t x = left; x < right; x++)
                sum += row_of(in, y)[x * channels + c];
        for (int y = top; y < bottom; y++)
            for (ptrdiff_t x = left; x < right; x++)
                row_of(out, y)[x * channels + c] = (uint8_t)(sum / count);
    }
}

#ifdef __cplusplus
extern "C" {
#endif

const char *pixelate_on_gpu(const double *args, const imgpipe_view *in, const imgpipe_view *out,
                            void *stream);

#ifdef __cplusplus
}
#endif

#endif
