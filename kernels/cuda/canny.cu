/*
 * Canny's edges. Hysteresis joins neighbouring weak pixels into trees, so it takes three launches
 * however long an edge is. The work memory has each pixel's class, and then the trees' links.
 */
#include "kernels/cuda/tile.cuh"

/* Links lead to lower nodes. Each tree that touches a strong pixel hangs from this one. */
enum : uint32_t { STRONG_ROOT = 0, LOW_BITS = 0x01010101 };

struct Forest {
    imgpipe_view classes;
    uint32_t *links; /* only those of weak pixels are set */

    MEMBER explicit Forest(const WorkJob &job) : classes(job.to)
    {
        classes.data = job.work;
        classes.stride = (ptrdiff_t)round_up(classes.shape.width, GROUP_PIXELS);
        links = (uint32_t *)row_of(classes, classes.shape.height);
    }

    MEMBER uint32_t node(int x, int y) const
    {
        return (uint32_t)y * classes.shape.width + x + 1;
    }

    MEMBER int class_at(int x, int y) const
    {
        return shape_holds(classes.shape, x, y) ? __ldg(row_of(classes, y) + x) : (int)EDGE_NONE;
    }

    /* Halves the path on the way. Whichever thread's shortcut lasts, it leads to an ancestor. */
    MEMBER uint32_t root(uint32_t node) const
    {
        volatile uint32_t *shared_links = links;
        const auto parent_of = [&](uint32_t n) { return n == STRONG_ROOT ? n : shared_links[n]; };
        for (;;) {
            const uint32_t parent = parent_of(node);
            const uint32_t grandparent = parent == node ? node : parent_of(parent);
            if (grandparent == parent)
                return parent;
            shared_links[node] = grandparent;
            node = grandparent;
        }
    }

    MEMBER void join(uint32_t a, uint32_t b) const
    {
        while ((a = root(a)) != (b = root(b))) {
            const uint32_t high = a > b ? a : b;
            if (atomicCAS(&links[high], high, a > b ? b : a) == high)
                return;
        }
    }
};

/* Calls visit(x, bit) for a group's weak pixels. Bit 8b + w stands for byte b of word w. */
template <typename Visit>
DEVICE void each_weak(const uint32_t *words, int left, int width, Visit visit)
{
    uint32_t weak = 0;
    UNROLL
    for (int w = 0; w < 4; w++)
        weak |= (words[w] & ~(words[w] >> 1) & LOW_BITS) << w;
    for (; weak; weak &= weak - 1) {
        const int bit = __ffs((int)weak) - 1, x = left + bit % 8 * 4 + bit / 8;
        if (x >= 0 && x < width)
            visit(x, bit);
    }
}

struct Classify {
    enum { REACH = 2, ROWS = 2 };

    Canny canny;
    const Forest &forest;

    MEMBER void operator()(GroupWords &words, Around around) const
    {
        const imgpipe_shape shape = forest.classes.shape;
        Span spans[5];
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

static __global__ __launch_bounds__(WORK_THREADS, 2) void classify_kernel(const WorkLaunch launch,
                                                                          TileSize size)
{
    WorkJob job = job_of(launch);
    const Forest forest(job);
    job.to = forest.classes;
    run_tile(launch, job, size, BORDER_REPLICATE, nullptr, Classify{launch.work.canny, forest});
}

/* Calls visit(x, y) for the weak pixels of the block's tile. */
template <typename Visit>
DEVICE void each_weak_pixel(const WorkJob &job, const Forest &forest, TileSize size, Visit visit)
{
    const Seat seat = seat_of(WARP, WARP);
    const imgpipe_shape shape = forest.classes.shape;
    Corner corner;
    if (!find_tile(&corner, job, size))
        return;
    const int x = corner.left + seat.column * GROUP_PIXELS;
    for (int y = corner.top + seat.row;
         y < imin(corner.top + size.height, shape.height) && x < shape.width;
         y += WORK_THREADS / WARP) {
        const uint4 group = __ldg((const uint4 *)(row_of(forest.classes, y) + x));
        const GroupWords words = {group.x, group.y, group.z, group.w};
        each_weak(words, x, shape.width, [&](int at, int) { visit(at, y); });
    }
}

/* Of the eight neighbours, the first four come before the pixel. */
DEVICE Across neighbour(int i)
{
    return {(i + i / 4) % 3 - 1, (i + i / 4) / 3 - 1};
}

/* Links each weak pixel to the strong root if it can, or else to the first weak one before it. */
static __global__ void plant_kernel(const WorkLaunch launch, TileSize size)
{
    const WorkJob job = job_of(launch);
    const Forest forest(job);
    each_weak_pixel(job, forest, size, [&](int x, int y) {
        uint32_t link = forest.node(x, y);
        bool touches_strong = false;
        UNROLL
        for (int i = 7; i >= 0; i--) {
            const Across step = neighbour(i);
            const int kind = forest.class_at(x + step.x, y + step.y);
            touches_strong |= kind == EDGE_STRONG;
            link = i < 4 && kind == EDGE_WEAK ? forest.node(x + step.x, y + step.y) : link;
        }
        forest.links[forest.node(x, y)] = touches_strong ? STRONG_ROOT : link;
    });
}

static __global__ void join_kernel(const WorkLaunch launch, TileSize size)
{
    const WorkJob job = job_of(launch);
    const Forest forest(job);
    each_weak_pixel(job, forest, size, [&](int x, int y) {
        const uint32_t own = forest.node(x, y), link = ((volatile uint32_t *)forest.links)[own];
        unsigned weak = 0;
        UNROLL
        for (int i = 0; i < 4; i++)
            weak |= (forest.class_at(x + neighbour(i).x, y + neighbour(i).y) == EDGE_WEAK) << i;
        for (; weak; weak &= weak - 1) {
            const Across step = neighbour(__ffs((int)weak) - 1);
            const uint32_t other = forest.node(x + step.x, y + step.y);
            if (other != link)
                forest.join(own, other);
        }
    });
}

static __global__ void decide_kernel(const WorkLaunch launch, TileSize size)
{
    const WorkJob job = job_of(launch);
    const Forest forest(job);
    make_groups<1>(launch, job, size, WARP, [&](GroupWords &words, int left, int y) {
        Run<1> run;
        load_group(run, forest.classes, left, y);
        align_run(run);
        uint32_t joined = 0;
        each_weak(run.words, left, job.to.shape.width, [&](int x, int bit) {
            joined |= (uint32_t)(forest.root(forest.node(x, y)) == STRONG_ROOT) << bit;
        });
        UNROLL
        for (int w = 0; w < 4; w++)
            words[w] = ((run.words[w] >> 1 | joined >> w) & LOW_BITS) * EDGE_STRONG;
    });
}

cudaError_t launch_canny(const WorkLaunch *batch, cudaStream_t stream)
{
    cudaError_t error = launch_on_tiles(classify_kernel, Classify::REACH, batch, stream);
    WorkKernel *const hysteresis[] = {plant_kernel, join_kernel, decide_kernel};
    for (WorkKernel *kernel : hysteresis)
        error = error ? error : launch_tiles(kernel, batch, group_tiles(), stream);
    return error;
}
