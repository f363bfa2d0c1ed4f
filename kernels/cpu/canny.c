/* Canny: pixels are classed row by row, and edges then spread through them 64 at a time. */
#include "kernels/cpu/pass.h"

enum { WORD_BITS = 64 };

/* The shared scratch: a cell for every 64 pixels, and then a stack with a place for each cell. */
typedef struct Cell {
    uint64_t peaks; /* weak or strong */
    uint64_t weak;  /* those that no edge has reached so far */
    uint64_t fresh; /* edges whose neighbours are still to be looked at */
} Cell;

_Static_assert(sizeof(Cell) + sizeof(Cell *) <= CANNY_CELL_SIZE, "the scratch is too small");

static size_t cells_per_row(const Pass *pass)
{
    return canny_cells_per_row(pass->from.shape.width);
}

static Cell *cell_row(const Pass *pass, ptrdiff_t y)
{
    return (Cell *)pass->shared_scratch + (size_t)(y + 1) * cells_per_row(pass) + 1;
}

/* ---- Classing ---- */

enum { ACROSS_ROW, ACROSS_COLUMN, ACROSS_FALLING, ACROSS_RISING };

/* What is kept of the last three rows. Each array may be read from one place before its start. */
typedef struct GradientRow {
    uint8_t *levels;
    int16_t *strengths, *directions;
} GradientRow;

enum { LINE_SIZE = sizeof(uint8_t) + 2 * sizeof(int16_t) };

static size_t line_length(const Pass *pass)
{
    return round_up((size_t)pass->from.shape.width, WORD_BITS) + 2 * (size_t)CACHE_LINE;
}

static GradientRow line_of(const Pass *pass, Share share, ptrdiff_t y)
{
    const size_t length = line_length(pass);
    int16_t *start = (int16_t *)(share.scratch + (size_t)(y + 3) % 3 * length * LINE_SIZE);
    return (GradientRow){(uint8_t *)(start + 2 * length) + CACHE_LINE, start + CACHE_LINE,
                         start + length + CACHE_LINE};
}

static void load_levels(const Pass *pass, uint8_t *levels, ptrdiff_t y)
{
    const imgpipe_shape shape = pass->from.shape;
    const size_t width = (size_t)shape.width;
    const int row = y < 0 ? 0 : y < shape.height ? (int)y : shape.height - 1;
    const uint8_t *loaded = pass_load(pass, 0, row, width, levels);
    if (loaded != levels)
        memcpy(levels, loaded, width);
    levels[-1] = levels[0];
    levels[width] = levels[width - 1];
}

HOST_DEVICE int16_t magnitude(int16_t x)
{
    return (int16_t)(x < 0 ? -x : x);
}

/* As canny_across, in 16 bits. A run times the tangent is never whole, so its floor will do. */
static void find_gradients(int16_t *restrict strengths, int16_t *restrict directions,
                           const uint8_t *above, const uint8_t *own, const uint8_t *below,
                           ptrdiff_t count)
{
    for (ptrdiff_t x = 0; x < count; x++) {
        const int16_t falling = (int16_t)(below[x + 1] - above[x - 1]);
        const int16_t rising = (int16_t)(above[x + 1] - below[x - 1]);
        const int16_t gx = (int16_t)(falling + rising + 2 * (own[x + 1] - own[x - 1]));
        const int16_t gy = (int16_t)(falling - rising + 2 * (below[x] - above[x]));
        const int16_t run = magnitude(gx), rise = magnitude(gy);
        const int16_t shallow = (int16_t)(run * (2 * CANNY_TANGENT) >> 16);
        const int16_t steep = (int16_t)(shallow + 2 * run);
        const int16_t diagonal = (int16_t)(gx ^ gy) < 0 ? ACROSS_RISING : ACROSS_FALLING;
        strengths[x] = (int16_t)(run + rise);
        directions[x] = (int16_t)(rise <= shallow ? ACROSS_ROW
                                  : rise > steep  ? ACROSS_COLUMN
                                                  : diagonal);
    }
}

HOST_DEVICE VecI16 load_i16(const int16_t *from)
{
    return (VecI16)vector_load(from);
}

/* As canny_class: the strengths of the peaks from x on, and 0 for the others. */
HOST_DEVICE VecI16 peak_strengths(const GradientRow lines[3], size_t x)
{
    const int16_t *above = lines[0].strengths + x, *beside = lines[1].strengths + x,
                  *below = lines[2].strengths + x;
    const VecI16 own = load_i16(beside), direction = load_i16(lines[1].directions + x);
    return own &
           (((direction == ACROSS_ROW) & (own > load_i16(beside - 1)) &
             (own >= load_i16(beside + 1))) |
            ((direction == ACROSS_COLUMN) & (own > load_i16(above)) & (own >= load_i16(below))) |
            ((direction == ACROSS_FALLING) & (own > load_i16(above - 1)) &
             (own > load_i16(below + 1))) |
            ((direction == ACROSS_RISING) & (own > load_i16(above + 1)) &
             (own > load_i16(below - 1))));
}

/* Strengths are 0 beyond the row's end, and so make no peaks. */
static void class_row(Cell *cells, const GradientRow lines[3], size_t count, Canny canny)
{
    const int16_t low = (int16_t)imin(canny.low, INT16_MAX),
                  high = (int16_t)imin(canny.high, INT16_MAX);
    for (size_t i = 0; i < count; i++) {
        uint64_t peaks = 0, strong = 0;
        for (size_t bit = 0; bit < WORD_BITS; bit += VECTOR_SIZE / sizeof(int16_t)) {
            const VecI16 strengths = peak_strengths(lines, i * WORD_BITS + bit);
            peaks |= bits_above_i16(strengths, low) << bit;
            strong |= bits_above_i16(strengths, high) << bit;
        }
        cells[i] = (Cell){peaks, peaks & ~strong, strong};
    }
    cells[count] = (Cell){0};
}

static size_t scratch_size(const Pass *pass)
{
    return 3 * line_length(pass) * LINE_SIZE;
}

static void class_pixels(const Pass *pass, Share share)
{
    const int width = pass->from.shape.width, height = pass->from.shape.height;
    const ptrdiff_t top = share_start(share, share.index, height);
    const ptrdiff_t bottom = share_start(share, share.index + 1, height);
    if (top == bottom)
        return;
    memset(share.scratch, 0, scratch_size(pass));
    for (ptrdiff_t y = top - 2; y < top; y++)
        load_levels(pass, line_of(pass, share, y).levels, y);
    for (ptrdiff_t y = top - 1; y <= bottom; y++) {
        /* `other` has the levels of y + 1, and the rest of y - 2. */
        const GradientRow before = line_of(pass, share, y - 1), own = line_of(pass, share, y),
                          other = line_of(pass, share, y + 1);
        load_levels(pass, other.levels, y + 1);
        if (y >= 0 && y < height)
            find_gradients(own.strengths, own.directions, before.levels, own.levels, other.levels,
                           width);
        else
            memset(own.strengths, 0, (size_t)width * sizeof(int16_t));
        if (y > top)
            class_row(cell_row(pass, y - 1), (const GradientRow[]){other, before, own},
                      cells_per_row(pass) - 1, pass->kernel->canny);
    }
}

/* ---- Spreading ---- */

/* A cell that is fresh already is on the stack, or the scan has yet to come to it. */
HOST_DEVICE Cell **reach(Cell **stack, Cell *cell, uint64_t touched)
{
    const uint64_t gained = cell->weak & touched;
    *stack = cell;
    stack += gained && !cell->fresh;
    cell->weak ^= gained;
    cell->fresh |= gained;
    return stack;
}

HOST_DEVICE Cell **spread_from(Cell **stack, Cell *cell, ptrdiff_t stride)
{
    uint64_t edges = cell->fresh, touched;
    for (uint64_t gained = 0;; edges |= gained) {
        touched = edges | edges << 1 | edges >> 1;
        gained = touched & cell->weak & ~edges;
        if (!gained)
            break;
    }
    cell->weak &= ~edges;
    cell->fresh = 0;
    stack = reach(reach(stack, cell - stride, touched), cell + stride, touched);
    for (ptrdiff_t row = -stride; row <= stride && edges << (WORD_BITS - 1); row += stride)
        stack = reach(stack, cell + row - 1, edges << (WORD_BITS - 1));
    for (ptrdiff_t row = -stride; row <= stride && edges >> (WORD_BITS - 1); row += stride)
        stack = reach(stack, cell + row + 1, 1);
    return stack;
}

/* An edge may wander through every share, so one thread follows them all. */
static void spread_edges(const Pass *pass, Share share)
{
    if (share.index)
        return;
    const ptrdiff_t stride = (ptrdiff_t)cells_per_row(pass);
    Cell *first = cell_row(pass, 0), *end = cell_row(pass, pass->from.shape.height);
    Cell **const bottom = (Cell **)(end + stride);
    memset(first - stride - 1, 0, (size_t)(stride + 1) * sizeof(Cell));
    memset(end, 0, (size_t)stride * sizeof(Cell));
    for (Cell *cell = first; cell < end; cell++) {
        Cell **stack = bottom;
        if (cell->fresh)
            *stack++ = cell;
        while (stack > bottom) {
            stack--;
            stack = spread_from(stack, *stack, stride);
        }
    }
}

/* ---- Storing ---- */

HOST_DEVICE void store_bits(uint8_t *to, uint64_t bits)
{
    for (size_t x = 0; x < WORD_BITS; x += VECTOR_SIZE)
        vector_store(to + x, bits_to_u8(bits >> x));
}

static void store_edges(const Pass *pass, Share share)
{
    const size_t width = (size_t)pass->to.shape.width;
    const int height = pass->to.shape.height, bottom = share_start(share, share.index + 1, height);
    for (int y = share_start(share, share.index, height); y < bottom; y++) {
        const Cell *cell = cell_row(pass, y);
        uint8_t *to = view_row(&pass->to, y), tail[WORD_BITS];
        size_t x = 0;
        for (; x + WORD_BITS <= width; x += WORD_BITS, cell++)
            store_bits(to + x, cell->peaks & ~cell->weak);
        store_bits(tail, cell->peaks & ~cell->weak);
        memcpy(to + x, tail, width - x);
        pass_stored(pass, 0, y, width);
    }
}

const CpuKernel PER_ISA(cpu_canny) = {scratch_size, {class_pixels, spread_edges, store_edges}};
