/* Multiplies on the CPU without a BLAS: the threads take one tile of the product after another. */
#include "kernels/cpu/numbers.h"
#include "src/base/error.h"
#include "src/numbers/matmul.h"

typedef struct TileGrid {
    const Matmul *matmul;
    const CpuThreads *threads;
    int columns;   /* of a whole tile */
    size_t across; /* tiles in a row of them */
} TileGrid;

static imgpipe_view part_of(imgpipe_view view, int x, int y, int width, int height)
{
    view.data = view_pixel(&view, x, y);
    view.shape.width = imin(width, view.shape.width - x);
    view.shape.height = imin(height, view.shape.height - y);
    return view;
}

static void tile_task(void *shared, size_t index, int worker)
{
    static MultiplyTile *const kernels[ISA_COUNT] = EACH_ISA(multiply_tile);
    const TileGrid *grid = shared;
    const Matmul *matmul = grid->matmul;
    const int x = (int)(index % grid->across) * grid->columns;
    const int y = (int)(index / grid->across) * TILE_ROWS, depth = matmul->a.shape.width;
    const imgpipe_view a = part_of(matmul->a, 0, y, depth, TILE_ROWS);
    const imgpipe_view b = part_of(matmul->b, x, 0, grid->columns, depth);
    const imgpipe_view tile = part_of(matmul->product, x, y, grid->columns, TILE_ROWS);
    kernels[grid->threads->isa](&a, &b, &tile, threads_scratch(grid->threads, (size_t)worker));
}

imgpipe_status matmul_by_tiles(CpuThreads *threads, const Matmul *matmul)
{
    const imgpipe_shape shape = matmul->product.shape;
    TileGrid grid = {matmul, threads, (int)(TILE_ROW_SIZE / format_item_size(shape.format)),
                     ceil_div(shape_row_size(shape), TILE_ROW_SIZE)};
    TRY(threads_reserve_scratch(threads, (size_t)threads->count, TILE_SCRATCH));
    pool_for(threads->pool, grid.across * ceil_div((size_t)shape.height, TILE_ROWS), tile_task,
             &grid);
    return IMGPIPE_OK;
}
