/* Picks a stencil's method, and cuts a share of the image into bands for it. */
#include "kernels/cpu/stencil/scan.h"

/* The bytes of a band's row: a whole row of most images, or less where a sample takes much memory.
 */
enum { BROAD = 8192, NARROW = 2048 };

typedef struct Way {
    StencilMethod *run;
    int band_size;
} Way;

static Way choose(const Stencil *stencil, imgpipe_format format)
{
    static const Way ways[] = {
        [STENCIL_GAUSS] = {PER_ISA(stencil_gauss), BROAD},
        [STENCIL_FLOAT_GAUSS] = {PER_ISA(stencil_float_gauss), NARROW},
        [STENCIL_BOX] = {PER_ISA(stencil_box), BROAD},
        [STENCIL_SAUVOLA] = {PER_ISA(stencil_sauvola), BROAD},
        [STENCIL_CONV] = {PER_ISA(stencil_conv), BROAD},
        [STENCIL_SOBEL] = {PER_ISA(stencil_sobel), BROAD},
        [STENCIL_MEDIAN] = {PER_ISA(stencil_median), BROAD},
        [STENCIL_MIN] = {PER_ISA(stencil_extreme), BROAD},
        [STENCIL_MAX] = {PER_ISA(stencil_extreme), BROAD},
    };
    /* Without a histogram, a median costs its area, over the lanes of a vector. */
    const int most = (format_is_16bit(format) ? 11 : 5) + VECTOR_SIZE / 32 * 2;
    if (stencil->kind == STENCIL_MEDIAN && stencil->size > most)
        return (Way){PER_ISA(stencil_histogram_median), NARROW};
    if (stencil->kind == STENCIL_GAUSS && stencil->size > 15)
        return (Way){PER_ISA(stencil_gauss), NARROW};
    return ways[stencil->kind];
}

static int band_width(const Pass *pass)
{
    const Way way = choose(&pass->kernel->stencil, pass->map.out);
    return (int)round_up(way.band_size / format_pixel_size(pass->map.out), CACHE_LINE);
}

/* Returns the bytes of scratch that it took. */
static size_t scan_band(const Pass *pass, Band band, uint8_t *scratch)
{
    const Stencil *stencil = &pass->kernel->stencil;
    StencilScan scan = {
        pass, stencil, pass->map.out, band, .y = band.top - stencil->size, .scratch = scratch};
    scan.pixel = (size_t)format_pixel_size(scan.format);
    scan.size = band.width * scan.pixel;
    scan.span = scan.size + (stencil->size - 1) * scan.pixel;
    /* An odd number of cache lines spreads a column over all the cache's sets. */
    scan.pitch = round_up(scan.span + LINE_SLACK, CACHE_LINE) | CACHE_LINE;
    choose(stencil, scan.format).run(&scan);
    return scan.taken;
}

static size_t scratch_size(const Pass *pass)
{
    return scan_band(pass, (Band){.width = imin(band_width(pass), pass->to.shape.width)}, NULL);
}

static void run_band(const Pass *pass, Band band, void *scratch)
{
    scan_band(pass, band, scratch);
}

static void run_share(const Pass *pass, Share share)
{
    each_band(pass, share, band_width(pass), run_band);
}

const CpuKernel PER_ISA(cpu_stencil) = {scratch_size, {run_share}};
