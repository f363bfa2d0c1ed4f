/*
 * Canny's edges. Hysteresis joins neighbouring weak pixels into trees, so it takes three launches
 * however long an edge is. The scratch has each pixel's class, and then the trees' links.
 */
#include "kernels/bits.h"
#include "kernels/cuda/tile.cuh"
#include "kernels/forest.h"

/* Each tree that touches a strong pixel hangs from this one. */
enum : uint32_t { STRONG_ROOT = 0, LOW_BITS = 0x01010101 };

struct Forest {
    imgpipe_view classes;
    uint32_t *links; /* only those of weak pixels are set */

    MEMBER explicit Forest(const KernelJob &job) : classes(job.to)
    {
        classes.data = job.scratch;
        classes.stride = (ptrdiff_t)round_up(classes.shape.width, GROUP_PIXELS);
        links = (uint32_t *)row_of(classes, classes.shape.height);
    }

    MEMBER uint32_t node(int x, int y) const
    {
        return (uint32_t)y * classes.shape.width + x + 1;
    }
};

/* One bit of each class in a group, in the order of the pixels. The product gathers four. */
DEVICE uint32_t bits_of(uint4 classes, int bit)
{
    const auto four = [&](uint32_t word) { return (word >> bit & LOW_BITS) * 0x10204080 >> 28; };
    return four(classes.x) | four(classes.y) << 4 | four(classes.z) << 8 | four(classes.w) << 12;
}

/* The pixels from `left` on, of at most 18, that are within the row. */
DEVICE uint32_t bits_within(int left, int width)
{
    return ((1U << imin(width - left, GROUP_PIXELS + 2)) - 1) & ~0U << imax(-left, 0);
}

template <typename Visit>
DEVICE void each_bit(uint32_t bits, Visit visit)
{
    for (; bits; bits &= bits - 1)
        visit(__ffs((int)bits) - 1);
}

struct Classify {
    enum { REACH = 2, ROWS = 2 };

    Canny canny;
    const Forest &forest;

    MEMBER void operator()(GroupWords &words, Around around) const
    {
        const imgpipe_shape shape = forest.classes.shape;
        Vicinity spans[5];
        UNROLL
        for (int y = 0; y < 5; y++)
            spans[y] = around.span(y - 2);
        const auto gradient = [&](int p, int dy) {
            return gradient_at(spans[dy + 1], spans[dy + 2], spans[dy + 3], p);
        };
        const auto strength = [&](int p, int dy) {
            const Across g = gradient(p, dy);
            const int row_mask = -((unsigned)(around.y + dy) < (unsigned)shape.height);
            const int column_mask = -((unsigned)(around.x + p) < (unsigned)shape.width);
            return sobel_strength(g.x, g.y) & row_mask & column_mask;
        };
        fill_bytes(words, [&](int p) {
            const Across g = gradient(p, 0), step = canny_across(g.x, g.y);
            const auto beside = [&](int side) {
                const int level = strength(p + side, 0), straight = strength(p, side);
                const int falling = strength(p + side, side), rising = strength(p - side, side);
                const int slanted = step.x > 0 ? falling : rising,
                          steep = step.x ? slanted : straight;
                return step.y ? steep : level;
            };
            return canny_class(canny, step, beside(-1), strength(p, 0), beside(1));
        });
    }
};

static __global__
__launch_bounds__(BLOCK_THREADS, 2) void classify_kernel(const KernelLaunch launch, TileSize size)
{
    KernelJob job = job_of(launch);
    const Forest forest(job);
    job.to = forest.classes;
    run_tile<Classify>(launch, job, size, BORDER_REPLICATE, nullptr,
                       Classify{launch.kernel.canny, forest});
}

/* For each pixel of a group: is it weak, which neighbours before it are, and is any strong? */
struct Neighbours {
    uint32_t weak, west, northwest, north, northeast, touch_strong;
    uint32_t first_node, width;

    /* A pixel's link to this one also serves those of its other neighbours that this one touches.
     */
    MEMBER uint32_t nearest(int p) const
    {
        const uint32_t node = first_node + p, bit = 1U << p;
        return north & bit       ? node - width
               : northwest & bit ? node - width - 1
               : west & bit      ? node - 1
               : northeast & bit ? node - width + 1
                                 : node;
    }
};

/* Calls visit(neighbours) for the thread's group. */
template <typename Visit>
DEVICE void on_group(const KernelJob &job, const Forest &forest, TileSize size, Visit visit)
{
    const imgpipe_shape shape = forest.classes.shape;
    const Seat seat = seat_of(WARP, WARP);
    Corner corner;
    if (!find_tile(&corner, job, size))
        return;
    const int x = corner.left + seat.column * GROUP_PIXELS, y = corner.top + seat.row;
    if (!shape_holds(shape, x, y))
        return;
    /* These begin one pixel before the group. */
    const uint32_t within = bits_within(x - 1, shape.width);
    uint32_t weak[3] = {}, strong = 0;
    UNROLL
    for (int i = 0; i < 3; i++) {
        if (!shape_holds(shape, x, y + i - 1))
            continue;
        const uint8_t *group = row_of(forest.classes, y + i - 1) + x;
        const uint4 own = __ldg((const uint4 *)group);
        const uint32_t before = within & 1 ? __ldg(group - 1) : 0;
        const uint32_t after = within >> 17 ? __ldg(group + GROUP_PIXELS) : 0;
        const auto bits = [&](int bit) {
            return ((before >> bit & 1) | bits_of(own, bit) << 1 | (after >> bit & 1) << 17) &
                   within;
        };
        weak[i] = bits(0) & ~bits(1);
        strong |= bits(1);
    }
    visit(Neighbours{weak[1] >> 1 & 0xffff, weak[1], weak[0], weak[0] >> 1, weak[0] >> 2,
                     strong | strong >> 1 | strong >> 2, forest.node(x, y), (uint32_t)shape.width});
}

static __global__ void plant_kernel(const KernelLaunch launch, TileSize size)
{
    const KernelJob job = job_of(launch);
    const Forest forest(job);
    on_group(job, forest, size, [&](const Neighbours &near) {
        each_bit(near.weak, [&](int p) {
            forest.links[near.first_node + p] =
                near.touch_strong >> p & 1 ? STRONG_ROOT : near.nearest(p);
        });
    });
}

/* Makes the joins that a pixel's one link could not. */
static __global__ void join_kernel(const KernelLaunch launch, TileSize size)
{
    const KernelJob job = job_of(launch);
    const Forest forest(job);
    on_group(job, forest, size, [&](const Neighbours &near) {
        const uint32_t leftwards = near.west | near.northwest;
        each_bit(near.weak & near.touch_strong & (leftwards | near.north | near.northeast),
                 [&](int p) { forest_join(forest.links, STRONG_ROOT, near.nearest(p)); });
        each_bit(near.weak & leftwards & ~near.north & near.northeast, [&](int p) {
            forest_join(forest.links, near.first_node + p, near.first_node + p - near.width + 1);
        });
    });
}

static __global__ void decide_kernel(const KernelLaunch launch, TileSize size)
{
    const KernelJob job = job_of(launch);
    const Forest forest(job);
    make_groups<1>(launch, job, size, WARP, [&](GroupWords &words, int x, int y) {
        VectorRun<1> run;
        load_group(run, forest.classes, x, y);
        align_run(run);
        uint32_t edges = bits_of(vector_of(run.words), 1);
        const uint32_t weak =
            bits_of(vector_of(run.words), 0) & ~edges & bits_within(x, job.to.shape.width);
        bool is_joined = false;
        each_bit(weak, [&](int p) {
            if (!(weak << 1 >> p & 1)) /* or else it is in the same tree as the last */
                is_joined = forest_root(forest.links, forest.node(x + p, y)) == STRONG_ROOT;
            edges |= (uint32_t)is_joined << p;
        });
        UNROLL
        for (int w = 0; w < 4; w++)
            words[w] = spread_four_bits(edges >> 4 * w) * EDGE_STRONG;
    });
}

cudaError_t launch_canny(const KernelLaunch *batch, cudaStream_t stream)
{
    cudaError_t error = launch_on_tiles(classify_kernel, Classify::REACH, batch, stream);
    const TileSize one_row_each = {TILE_WIDTH, BLOCK_THREADS / WARP};
    error = error ? error : launch_tiles(plant_kernel, batch, one_row_each, stream);
    error = error ? error : launch_tiles(join_kernel, batch, one_row_each, stream);
    return error ? error : launch_tiles(decide_kernel, batch, group_tiles(), stream);
}
