/*
 * Matrix products. A block makes a square tile, and walks along the sum a few terms at a time:
 * while it multiplies one slab of a and b out of shared memory, the next is on its way into
 * registers. A thread keeps a square of sums, in runs of 16 bytes so that every access is a whole
 * vector.
 */
#include <math.h>

#include "kernels/cuda/device.cuh"
#include "kernels/cuda/numbers_launch.h"

enum { SIDE_THREADS = 16, THREADS = SIDE_THREADS * SIDE_THREADS };

/* The terms in a slab. */
enum { DEPTH = 16 };

DEVICE uint32_t add_product(uint32_t sum, uint32_t a, uint32_t b)
{
    return sum + a * b; /* unsigned, so that it wraps */
}

DEVICE float add_product(float sum, float a, float b)
{
    return fmaf(a, b, sum);
}

DEVICE double add_product(double sum, double a, double b)
{
    return fma(a, b, sum);
}

template <typename T>
struct __align__(16) Numbers
{
    enum { COUNT = 16 / sizeof(T) };
    T at[COUNT];
};

template <typename T>
struct Strided {
    T *data;
    ptrdiff_t step; /* in numbers */
    int width, height;
    bool is_aligned; /* every row is, for vectors */

    explicit Strided(const imgpipe_view *view)
        : data((T *)view->data), step(view->stride / (ptrdiff_t)sizeof(T)),
          width(view->shape.width), height(view->shape.height),
          is_aligned(((uintptr_t)view->data | (uintptr_t)view->stride) % 16 == 0)
    {
    }

    /* The run must be aligned, and all within the matrix. */
    MEMBER Numbers<T> &whole(int x, int y) const
    {
        return *(Numbers<T> *)(data + y * step + x);
    }

    /* Gives zeros outside the matrix. */
    MEMBER Numbers<T> load(int x, int y) const
    {
        Numbers<T> run;
#pragma unroll
        for (int i = 0; i < Numbers<T>::COUNT; i++)
            run.at[i] = y < height && x + i < width ? data[y * step + x + i] : 0;
        return run;
    }

    MEMBER void store(int x, int y, const Numbers<T> &run) const
    {
        if (is_aligned && y < height && x + Numbers<T>::COUNT <= width) {
            whole(x, y) = run;
            return;
        }
#pragma unroll
        for (int i = 0; i < Numbers<T>::COUNT; i++)
            if (y < height && x + i < width)
                data[y * step + x + i] = run.at[i];
    }
};

/* One thread's part in a tile of SIDE by SIDE numbers. */
template <typename T, int SIDE>
struct ProductTile {
    typedef Numbers<T> Run;
    enum {
        RUN = Run::COUNT,
        ACROSS = SIDE / RUN,             /* runs in a row of the tile */
        OWN = SIDE / SIDE_THREADS,       /* the side of a thread's square */
        LOADS = ACROSS * DEPTH / THREADS /* runs of a, and of b, that it fetches for a slab */
    };
    static_assert(LOADS * THREADS == ACROSS * DEPTH && OWN % RUN == 0, "whole runs");

    /* Here a is transposed. Its spare run spreads the stores over the banks. */
    struct Slab {
        Run a[DEPTH][ACROSS + 1], b[DEPTH][ACROSS];
    };

    int left, top;
    Run next_a[LOADS], next_b[LOADS];
    Run sums[OWN][OWN / RUN];

    /* A warp is 8 threads wide and 4 high, so that each of its reads takes one turn of the banks.
     */
    DEVICE int column()
    {
        return (int)(threadIdx.x % 8 + threadIdx.x / WARP % 2 * 8);
    }

    DEVICE int row()
    {
        return (int)(threadIdx.x % WARP / 8 + threadIdx.x / (2 * WARP) * 4);
    }

    /* WHOLE runs beyond an edge repeat the last ones. The sums that they spoil are not stored. */
    template <bool WHOLE>
    MEMBER void fetch(const Strided<T> &a, const Strided<T> &b, int k)
    {
#pragma unroll
        for (unsigned i = 0; i < LOADS; i++) {
            const unsigned run = threadIdx.x + i * THREADS;
            const int a_x = k + (int)(run % (DEPTH / RUN) * RUN),
                      a_y = top + (int)(run / (DEPTH / RUN));
            const int b_x = left + (int)(run % ACROSS * RUN), b_y = k + (int)(run / ACROSS);
            if (WHOLE) {
                next_a[i] = a.whole(a_x, imin(a_y, a.height - 1));
                next_b[i] = b.whole(imin(b_x, b.width - RUN), b_y);
            } else {
                next_a[i] = a.load(a_x, a_y);
                next_b[i] = b.load(b_x, b_y);
            }
        }
    }

    MEMBER void share(Slab &slab) const
    {
#pragma unroll
        for (unsigned i = 0; i < LOADS; i++) {
            const unsigned run = threadIdx.x + i * THREADS, y = run / (DEPTH / RUN);
#pragma unroll
            for (int j = 0; j < RUN; j++)
                slab.a[run % (DEPTH / RUN) * RUN + j][y / RUN].at[y % RUN] = next_a[i].at[j];
            slab.b[run / ACROSS][run % ACROSS] = next_b[i];
        }
    }

    MEMBER void multiply(const Slab &slab)
    {
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
            Run a[OWN / RUN], b[OWN / RUN];
#pragma unroll
            for (int i = 0; i < OWN / RUN; i++) {
                a[i] = slab.a[k][row() + i * SIDE_THREADS];
                b[i] = slab.b[k][column() + i * SIDE_THREADS];
            }
#pragma unroll
            for (int y = 0; y < OWN; y++)
#pragma unroll
                for (int x = 0; x < OWN; x++) {
                    T &sum = sums[y][x / RUN].at[x % RUN];
                    sum = add_product(sum, a[y / RUN].at[y % RUN], b[x / RUN].at[x % RUN]);
                }
        }
    }

    /* Adds the terms from `k` up to `end`. */
    template <bool WHOLE>
    MEMBER void add_terms(const Strided<T> &a, const Strided<T> &b, Slab *slabs, int k, int end)
    {
        if (k >= end)
            return;
        fetch<WHOLE>(a, b, k);
        for (int current = 0; k < end; current ^= 1) {
            share(slabs[current]);
            __syncthreads();
            k += DEPTH;
            if (k < end)
                fetch<WHOLE>(a, b, k);
            multiply(slabs[current]);
        }
        __syncthreads();
    }

    MEMBER void store(const Strided<T> &product) const
    {
#pragma unroll
        for (int y = 0; y < OWN; y++)
#pragma unroll
            for (int x = 0; x < OWN / RUN; x++)
                product.store(left + (column() + x * SIDE_THREADS) * RUN,
                              top + (row() + y / RUN * SIDE_THREADS) * RUN + y % RUN, sums[y][x]);
    }
};

template <typename T, int SIDE>
static __global__ __launch_bounds__(THREADS, 2) void matmul_kernel(const Strided<T> a,
                                                                   const Strided<T> b,
                                                                   const Strided<T> product)
{
    __shared__ typename ProductTile<T, SIDE>::Slab slabs[2];
    const unsigned across = (product.width + SIDE - 1) / SIDE;
    ProductTile<T, SIDE> tile = {};
    tile.left = (int)(blockIdx.x % across * SIDE);
    tile.top = (int)(blockIdx.x / across * SIDE);

    const bool has_whole_runs = a.is_aligned && b.is_aligned &&
                                (tile.left + SIDE <= b.width || b.width % Numbers<T>::COUNT == 0);
    const int unchecked = has_whole_runs ? a.width / DEPTH * DEPTH : 0;
    tile.template add_terms<true>(a, b, slabs, 0, unchecked);
    tile.template add_terms<false>(a, b, slabs, unchecked, a.width);
    tile.store(product);
}

static unsigned tile_count(const imgpipe_view *product, size_t side)
{
    return (unsigned)(ceil_div(product->shape.width, side) * ceil_div(product->shape.height, side));
}

/* Large tiles read less for each product, but a small matrix has too few to go round. */
template <typename T>
static cudaError_t launch_as(const imgpipe_view *a, const imgpipe_view *b,
                             const imgpipe_view *product, int processors, cudaStream_t stream)
{
    constexpr int SMALL = 64, LARGE = 512 / sizeof(T); /* doubles have no registers for more */
    const bool large = tile_count(product, LARGE) > (unsigned)processors * 3 / 2;
    return launch(large ? matmul_kernel<T, LARGE> : matmul_kernel<T, SMALL>,
                  dim3(tile_count(product, large ? LARGE : SMALL)), THREADS, 0, stream,
                  Strided<T>(a), Strided<T>(b), Strided<T>(product));
}

cudaError_t launch_matmul(const imgpipe_view *a, const imgpipe_view *b, const imgpipe_view *product,
                          int processors, cudaStream_t stream)
{
    if (product->shape.format == IMGPIPE_INT32)
        return launch_as<uint32_t>(a, b, product, processors, stream);
    if (product->shape.format == IMGPIPE_FLOAT)
        return launch_as<float>(a, b, product, processors, stream);
    return launch_as<double>(a, b, product, processors, stream);
}
