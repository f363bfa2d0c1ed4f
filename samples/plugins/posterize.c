/* A point op. From its table alone it fuses with its neighbours, and runs on SIMD and the GPU. */
#include <imgpipe/plugin.h>

static const char *fill_table(const double *args, uint16_t *table, int max)
{
    const int levels = (int)args[0];
    for (int x = 0; x <= max; x++)
        table[x] = (uint16_t)(x * levels / (max + 1) * max / (levels - 1));
    return NULL;
}

static const imgpipe_op ops[] = {{
    .name = "posterize",
    .summary = "Leave only a few evenly spaced levels in each channel",
    .params = {{"levels", "how many are left", "4", .min = 2, .max = 256, .is_whole = 1}},
    .table = fill_table,
}};

IMGPIPE_PLUGIN(ops);
