#include "kernels/cpu/transpose.h"

#include "kernels/cpu/samples.h"

HOST_DEVICE Grid grid_at(Grid grid, size_t x, size_t y, size_t size)
{
    return (Grid){grid.data + (ptrdiff_t)y * grid.stride + x * size, grid.stride};
}

/* This many rows at a time fill whole cache lines of the result. */
HOST_DEVICE void transpose_items(Grid to, Grid from, size_t width, size_t height, size_t size)
{
    for (size_t top = 0; top < height; top += CACHE_LINE)
        for (size_t x = 0; x < width; x++)
            for (size_t y = top; y < size_min(top + CACHE_LINE, height); y++)
                memcpy(grid_at(to, y, x, size).data, grid_at(from, x, y, size).data, size);
}

HOST_DEVICE Vector spread(Vector items, size_t size)
{
    static const int8_t orders[2][BLOCK_SIZE] = {{0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11},
                                                 {0, 1, 2, 3, 4, 5, 0, 0, 6, 7, 8, 9, 10, 11}};
    return size % 3 ? items : shuffle_blocks(items, repeat_block(orders[size / 6]));
}

/* Each block transposes a square, and the blocks' squares lie below each other in the source. */
HOST_DEVICE void transpose_tile(Grid to, Grid from, size_t size)
{
    const size_t slot = slot_size(size), side = BLOCK_SIZE / slot;
    Vector rows[2][BLOCK_SIZE];
    size_t now = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < side; i++)
        rows[now][i] = spread(
            load_blocks(grid_at(from, 0, i, size).data, (ptrdiff_t)side * from.stride), size);
#pragma GCC unroll 4
    for (size_t done = 1; done < side; done *= 2, now ^= 1)
#pragma GCC unroll 8
        for (size_t i = 0; i < side / 2; i++) {
            const Vector a = rows[now][i], b = rows[now][i + side / 2];
            rows[now ^ 1][2 * i] = interleave_low(a, b, slot);
            rows[now ^ 1][2 * i + 1] = interleave_high(a, b, slot);
        }
#pragma GCC unroll 16
    for (size_t i = 0; i < side; i++)
        store_slots(grid_at(to, 0, i, size).data, rows[now][i], size);
}

/* Returns the columns done. The last tiles overlap those before them. */
HOST_DEVICE size_t transpose_tiles(Grid to, Grid from, size_t width, size_t height, size_t size)
{
    const size_t columns = BLOCK_SIZE / slot_size(size), rows = VECTOR_SIZE / slot_size(size);
    const size_t loaded = ceil_div(BLOCK_SIZE, size);
    if (width < loaded || height < rows)
        return 0;
    const size_t last = width - loaded;
    for (size_t top = 0; top < height; top += CACHE_LINE)
        for (size_t left = 0; left < last + columns; left += columns)
            for (size_t row = top; row < size_min(top + CACHE_LINE, height); row += rows) {
                const size_t x = size_min(left, last), y = size_min(row, height - rows);
                transpose_tile(grid_at(to, y, x, size), grid_at(from, x, y, size), size);
            }
    return last + columns;
}

HOST_DEVICE void transpose_all(Grid to, Grid from, size_t width, size_t height, size_t size)
{
    const size_t done = HAS_SIMD ? transpose_tiles(to, from, width, height, size) : 0;
    if (done < width)
        transpose_items(grid_at(to, 0, done, size), grid_at(from, done, 0, size), width - done,
                        height, size);
}

void PER_ISA(transpose)(Grid to, Grid from, size_t width, size_t height, size_t item_size)
{
    switch (item_size) {
    case 1:
        transpose_all(to, from, width, height, 1);
        break;
    case 2:
        transpose_all(to, from, width, height, 2);
        break;
    case 3:
        transpose_all(to, from, width, height, 3);
        break;
    case 4:
        transpose_all(to, from, width, height, 4);
        break;
    case 6:
        transpose_all(to, from, width, height, 6);
        break;
    default:
        transpose_all(to, from, width, height, 8);
        break;
    }
}
