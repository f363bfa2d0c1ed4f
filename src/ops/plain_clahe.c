#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/ops/colour.h"
#include "src/ops/plain.h"

static void make_table(uint32_t *table, Tiling tiling, const imgpipe_view *in, int left, int top)
{
    memset(table, 0, (size_t)tiling.bins * sizeof(*table));
    for (int y = top; y < top + tiling.height; y++)
        for (int x = left; x < left + tiling.width; x++)
            table[view_get_luma(in, border_index(x, in->shape.width, BORDER_REFLECT),
                                border_index(y, in->shape.height, BORDER_REFLECT))]++;
    uint32_t excess = 0, running = 0;
    for (int i = 0; i < tiling.bins; i++)
        excess += table[i] > tiling.limit ? table[i] - tiling.limit : 0;
    for (int i = 0; i < tiling.bins; i++) {
        running += clahe_bin(tiling, (uint32_t)i, table[i], excess);
        table[i] = (uint32_t)clahe_level(tiling, running);
    }
}

/* `entries` points to the level's entry in the first table of a row of tiles. */
static float mix_across(const uint32_t *entries, size_t bins, Between columns)
{
    return clahe_mix((float)entries[columns.first * bins], (float)entries[columns.second * bins],
                     columns.share);
}

imgpipe_status plain_clahe(Clahe clahe, const imgpipe_view *in, const imgpipe_view *out)
{
    const Tiling tiling = clahe_tiling(clahe, in->shape);
    const size_t bins = (size_t)tiling.bins, row_size = clahe.tiles * bins;
    uint32_t *tables =
        calloc(2 * row_size, sizeof(*tables)); /* of an even row of tiles, and an odd one */
    if (!tables)
        return fail_memory();
    const int across =
        clahe_between(in->shape.width - 1, 1 / (float)tiling.width, clahe.tiles).second + 1;
    for (int y = 0, made = 0; y < in->shape.height; y++) {
        const Between rows = clahe_between(y, 1 / (float)tiling.height, clahe.tiles);
        for (; made <= rows.second; made++)
            for (int i = 0; i < across; i++)
                make_table(tables + made % 2 * row_size + i * bins, tiling, in, i * tiling.width,
                           made * tiling.height);
        for (int x = 0; x < in->shape.width; x++) {
            const Between columns = clahe_between(x, 1 / (float)tiling.width, clahe.tiles);
            const uint32_t *entries = tables + view_get_luma(in, x, y);
            const float level = clahe_mix(
                mix_across(entries + rows.first % 2 * row_size, bins, columns),
                mix_across(entries + rows.second % 2 * row_size, bins, columns), rows.share);
            view_set_luma(out, in, x, y, pixel_round(level, tiling.bins - 1));
        }
    }
    reference_carry_alpha(in, out);
    free(tables);
    return IMGPIPE_OK;
}
