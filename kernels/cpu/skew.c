/* All threads weigh the strokes. What is left is a thirtieth of the page, and one thread's work. */
#include "kernels/skew.h"

#include "kernels/cpu/page.h"

enum { QUAD = sizeof(uint32_t), LANES = VECTOR_SIZE / sizeof(int16_t) };
enum { CHUNK_VECTORS = 4, CHUNK_ROWS = CHUNK_VECTORS * LANES };

typedef uint64_t VecU64 __attribute__((vector_size(VECTOR_SIZE)));

_Static_assert(QUAD *EDGE_LIMIT <= UINT8_MAX, "four edges must fit a byte");
_Static_assert(2 * PANEL_STRIPS * COARSE_ROWS * (STRIP_UNIT * EDGE_LIMIT / 4) <= INT16_MAX,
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

/* As skew_set_profile. */
HOST_DEVICE void set_profile(int16_t *restrict profile, const int16_t *weights, int height,
                             int rows)
{
    memset(profile, 0, (size_t)height * sizeof(*profile));
    for (ptrdiff_t y = rows; y < height - rows; y++)
        profile[y] = skew_change(weights + y, rows);
    memcpy(profile + height, profile, (size_t)height * sizeof(*profile));
}

/* As skew_score_row, for CHUNK_ROWS from `top` on. The sum is spread over the lanes. */
HOST_DEVICE Vector score_chunk(const Skew *skew, const size_t *starts, int panel_strips, int top)
{
    VecI16 before[CHUNK_VECTORS] = {0};
    Vector score = {0};
    for (int first = 0; first < skew->strips; first += panel_strips) {
        VecI16 sums[CHUNK_VECTORS] = {0};
        for (int strip = first; strip < imin(first + panel_strips, skew->strips); strip++)
            for (size_t i = 0; i < CHUNK_VECTORS; i++)
                sums[i] += (VecI16)vector_load(skew->profiles + starts[strip] + top + i * LANES);
        for (size_t i = 0; i < CHUNK_VECTORS; i++) {
            const Vector both = (Vector)(before[i] + sums[i]);
            const Vector squares = (Vector)dot_pairs_i16(both, both);
            if (first)
                score += (squares & UINT32_MAX) + (Vector)((VecU64)squares >> 32);
            before[i] = sums[i];
        }
    }
    return score;
}

static uint64_t score_slope(const Skew *skew, int index)
{
    const int slope = skew_slope(skew, index), panel_strips = skew_panel_strips(skew, index);
    size_t starts[MAX_STRIPS];
    for (int strip = 0; strip < skew->strips; strip++)
        starts[strip] = skew_start(skew, strip, slope);
    Vector lanes = {0};
    int y = 0;
    for (; skew->height - y >= CHUNK_ROWS; y += CHUNK_ROWS)
        lanes += score_chunk(skew, starts, panel_strips, y);
    uint64_t score = 0;
    for (; y < skew->height; y++)
        score += skew_score_row(skew, starts, panel_strips, y);
    for (size_t i = 0; i < VECTOR_SIZE / sizeof(score); i++)
        score += (uint64_t)lanes[i];
    return score;
}

HOST_DEVICE void score_slopes(const Skew *skew, int first, int end, int change_rows)
{
    for (size_t at = 0; at < (size_t)skew->strips * skew->height; at += (size_t)skew->height)
        set_profile(skew->profiles + 2 * at, skew->weights + at, skew->height, change_rows);
    for (int index = first; index < end; index++)
        skew->scores[index] = score_slope(skew, index);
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
