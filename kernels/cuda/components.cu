/* Connected components: a launch for each step, and a thread for each cell. */
#include "kernels/components.h"
#include "kernels/cuda/groups.cuh"
#include "kernels/cuda/together.cuh"

enum { CELLS_ACROSS = 8, SCAN_THREADS = 1024 };

DEVICE Components components_of(const KernelLaunch &launch, const KernelJob &job)
{
    return components_in(job.scratch, launch.kernel.sieve, job.from.shape);
}

/* Calls visit(all, place) for the thread's cell. */
template <typename Visit>
DEVICE void on_cell(const KernelLaunch &launch, TileSize size, Visit visit)
{
    const KernelJob job = job_of(launch);
    const Components all = components_of(launch, job);
    Corner corner;
    if (!find_tile(&corner, job, size))
        return;
    const uint32_t column = corner.left / CELL_COLUMNS + threadIdx.x % CELLS_ACROSS;
    const uint32_t row = (corner.top >> (all.cell_rows - 1)) + threadIdx.x / CELLS_ACROSS;
    if (column < all.across && row * all.cell_rows < (uint32_t)all.shape.height)
        visit(all, cell_place(&all, column, row));
}

/* Bits beyond the row's end hold anything. */
template <int CHANNELS, bool IS_16BIT>
DEVICE uint64_t load_ink(Sieve sieve, const imgpipe_view &from, int left, int y)
{
    const int count = imin(CELL_COLUMNS, from.shape.width - left);
    uint64_t ink = 0;
    if constexpr (CHANNELS == 1 && !IS_16BIT) {
        for (int x = 0; x < count; x += GROUP_PIXELS) {
            VectorRun<1> run;
            load_group(run, from, left + x, y);
            align_run(run);
            uint32_t bits = 0;
            EACH_PIXEL (p)
                bits |= (uint32_t)sieve_is_ink(sieve, byte_of(run.words, p).value()) << p;
            ink |= (uint64_t)bits << x;
        }
    } else {
        for (int x = 0; x < count; x++)
            ink |= (uint64_t)sieve_is_ink(sieve,
                                          page_level(row_of(from, y), left + x, CHANNELS, IS_16BIT))
                   << x;
    }
    return ink;
}

template <int CHANNELS, bool IS_16BIT>
static __global__ void plant_runs_kernel(const KernelLaunch launch, TileSize size)
{
    const imgpipe_view from = job_of(launch).from;
    on_cell(launch, size, [&](const Components &all, CellPlace place) {
        const auto row = [&](int i) {
            return i < all.cell_rows && place.y + i < all.shape.height
                       ? load_ink<CHANNELS, IS_16BIT>(all.sieve, from, place.x, place.y + i)
                       : 0;
        };
        plant_runs(&all, place, InkCell{{row(0), row(1)}});
    });
}

static __global__ void join_runs_kernel(const KernelLaunch launch, TileSize size)
{
    on_cell(launch, size, [](const Components &all, CellPlace place) { join_runs(&all, place); });
}

static cudaError_t launch_on_cells(const KernelLaunch *batch, cudaStream_t stream,
                                   KernelFunction *step)
{
    const int cell_rows = batch->kernel.sieve.connectivity / 4;
    return launch_tiles(step, batch,
                        {CELLS_ACROSS * CELL_COLUMNS, BLOCK_THREADS / CELLS_ACROSS * cell_rows},
                        stream);
}

static cudaError_t launch_forest(const KernelLaunch *batch, cudaStream_t stream)
{
    static KernelFunction *const kernels[2][4] = FOR_EACH_FORMAT(plant_runs_kernel);
    const cudaError_t error = launch_on_cells(batch, stream, kernel_for(kernels, batch->format));
    return error ? error : launch_on_cells(batch, stream, join_runs_kernel);
}

/* Calls visit(job, all, x, y) for the thread's column of a tile. */
template <typename Visit>
DEVICE void on_pixels(const KernelLaunch &launch, TileSize size, Visit visit)
{
    const KernelJob job = job_of(launch);
    const Components all = components_of(launch, job);
    Corner corner;
    if (!find_tile(&corner, job, size) || (int)threadIdx.x >= all.shape.width - corner.left)
        return;
    for (int i = 0; i < imin(size.height, all.shape.height - corner.top); i++)
        visit(job, all, corner.left + (int)threadIdx.x, corner.top + i);
}

static constexpr TileSize PIXEL_TILES = {BLOCK_THREADS, 8};

DEVICE uint32_t cell_at(const Components &all, int x, int y)
{
    return (y >> (all.cell_rows - 1)) * all.across + x / CELL_COLUMNS;
}

/* A cell's row, from x on. */
DEVICE uint64_t ink_from(const Components &all, int x, int y)
{
    return all.cells[cell_at(all, x, y)].rows[y & (all.cell_rows - 1)] >> x % CELL_COLUMNS;
}

/* ---- Sieves ---- */

static __global__ void measure_kernel(const KernelLaunch launch, TileSize size)
{
    on_cell(launch, size,
            [](const Components &all, CellPlace place) { measure_runs(&all, place); });
}

/* Leaves in the cells only the ink that goes. */
static __global__ void sift_kernel(const KernelLaunch launch, TileSize size)
{
    on_cell(launch, size, [](const Components &all, CellPlace place) {
        all.cells[place.index] = sifted_ink(&all, place.index);
    });
}

static __global__ void erase_gray_kernel(const KernelLaunch launch, TileSize size)
{
    const KernelJob job = job_of(launch);
    const Components all = components_of(launch, job);
    make_groups<1>(launch, job, size, WARP, [&](uint32_t(&words)[4], int x, int y) {
        VectorRun<1> run;
        load_group(run, job.from, x, y);
        align_run(run);
        const int first = imax(x, 0), in_next = CELL_COLUMNS - first % CELL_COLUMNS;
        uint32_t removed = (uint32_t)ink_from(all, first, y) << (first - x);
        if (in_next < GROUP_PIXELS && in_next < all.shape.width - first)
            removed |= (uint32_t)ink_from(all, first + in_next, y) << in_next;
        UNROLL
        for (int w = 0; w < 4; w++) {
            const uint32_t bytes = spread_four_bits(removed >> 4 * w) * UINT8_MAX;
            words[w] = all.sieve.ink_is_light ? run.words[w] & ~bytes : run.words[w] | bytes;
        }
    });
}

static __global__ void erase_kernel(const KernelLaunch launch, TileSize size)
{
    const int channels = format_channels(launch.format), colours = format_colours(launch.format);
    const bool is_16bit = format_is_16bit(launch.format);
    on_pixels(launch, size, [&](const KernelJob &job, const Components &all, int x, int y) {
        const size_t at = (size_t)x * channels << is_16bit;
        for (int c = 0; c < channels; c++) {
            const int level = c < colours && ink_from(all, x, y) & 1
                                  ? sieve_paper(all.sieve, is_16bit)
                                  : load_sample(row_of(job.from, y) + at, c, is_16bit);
            store_sample(row_of(job.to, y) + at, c, is_16bit, level_after(launch, level));
        }
    });
}

cudaError_t launch_sieve(const KernelLaunch *batch, cudaStream_t stream)
{
    cudaError_t error = launch_forest(batch, stream);
    error = error ? error : launch_on_cells(batch, stream, measure_kernel);
    error = error ? error : launch_on_cells(batch, stream, sift_kernel);
    return error ? error
           : batch->format == IMGPIPE_GRAY8
               ? launch_tiles(erase_gray_kernel, batch, group_tiles(), stream)
               : launch_tiles(erase_kernel, batch, PIXEL_TILES, stream);
}

/* ---- Labels ---- */

static __global__ void roots_kernel(const KernelLaunch launch, TileSize size)
{
    on_cell(launch, size, [](const Components &all, CellPlace place) {
        all.roots_before[place.index] = find_roots(&all, place.index);
    });
}

static __global__ __launch_bounds__(SCAN_THREADS) void number_kernel(const KernelLaunch launch)
{
    const Components all = components_of(launch, job_of(launch));
    const uint32_t total = prefix_together(all.roots_before, all.count);
    if (!threadIdx.x) {
        all.roots_before[all.count] = total;
        all.moments[0] = {};
    }
}

static __global__ void clear_kernel(const KernelLaunch launch, TileSize size)
{
    on_cell(launch, size, [](const Components &all, CellPlace place) {
        for (uint32_t i = all.roots_before[place.index]; i < all.roots_before[place.index + 1]; i++)
            all.moments[i + 1] = {};
    });
}

static __global__ void moments_kernel(const KernelLaunch launch, TileSize size)
{
    on_cell(launch, size, [](const Components &all, CellPlace place) { add_moments(&all, place); });
}

static __global__ void labels_kernel(const KernelLaunch launch, TileSize size)
{
    on_pixels(launch, size, [](const KernelJob &job, const Components &all, int x, int y) {
        ((uint32_t *)row_of(job.to, y))[x] =
            ink_from(all, x, y) & 1
                ? label_of(&all, node_at(&all, cell_at(all, x, y), x % CELL_COLUMNS))
                : 0;
    });
}

cudaError_t launch_labels(const KernelLaunch *batch, cudaStream_t stream)
{
    cudaError_t error = launch_forest(batch, stream);
    error = error ? error : launch_on_cells(batch, stream, roots_kernel);
    error = error ? error
                  : launch(number_kernel, dim3(1, batch->count), SCAN_THREADS, 0, stream, *batch);
    error = error ? error : launch_on_cells(batch, stream, clear_kernel);
    error = error ? error : launch_on_cells(batch, stream, moments_kernel);
    return error || !batch->only_job.to.data
               ? error
               : launch_tiles(labels_kernel, batch, PIXEL_TILES, stream);
}
