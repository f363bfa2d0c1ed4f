/* All threads weigh the strokes. What is left is a thirtieth of the page, and one thread's work. */
#include "kernels/skew.h"

#include "kernels/cpu/page.h"

enum { CHUNK_ROWS = 512, QUAD = sizeof(uint32_t) };

_Static_assert(QUAD *EDGE_LIMIT <= UINT8_MAX, "four edges must fit a byte");
_Static_assert(2 * MAX_STRIPS / PANELS * COARSE_ROWS * (STRIP_UNIT * EDGE_LIMIT / 4) <= INT16_MAX,
               "two panels must fit 16 bits");

static Skew skew_of(const Pass *pass)
{
    return skew_in(pass->shared_scratch, pass->kernel->steepest, pass->from.shape);
}

static size_t scratch_size(const Pass *pass)
{
    return 2 * levels_size(pass);
}

/* The sum of each four of skew_edge. */
HOST_DEVICE VecU32 sum_edges(VecU8 from, VecU8 to)
{
    const VecU8 edges =
        subtract_saturated_u8(subtract_saturated_u8(to, from), (VecU8){0} + EDGE_GRAIN);
    VecU32 sums = (VecU32)min_u8((Vector)edges, (Vector)((VecU8){0} + EDGE_LIMIT));
    sums += sums >> 16;
    return (sums + (sums >> 8)) & UINT8_MAX;
}

static void weigh_rows(const Pass *pass, Share share)
{
    const Skew skew = skew_of(pass);
    uint8_t *levels = share.scratch;
    uint32_t *quads = (uint32_t *)(levels + levels_size(pass)); /* rises, and falls above them */
    const int bottom = share_start(share, share.index + 1, skew.height);
    for (int y = share_start(share, share.index, skew.height); y < bottom; y++) {
        load_page_levels(pass, levels, y);
        for (size_t x = 0; x < (size_t)skew.strips * skew.strip_width; x += VECTOR_SIZE) {
            const VecU8 left = (VecU8)vector_load(levels + x);
            const VecU8 right = (VecU8)vector_load(levels + x + EDGE_SPAN);
            vector_store(quads + x / QUAD,
                         (Vector)(sum_edges(left, right) | sum_edges(right, left) << 16));
        }
        const uint32_t *quad = quads;
        for (int strip = 0; strip < skew.strips; strip++) {
            uint32_t rises = 0, falls = 0;
            for (int x = 0; x < skew.strip_width; x += STRIP_UNIT, quad += STRIP_UNIT / QUAD) {
                const uint32_t both = quad[0] + quad[1] + quad[2] + quad[3];
                rises += both & UINT16_MAX;
                falls += both >> 16;
            }
            skew_set_weight(&skew, strip, y, rises, falls);
        }
    }
}

/* As skew_score_row, for `count` rows from `top` on. */
static uint64_t score_chunk(const Skew *skew, const size_t *starts, int top, int count)
{
    int16_t sums[2][CHUNK_ROWS];
    uint64_t score = 0;
    for (int first = 0, panel = 0; first < skew->strips; first += skew->panel_strips, panel++) {
        int16_t *restrict own = sums[panel % 2];
        memset(own, 0, sizeof(sums[0]));
        for (int strip = first; strip < imin(first + skew->panel_strips, skew->strips); strip++) {
            const int16_t *profile = skew->profiles + starts[strip] + top;
            for (int y = 0; y < count; y++)
                own[y] = (int16_t)(own[y] + profile[y]);
        }
        const int16_t *before = sums[1 - panel % 2];
        for (int y = 0; y < (panel ? count : 0); y++) {
            const int16_t both = (int16_t)(before[y] + own[y]);
            score += (uint32_t)(both * both);
        }
    }
    return score;
}

HOST_DEVICE void score_slopes(const Skew *skew, int first, int end, int change_rows)
{
    for (int strip = 0; strip < skew->strips; strip++)
        for (int y = 0; y < skew->height; y++)
            skew_set_profile(skew, strip, y, change_rows);
    for (int index = first; index < end; index++) {
        const int slope = skew_slope(skew, index);
        size_t starts[MAX_STRIPS];
        for (int strip = 0; strip < skew->strips; strip++)
            starts[strip] = skew_start(skew, strip, slope);
        skew->scores[index] = 0;
        for (int top = 0, rows; top < skew->height; top += rows) {
            rows = imin(CHUNK_ROWS, skew->height - top);
            skew->scores[index] += score_chunk(skew, starts, top, rows);
        }
    }
}

static void search(const Pass *pass, Share share)
{
    if (share.index)
        return;
    const Skew skew = skew_of(pass);
    score_slopes(&skew, FINE_COUNT, skew_slope_count(&skew), COARSE_ROWS);
    score_slopes(&skew, 0, FINE_COUNT, FINE_ROWS);
    pass->findings->slope = skew_result(&skew);
}

const CpuKernel PER_ISA(cpu_skew) = {scratch_size, {weigh_rows, search}};
