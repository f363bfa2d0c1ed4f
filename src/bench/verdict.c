/* Timings as a table, and what follows from them in words. */
#include <math.h>

#include "src/bench/bench.h"

static const double MICRO = 1e6;

/* The size that newcomers try first. */
enum { SMALL_SIDE = 400 };

typedef double GpuTime(const Timing *timing);

static double with_copies(const Timing *timing)
{
    return timing->upload + timing->kernels + timing->download;
}

static double without_copies(const Timing *timing)
{
    return timing->kernels;
}

static imgpipe_status put_row(const Timing *t, bool has_gpu, Buffer *text)
{
    TRY(buffer_printf(text, "%4dx%-4d %10.1f", t->width, t->height, t->cpu * MICRO));
    if (has_gpu)
        TRY(buffer_printf(text, " %9.1f %9.1f %9.1f %10.1f %8.2f %8.2f", t->upload * MICRO,
                          t->kernels * MICRO, t->download * MICRO, with_copies(t) * MICRO,
                          t->cpu / with_copies(t), t->cpu / without_copies(t)));
    return buffer_printf(text, "\n");
}

static imgpipe_status put_table(const Timings *timings, Buffer *text)
{
    const bool has_gpu = !*timings->no_gpu;
    TRY(buffer_printf(text, "Microseconds for one RGB8 image in memory\n\n"));
    if (has_gpu)
        TRY(buffer_printf(text, "%79s\n", "GPU's speed-up"));
    TRY(buffer_printf(text, "%7s %12s", "size", "CPU"));
    if (has_gpu)
        TRY(buffer_printf(text, " %9s %9s %9s %10s %8s %8s", "upload", "kernels", "download",
                          "GPU in all", "in all", "kernels"));
    TRY(buffer_printf(text, "\n"));
    for (int i = 0; i < timings->count; i++)
        TRY(put_row(&timings->sizes[i], has_gpu, text));
    TRY(buffer_printf(text, "\n"));
    if (*timings->no_smaller)
        TRY(buffer_printf(text, "Smaller sizes are left out: %s.\n", timings->no_smaller));
    if (*timings->no_larger)
        TRY(buffer_printf(text, "Larger sizes are left out: %s.\n", timings->no_larger));
    return IMGPIPE_OK;
}

/* The size from which the GPU wins at every size, or NULL. A lone win below that may be luck. */
static const Timing *break_even(const Timings *timings, GpuTime *gpu)
{
    const Timing *from = NULL;
    for (int i = timings->count - 1; i >= 0 && gpu(&timings->sizes[i]) < timings->sizes[i].cpu; i--)
        from = &timings->sizes[i];
    return from;
}

static imgpipe_status put_break_even(const Timings *timings, const char *how, GpuTime *gpu,
                                     Buffer *text)
{
    TRY(buffer_printf(text, "%s, the GPU ", how));
    const Timing *from = break_even(timings, gpu);
    if (from == timings->sizes)
        return buffer_printf(text, "pays at every size measured.\n");
    if (from)
        return buffer_printf(text, "pays from %dx%d up.\n", from->width, from->height);

    int wins = 0;
    for (const Timing *t = timings->sizes; t < timings->sizes + timings->count; t++)
        if (gpu(t) < t->cpu)
            TRY(buffer_printf(text, "%s%dx%d", wins++ ? ", " : "pays only at ", t->width,
                              t->height));
    const Timing *largest = &timings->sizes[timings->count - 1];
    return wins
               ? buffer_printf(text, ".\n")
               : buffer_printf(text, "never pays, up to %dx%d.\n", largest->width, largest->height);
}

static imgpipe_status put_images(const Timings *timings, const Timing *t, GpuTime *gpu,
                                 Buffer *text)
{
    const double images = fmax(ceil(timings->start_up / (t->cpu - gpu(t))), 1);
    return buffer_printf(text, "%.0f image%s of %dx%d", images, images == 1 ? "" : "s", t->width,
                         t->height);
}

/* At the smallest and the largest size that pay. */
static imgpipe_status put_repayment(const Timings *timings, GpuTime *gpu, Buffer *text)
{
    const Timing *smallest = break_even(timings, gpu), *largest = NULL;
    for (const Timing *t = timings->sizes; t < timings->sizes + timings->count; t++)
        if (gpu(t) < t->cpu)
            largest = t;
    if (!largest)
        return buffer_printf(text, "  No number of images repays the start-up.\n");
    TRY(buffer_printf(text, "  The start-up is repaid by "));
    if (smallest && smallest != largest) {
        TRY(put_images(timings, smallest, gpu, text));
        TRY(buffer_printf(text, ", or "));
    }
    TRY(put_images(timings, largest, gpu, text));
    return buffer_printf(text, ".\n");
}

static imgpipe_status put_small_case(const Timing *t, Buffer *text)
{
    const double gpu = with_copies(t);
    if (t->width != SMALL_SIDE || gpu <= t->cpu)
        return IMGPIPE_OK;
    return buffer_printf(text,
                         "At %dx%d the GPU takes %.1f times as long as the CPU: %.0f%% of that is "
                         "copying.\n",
                         t->width, t->height, gpu / t->cpu, 100 * (t->upload + t->download) / gpu);
}

imgpipe_status bench_report(const Timings *timings, Buffer *text)
{
    TRY(put_table(timings, text));
    if (*timings->no_gpu)
        return buffer_printf(text, "This is the CPU's side alone: %s.\n", timings->no_gpu);

    TRY(buffer_printf(text, "Both gave the same pixels. The GPU's start-up took %.0f ms.\n",
                      timings->start_up * 1e3));
    for (int i = 0; i < timings->count; i++)
        TRY(put_small_case(&timings->sizes[i], text));
    TRY(put_break_even(timings, "\nWith the copies", with_copies, text));
    TRY(put_repayment(timings, with_copies, text));
    TRY(put_break_even(timings, "With the pixels already on the device", without_copies, text));
    return put_repayment(timings, without_copies, text);
}
