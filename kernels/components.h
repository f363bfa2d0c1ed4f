/*
 * Connected components, by runs. The ink is held as bits, in cells of 64 columns. With 8 neighbours
 * a cell has two rows, since ink in neighbouring columns of those always touches. A run is a cell's
 * columns with ink, up to a gap, and is a node of a forest. Nodes ascend as OpenCV scans, so the
 * roots are in the order of its labels.
 *
 * Each step is a function of one cell, and must be done for all before the next begins.
 */
#ifndef KERNELS_COMPONENTS_H
#define KERNELS_COMPONENTS_H

#include "kernels/bits.h"
#include "kernels/forest.h"
#include "kernels/sieve.h"

enum { CELL_COLUMNS = 64 };

typedef struct InkCell {
    uint64_t rows[2];
} InkCell;

typedef struct Components {
    Sieve sieve;
    imgpipe_shape shape;
    int cell_rows, run_bits; /* a node is its cell's index, and so many bits for its place there */
    uint32_t across, count;  /* of the cells */
    InkCell *cells;
    uint32_t *links;
    ComponentStats *stats; /* a sieve's, for each node */
    /* For labels: which of each cell's runs are roots, and the roots in all cells before it. */
    uint32_t *roots, *roots_before; /* one more at the end has the total */
    Moments *moments;               /* for each label */
    size_t size;
} Components;

/* Lays the arrays out in `size` bytes of scratch. That may be NULL, to learn the size. */
HOST_DEVICE Components components_in(void *scratch, Sieve sieve, imgpipe_shape shape)
{
    Components all = {sieve, shape, sieve.connectivity / 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
    all.run_bits = bit_length((uint32_t)imin(shape.width, CELL_COLUMNS) * 2 - 1) - 2;
    all.run_bits = imax(all.run_bits, 0);
    all.across = (uint32_t)ceil_div((size_t)shape.width, CELL_COLUMNS);
    all.count = all.across * (((uint32_t)shape.height + all.cell_rows - 1) >> (all.cell_rows - 1));
    const size_t count = all.count, nodes = count << all.run_bits;
    const size_t links = count * sizeof(InkCell), roots = links + nodes * sizeof(uint32_t);
    const size_t before = roots + count * sizeof(uint32_t);
    const size_t sums = round_up(before + (count + 1) * sizeof(uint32_t), sizeof(uint64_t));
    all.size = sums + (nodes + 1) *
                          (sieve.kind == SIEVE_LABELS ? sizeof(Moments) : sizeof(ComponentStats));
    const uintptr_t start = (uintptr_t)scratch;
    all.cells = (InkCell *)start;
    all.links = (uint32_t *)(start + links);
    all.roots = (uint32_t *)(start + roots);
    all.roots_before = (uint32_t *)(start + before);
    all.stats = (ComponentStats *)(start + sums);
    all.moments = (Moments *)(start + sums);
    return all;
}

/* ---- Runs ---- */

/* A cell's index, and its first pixel. */
typedef struct CellPlace {
    uint32_t index;
    int x, y;
} CellPlace;

HOST_DEVICE CellPlace cell_place(const Components *all, uint32_t column, uint32_t row)
{
    const CellPlace place = {row * all->across + column, (int)column * CELL_COLUMNS,
                             (int)row * all->cell_rows};
    return place;
}

/* The bits of so many columns, however few or many that is. */
HOST_DEVICE uint64_t first_columns(int count)
{
    return count >= CELL_COLUMNS ? UINT64_MAX : (UINT64_C(1) << imax(count, 0)) - 1;
}

HOST_DEVICE uint64_t inked_columns(InkCell cell)
{
    return cell.rows[0] | cell.rows[1];
}

HOST_DEVICE uint64_t run_starts(uint64_t columns)
{
    return columns & ~(columns << 1);
}

/* Takes the first run out of the columns. */
HOST_DEVICE uint64_t take_run(uint64_t *columns)
{
    const uint64_t run = *columns & ~(*columns + (*columns & (0 - *columns)));
    *columns ^= run;
    return run;
}

/* The run in a column that has ink. Column -1 is the last of the cell before. */
HOST_DEVICE uint32_t node_at(const Components *all, uint32_t cell, int column)
{
    cell -= column < 0;
    const uint64_t starts = run_starts(inked_columns(all->cells[cell]));
    return (cell << all->run_bits) + count_ones_64(starts << (~column & (CELL_COLUMNS - 1))) - 1;
}

/* Most cells have few runs, so all first runs lie together, and the later ones are seldom touched.
 */
HOST_DEVICE ComponentStats *stats_of(const Components *all, uint32_t node)
{
    const size_t run = node & ((1U << all->run_bits) - 1);
    return &all->stats[run * all->count + (node >> all->run_bits)];
}

/* ---- Sums that a GPU's threads share ---- */

#ifdef __CUDA_ARCH__
#define ADD_TO(sum, more) atomicAdd(&(sum), more)
#else
#define ADD_TO(sum, more) ((sum) += (more))
#endif

HOST_DEVICE void raise_to(int32_t *most, int32_t value)
{
#ifdef __CUDA_ARCH__
    if (value > *most) /* or else a large component's threads would queue up */
        atomicMax(most, value);
#else
    *most = imax(*most, value);
#endif
}

/* `ink` is some of the cell's pixels, and at least one. */
HOST_DEVICE void widen_bounds(Bounds *bounds, imgpipe_shape shape, CellPlace place, InkCell ink)
{
    raise_to(&bounds->from_left, place.x + bit_length_64(inked_columns(ink)));
    raise_to(&bounds->from_top, place.y + 1 + (ink.rows[1] != 0));
    raise_to(&bounds->from_right, shape.width - place.x - lowest_bit_64(inked_columns(ink)));
    raise_to(&bounds->from_bottom, shape.height - place.y - !ink.rows[0]);
}

HOST_DEVICE InkCell ink_within(InkCell cell, uint64_t columns)
{
    const InkCell ink = {{cell.rows[0] & columns, cell.rows[1] & columns}};
    return ink;
}

HOST_DEVICE uint32_t area_of(InkCell ink)
{
    return count_ones_64(ink.rows[0]) + count_ones_64(ink.rows[1]);
}

/* ---- The first two steps ---- */

/* Keeps a cell's ink, and makes each run a tree. */
HOST_DEVICE void plant_runs(const Components *all, CellPlace place, InkCell ink)
{
    ink = ink_within(ink, first_columns(all->shape.width - place.x));
    all->cells[place.index] = ink;
    uint32_t node = place.index << all->run_bits;
    for (uint64_t starts = run_starts(inked_columns(ink)); starts; starts &= starts - 1, node++) {
        const ComponentStats empty = {0, 0, {0, 0, 0, 0}};
        all->links[node] = node;
        if (all->sieve.kind != SIEVE_LABELS)
            *stats_of(all, node) = empty;
    }
}

/* For each contact, joins the runs that are so far beside it in this cell and in the one above. */
HOST_DEVICE void join_contacts(const Components *all, uint32_t cell, uint64_t contacts, int own,
                               int above)
{
    for (; contacts; contacts &= contacts - 1) {
        const int column = lowest_bit_64(contacts);
        forest_join(all->links, node_at(all, cell, column + own),
                    node_at(all, cell - all->across, column + above));
    }
}

HOST_DEVICE void join_runs(const Components *all, CellPlace place)
{
    const InkCell *cell = &all->cells[place.index];
    if (place.x && (inked_columns(cell[0]) & inked_columns(cell[-1]) >> 63))
        forest_join(all->links, place.index << all->run_bits, node_at(all, place.index, -1));
    if (!place.y)
        return;
    const InkCell *upper = cell - all->across;
    const int last = all->cell_rows - 1;
    const uint64_t own = cell->rows[0], above = upper->rows[last];
    const uint64_t west = own << 1 | (place.x ? cell[-1].rows[0] >> 63 : 0);
    const uint64_t northwest = above << 1 | (place.x ? upper[-1].rows[last] >> 63 : 0);
    join_contacts(all, place.index, own & above & ~(west & northwest), 0, 0);
    if (all->sieve.connectivity == 8) {
        join_contacts(all, place.index, own & northwest & ~above & ~west, 0, -1);
        join_contacts(all, place.index, west & above & ~own & ~northwest, -1, 0);
    }
}

/* ---- A sieve's further steps ---- */

HOST_DEVICE void measure_runs(const Components *all, CellPlace place)
{
    const imgpipe_shape shape = all->shape;
    const InkCell cell = all->cells[place.index];
    const uint64_t middle = first_columns(shape.width - rim_of(shape.width) - place.x) &
                            ~first_columns(rim_of(shape.width) - place.x);
    const InkCell inner = {{is_beyond_rim(place.y, shape.height) ? cell.rows[0] & middle : 0,
                            is_beyond_rim(place.y + 1, shape.height) ? cell.rows[1] & middle : 0}};
    uint32_t node = place.index << all->run_bits;
    for (uint64_t columns = inked_columns(cell); columns; node++) {
        const uint64_t run = take_run(&columns);
        ComponentStats *stats = stats_of(all, all->links[node] = forest_root(all->links, node));
        if (all->sieve.kind == SIEVE_BORDERS || stats->area <= all->sieve.area)
            ADD_TO(stats->area, area_of(ink_within(cell, run)));
        if (all->sieve.kind == SIEVE_BORDERS) {
            ADD_TO(stats->inner, area_of(ink_within(inner, run)));
            widen_bounds(&stats->bounds, shape, place, ink_within(cell, run));
        }
    }
}

/* The ink that goes. If one thread has measured all runs, this changes no link. */
HOST_DEVICE InkCell sifted_ink(const Components *all, uint32_t cell)
{
    uint64_t removed = 0;
    uint32_t node = cell << all->run_bits;
    for (uint64_t columns = inked_columns(all->cells[cell]); columns; node++) {
        const uint64_t run = take_run(&columns);
        const ComponentStats *stats = stats_of(all, forest_root(all->links, node));
        removed |= sieve_removes(all->sieve, stats, all->shape) ? run : 0;
    }
    return ink_within(all->cells[cell], removed);
}

/* ---- The further steps of labelling ---- */

/* Returns how many. The caller then fills roots_before, and zeroes the moments. */
HOST_DEVICE uint32_t find_roots(const Components *all, uint32_t cell)
{
    const uint32_t runs = count_ones_64(run_starts(inked_columns(all->cells[cell])));
    uint32_t roots = 0;
    for (uint32_t run = 0, node = cell << all->run_bits; run < runs; run++, node++) {
        const uint32_t root = forest_root(all->links, node);
        all->links[node] = root;
        roots |= (uint32_t)(root == node) << run;
    }
    all->roots[cell] = roots;
    return count_ones(roots);
}

HOST_DEVICE uint32_t label_of(const Components *all, uint32_t node)
{
    const uint32_t root = forest_root(all->links, node), cell = root >> all->run_bits;
    return all->roots_before[cell] +
           count_ones(all->roots[cell] << (31 - (root - (cell << all->run_bits))));
}

HOST_DEVICE uint32_t sum_of_columns(InkCell ink)
{
    const uint64_t with_bit[] = {0xaaaaaaaaaaaaaaaa, 0xcccccccccccccccc, 0xf0f0f0f0f0f0f0f0,
                                 0xff00ff00ff00ff00, 0xffff0000ffff0000, 0xffffffff00000000};
    uint32_t sum = 0;
    UNROLL
    for (int bit = 0; bit < 6; bit++)
        sum += area_of(ink_within(ink, with_bit[bit])) << bit;
    return sum;
}

/* The background gets only its bounds, since its sums are what the others leave. */
HOST_DEVICE void add_moments(const Components *all, CellPlace place)
{
    const InkCell cell = all->cells[place.index];
    const bool has_two_rows = all->cell_rows == 2 && place.y + 1 < all->shape.height;
    const InkCell blank = {{~cell.rows[0], has_two_rows ? ~cell.rows[1] : 0}};
    const InkCell background = ink_within(blank, first_columns(all->shape.width - place.x));
    if (inked_columns(background))
        widen_bounds(&all->moments->bounds, all->shape, place, background);
    uint32_t node = place.index << all->run_bits;
    for (uint64_t columns = inked_columns(cell); columns; node++) {
        const InkCell ink = ink_within(cell, take_run(&columns));
        Moments *moments = &all->moments[label_of(all, node)];
        const unsigned long long area = area_of(ink);
        ADD_TO(moments->area, area);
        ADD_TO(moments->x, area * (uint32_t)place.x + sum_of_columns(ink));
        ADD_TO(moments->y, area * (uint32_t)place.y + count_ones_64(ink.rows[1]));
        widen_bounds(&moments->bounds, all->shape, place, ink);
    }
}

#endif
