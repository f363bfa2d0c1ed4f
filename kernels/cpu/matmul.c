/* A tile of a matrix product. A block of b stays in the L2 cache, and the sums in registers. */
#include "kernels/cpu/numbers.h"
#include "src/base/view.h"

/* The sums of a patch take three quarters of the vector registers. */
enum { PATCH_ROWS = 6, PATCH_VECTORS = VECTOR_SIZE == 64 ? 4 : 2 };
enum { STRIP_SIZE = PATCH_VECTORS * VECTOR_SIZE };

#define MULTIPLY_ADD(a, b, sum) ((a) * (b) + (sum))

typedef Vector Patch[PATCH_ROWS][PATCH_VECTORS];

/* A macro, since gcc keeps two copies of a sum whose vector is cast from one type to another. */
#define DEFINE_ADD_TO_PATCH(name, Number, Numbers, multiply_add)                                   \
    static void name(Patch patch, const uint8_t *const *rows, const Vector *strip, int depth)      \
    {                                                                                              \
        Numbers sums[PATCH_ROWS][PATCH_VECTORS];                                                   \
        memcpy(sums, patch, sizeof(sums));                                                         \
        for (int k = 0; k < depth; k++, strip += PATCH_VECTORS)                                    \
            for (int r = 0; r < PATCH_ROWS; r++)                                                   \
                for (int v = 0; v < PATCH_VECTORS; v++)                                            \
                    sums[r][v] =                                                                   \
                        multiply_add((Numbers)strip[v], ((const Number *)rows[r])[k], sums[r][v]); \
        memcpy(patch, sums, sizeof(sums));                                                         \
    }

DEFINE_ADD_TO_PATCH(add_integers, uint32_t, VecU32, MULTIPLY_ADD) /* unsigned, so that they wrap */
DEFINE_ADD_TO_PATCH(add_floats, float, VecF32, multiply_add_f32)
DEFINE_ADD_TO_PATCH(add_doubles, double, VecF64, multiply_add_f64)

/* A strip's share of a row is `size` bytes, which is less than STRIP_SIZE only at the edge. */
HOST_DEVICE void copy_share(void *to, const void *from, size_t size)
{
    if (size >= STRIP_SIZE)
        memcpy(to, from, STRIP_SIZE);
    else
        memcpy(to, from, size);
}

/* Lays `depth` rows of b out as one narrow strip after another, padded with zeros. */
static void pack(uint8_t *scratch, const imgpipe_view *b, int first, int depth)
{
    const size_t size = shape_row_size(b->shape), strip_span = (size_t)depth * STRIP_SIZE;
    if (size % STRIP_SIZE)
        memset(scratch + size / STRIP_SIZE * strip_span, 0, strip_span);
    for (int k = 0; k < depth; k++)
        for (size_t x = 0; x < size; x += STRIP_SIZE)
            copy_share(scratch + x * depth + (size_t)k * STRIP_SIZE, view_row(b, first + k) + x,
                       size - x);
}

/* Adds the terms from `first` on to the tile's rows from y on. */
static void add_to_band(const imgpipe_view *a, const uint8_t *strips, const imgpipe_view *tile,
                        int y, int first, int depth)
{
    const int height = imin(PATCH_ROWS, tile->shape.height - y);
    const uint8_t *rows[PATCH_ROWS];
    for (int r = 0; r < PATCH_ROWS; r++) /* spare rows repeat the last, and are not stored */
        rows[r] = view_pixel(a, first, y + imin(r, height - 1));

    const size_t size = shape_row_size(tile->shape);
    for (size_t x = 0; x < size; x += STRIP_SIZE) {
        const Vector *strip = (const Vector *)(strips + x * depth);
        Patch patch = {0};
        for (int r = 0; first && r < height; r++)
            copy_share(patch[r], view_row(tile, y + r) + x, size - x);
        if (tile->shape.format == IMGPIPE_INT32)
            add_integers(patch, rows, strip, depth);
        else if (tile->shape.format == IMGPIPE_FLOAT)
            add_floats(patch, rows, strip, depth);
        else
            add_doubles(patch, rows, strip, depth);
        for (int r = 0; r < height; r++)
            copy_share(view_row(tile, y + r) + x, patch[r], size - x);
    }
}

void PER_ISA(multiply_tile)(const imgpipe_view *a, const imgpipe_view *b, const imgpipe_view *tile,
                            uint8_t *scratch)
{
    for (int first = 0; first < a->shape.width; first += TILE_DEPTH) {
        const int depth = imin(TILE_DEPTH, a->shape.width - first);
        pack(scratch, b, first, depth);
        for (int y = 0; y < tile->shape.height; y += PATCH_ROWS)
            add_to_band(a, scratch, tile, y, first, depth);
    }
}
