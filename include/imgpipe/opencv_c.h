/*
 * A view of an IplImage or a CvMat, for programs in C or C++ on OpenCV's C interface. That has
 * existed up to OpenCV 4. Header only, and it calls nothing in OpenCV.
 */
#ifndef IMGPIPE_OPENCV_C_H
#define IMGPIPE_OPENCV_C_H

#include <opencv2/core/core_c.h>

#include "imgpipe.h"

/* Not for callers. `size` is the bytes in a sample, or 0 if it is of another type. */
static inline const char *imgpipe_cv_fill_(imgpipe_view *view, void *data, int stride, int width,
                                           int height, int channels, int size)
{
    static const imgpipe_format formats[2][4] = {
        {IMGPIPE_GRAY8, IMGPIPE_GRAYA8, IMGPIPE_BGR8, IMGPIPE_BGRA8},
        {IMGPIPE_GRAY16, IMGPIPE_GRAYA16, IMGPIPE_BGR16, IMGPIPE_BGRA16}};
    if (!size || channels < 1 || channels > 4)
        return "an image has 1 to 4 channels of 8 or 16 unsigned bits";
    const imgpipe_view filled = {sizeof(filled),
                                 data,
                                 stride,
                                 {width, height, formats[size - 1][channels - 1]},
                                 IMGPIPE_HOST};
    *view = filled;
    return NULL;
}

static inline const char *imgpipe_cv_image_(const IplImage *image, imgpipe_view *view)
{
    const IplROI whole = {0, 0, 0, image->width, image->height};
    const IplROI *roi = image->roi ? image->roi : &whole;
    const int is_planar = image->dataOrder == IPL_DATA_ORDER_PLANE;
    if (image->nChannels > 1 && is_planar && !roi->coi)
        return "an image in planes needs a channel of interest";
    if (image->nChannels > 1 && !is_planar && roi->coi)
        return "a view can't hold one of several interleaved channels: use the op `channel`";

    const int channels = is_planar ? 1 : image->nChannels;
    const int size = image->depth == IPL_DEPTH_8U ? 1 : image->depth == IPL_DEPTH_16U ? 2 : 0;
    const int is_bottom_up = image->origin == IPL_ORIGIN_BL;
    const ptrdiff_t plane = is_planar && roi->coi ? roi->coi - 1 : 0;
    const ptrdiff_t top =
        plane * image->height + roi->yOffset + (is_bottom_up ? roi->height - 1 : 0);
    char *data =
        image->imageData + top * image->widthStep + (ptrdiff_t)roi->xOffset * channels * size;
    return imgpipe_cv_fill_(view, data, is_bottom_up ? -image->widthStep : image->widthStep,
                            roi->width, roi->height, channels, size);
}

/*
 * Sets `view` to the pixels of an IplImage or a CvMat, as BGR and with no copy. Returns NULL, or
 * what is wrong; imgpipe_run refuses the view that is left then.
 *
 * The view of an IplImage is its region of interest, and is upright whatever its origin. A channel
 * of interest picks a plane; as in OpenCV's functions, it is an error if channels are interleaved.
 */
static inline const char *imgpipe_view_of_cvarr(const CvArr *array, imgpipe_view *view)
{
    const imgpipe_view none = {sizeof(none), NULL, 0, {0, 0, IMGPIPE_GRAY8}, IMGPIPE_HOST};
    *view = none;
    if (CV_IS_IMAGE(array))
        return imgpipe_cv_image_((const IplImage *)array, view);
    if (!CV_IS_MAT(array))
        return "it is neither an IplImage nor a CvMat with pixels";
    const CvMat *mat = (const CvMat *)array;
    const int depth = CV_MAT_DEPTH(mat->type);
    const int size = depth == CV_8U ? 1 : depth == CV_16U ? 2 : 0;
    return imgpipe_cv_fill_(view, mat->data.ptr, mat->step, mat->cols, mat->rows,
                            CV_MAT_CN(mat->type), size);
}

#endif
