/* Which bin of a histogram a sample falls in, on every device. The arithmetic is cv::calcHist's. */
#ifndef KERNELS_BINS_H
#define KERNELS_BINS_H

#include "src/base/common.h"

typedef struct Bins {
    int count;
    float low, high;
    double scale, shift;
} Bins;

HOST_DEVICE Bins bins_over(float low, float high, int count)
{
    const double scale = count / ((double)high - low);
    const Bins bins = {count, low, high, scale, -scale * low};
    return bins;
}

/* Gives bins.count for a sample outside the range. NaN is not outside, and lands in bin 0. */
HOST_DEVICE int bin_of(Bins bins, float sample)
{
    const double place = sample * bins.scale + bins.shift, last = bins.count - 1;
    const double positive = place > 0 ? place : 0;
    const int bin = (int)(positive < last ? positive : last);
    return sample < bins.low || sample >= bins.high ? bins.count : bin;
}

#endif
