/* All threads read and write the pixels. A component may lie in every share, so one joins the runs.
 */
#include "kernels/components.h"

#include "kernels/cpu/page.h"

static Components components_of(const Pass *pass)
{
    return components_in(pass->shared_scratch, pass->kernel->sieve, pass->from.shape);
}

/* Where a share begins, in rows of cells. */
static uint32_t first_row(const Components *all, Share share, int index)
{
    return (uint32_t)share_start(share, index, (int)(all->count / all->across));
}

static size_t scratch_size(const Pass *pass)
{
    return 2 * levels_size(pass);
}

HOST_DEVICE uint64_t ink_of(Sieve sieve, const uint8_t *levels)
{
    uint64_t light = 0;
    for (size_t x = 0; x < CELL_COLUMNS; x += VECTOR_SIZE)
        light |=
            high_bits_u8((Vector)((VecU8)vector_load(levels + x) >= (uint8_t)sieve.darkest_light))
            << x;
    return sieve.ink_is_light ? light : ~light;
}

static void plant(const Pass *pass, Share share)
{
    const Components all = components_of(pass);
    uint8_t *upper = share.scratch, *lower = upper + levels_size(pass);
    const uint32_t end = first_row(&all, share, share.index + 1);
    for (uint32_t row = first_row(&all, share, share.index); row < end; row++) {
        const int y = cell_place(&all, 0, row).y;
        const bool has_two = all.cell_rows == 2 && y + 1 < all.shape.height;
        load_page_levels(pass, upper, y);
        if (has_two)
            load_page_levels(pass, lower, y + 1);
        for (uint32_t column = 0; column < all.across; column++) {
            const CellPlace place = cell_place(&all, column, row);
            plant_runs(&all, place,
                       (InkCell){{ink_of(all.sieve, upper + place.x),
                                  has_two ? ink_of(all.sieve, lower + place.x) : 0}});
        }
    }
}

#define EACH_CELL(all, step)                                                                       \
    for (uint32_t row = 0; row < (all).count / (all).across; row++)                                \
        for (uint32_t column = 0; column < (all).across; column++)                                 \
    step(&(all), cell_place(&(all), column, row))

/* ---- Sieves ---- */

static void join_and_measure(const Pass *pass, Share share)
{
    if (share.index)
        return;
    const Components all = components_of(pass);
    EACH_CELL(all, join_runs);
    EACH_CELL(all, measure_runs);
}

static void erase(const Pass *pass, int x, int y, uint64_t columns)
{
    const imgpipe_format format = pass->to.shape.format;
    const size_t size = (size_t)format_pixel_size(format);
    const size_t colours = (size_t)format_colours(format) * format_sample_size(format);
    const int paper = sieve_paper(pass->kernel->sieve, false);
    while (columns) {
        const uint64_t run = take_run(&columns);
        uint8_t *to = view_pixel(&pass->to, x + lowest_bit_64(run), y);
        if (colours == size)
            memset(to, paper, count_ones_64(run) * size);
        else
            for (size_t i = 0; i < count_ones_64(run); i++)
                memset(to + i * size, paper, colours);
    }
}

static void store_sifted(const Pass *pass, Share share)
{
    const Components all = components_of(pass);
    const uint32_t end = first_row(&all, share, share.index + 1);
    for (uint32_t row = first_row(&all, share, share.index); row < end; row++) {
        const int top = cell_place(&all, 0, row).y;
        const int bottom = top + imin(all.cell_rows, all.shape.height - top);
        for (int y = top; y < bottom && pass->to.data != pass->from.data; y++)
            memcpy(view_row(&pass->to, y), view_row(&pass->from, y), shape_row_size(all.shape));
        for (uint32_t column = 0; column < all.across; column++) {
            const CellPlace place = cell_place(&all, column, row);
            const InkCell removed = sifted_ink(&all, place.index);
            for (int y = top; y < bottom && inked_columns(removed); y++)
                erase(pass, place.x, y, removed.rows[y - top]);
        }
        for (int y = top; y < bottom; y++)
            pass_stored(pass, 0, y, (size_t)all.shape.width);
    }
}

const CpuKernel PER_ISA(cpu_sieve) = {scratch_size, {plant, join_and_measure, store_sifted}};

/* ---- Labels ---- */

static void join_and_number(const Pass *pass, Share share)
{
    if (share.index)
        return;
    const Components all = components_of(pass);
    EACH_CELL(all, join_runs);
    all.roots_before[0] = 0;
    for (uint32_t cell = 0; cell < all.count; cell++)
        all.roots_before[cell + 1] = all.roots_before[cell] + find_roots(&all, cell);
    memset(all.moments, 0, ((size_t)all.roots_before[all.count] + 1) * sizeof(Moments));
    EACH_CELL(all, add_moments);
}

HOST_DEVICE void fill_labels(uint32_t *labels, uint64_t columns, uint32_t label)
{
    if (columns == UINT64_MAX)
        for (int x = 0; x < CELL_COLUMNS; x++)
            labels[x] = label;
    else
        for (; columns; columns &= columns - 1)
            labels[lowest_bit_64(columns)] = label;
}

static void store_labels(const Pass *pass, Share share)
{
    const Components all = components_of(pass);
    const uint32_t end = pass->to.data ? first_row(&all, share, share.index + 1) : 0;
    for (uint32_t row = first_row(&all, share, share.index); row < end; row++) {
        const int top = cell_place(&all, 0, row).y;
        const int rows = imin(all.cell_rows, all.shape.height - top);
        for (int i = 0; i < rows; i++)
            memset(view_row(&pass->to, top + i), 0, (size_t)all.shape.width * sizeof(uint32_t));
        for (uint32_t column = 0; column < all.across; column++) {
            const CellPlace place = cell_place(&all, column, row);
            const InkCell cell = all.cells[place.index];
            uint32_t node = place.index << all.run_bits;
            for (uint64_t columns = inked_columns(cell); columns; node++) {
                const InkCell ink = ink_within(cell, take_run(&columns));
                const uint32_t label = label_of(&all, node);
                for (int i = 0; i < rows; i++)
                    fill_labels((uint32_t *)view_row(&pass->to, top + i) + place.x, ink.rows[i],
                                label);
            }
        }
    }
}

const CpuKernel PER_ISA(cpu_labels) = {scratch_size, {plant, join_and_number, store_labels}};
