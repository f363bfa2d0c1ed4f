/* Histograms. A block counts its part of one view in shared memory, and then hands that in. */
#include "kernels/cuda/device.cuh"
#include "kernels/cuda/numbers_launch.h"

enum { THREADS = 512, BLOCKS_PER_PROCESSOR = 4, SHARED_WORDS = 12 << 10 };

/* The least that a thread reads, in vectors, to pay for clearing and handing in. */
enum { LEAST_VECTORS = 4 };

/* A slot is a bin of one channel. A view has under 2^31 pixels, so no counter overflows. */
struct Slots {
    uint32_t count;
    uint32_t columns; /* of a Dense histogram */
};

/* A counter for each slot, in as many columns as fit, so that few lanes share a bank. */
struct Dense {
    uint32_t *counters = (uint32_t *)dynamic_shared;
    Slots slots;

    MEMBER explicit Dense(Slots given) : slots(given)
    {
    }

    MEMBER uint32_t words() const
    {
        return slots.count * slots.columns;
    }

    MEMBER void add(uint32_t slot, BinCount * /* counts */) const
    {
        atomicAdd(counters + (threadIdx.x & (slots.columns - 1)) + slot * slots.columns, 1);
    }

    MEMBER void hand_in(BinCount *counts) const
    {
        for (uint32_t slot = threadIdx.x; slot < slots.count; slot += THREADS) {
            uint32_t sum = 0;
            for (uint32_t i = 0; i < slots.columns; i++)
                sum += counters[slot * slots.columns + ((slot + i) & (slots.columns - 1))];
            if (sum)
                atomicAdd(&counts[slot], sum);
        }
    }
};

/*
 * For more slots than fit. The first slot to hash to an entry keeps it, and the others go to global
 * memory. Common slots come early, so they don't queue up there.
 */
struct Hashed {
    enum { BITS = 12, ENTRIES = 1 << BITS };
    uint32_t *counters = (uint32_t *)dynamic_shared;
    uint32_t *owners = counters + ENTRIES; /* a slot's high bits plus 1, or 0 for none */
    uint32_t familiar = UINT32_MAX; /* the last slot that this thread found to own its entry */

    MEMBER explicit Hashed(Slots /* slots */)
    {
    }

    MEMBER uint32_t words() const
    {
        return 2 * ENTRIES;
    }

    /* Folds the high bits into the low ones. Doing it twice gives the slot back. */
    DEVICE uint32_t hash(uint32_t slot)
    {
        return slot ^ (slot >> BITS) * 0x9e3779b1U >> (32 - BITS);
    }

    MEMBER void add(uint32_t slot, BinCount *counts)
    {
        const uint32_t entry = hash(slot) % ENTRIES, name = slot / ENTRIES + 1;
        const uint32_t owner = slot == familiar ? name : atomicCAS(&owners[entry], 0, name);
        if (owner && owner != name) {
            atomicAdd(&counts[slot], 1);
        } else {
            atomicAdd(&counters[entry], 1);
            familiar = slot;
        }
    }

    MEMBER void hand_in(BinCount *counts) const
    {
        for (uint32_t entry = threadIdx.x; entry < ENTRIES; entry += THREADS)
            if (owners[entry])
                atomicAdd(&counts[hash((owners[entry] - 1) * ENTRIES + entry)], counters[entry]);
    }
};

/* The aligned vectors that a row may touch, wherever it starts. */
HOST_DEVICE uint32_t row_vectors(size_t row_size)
{
    return (uint32_t)ceil_div(row_size + sizeof(uint4) - 1, sizeof(uint4));
}

template <typename Sample, int CHANNELS, typename Counters>
static __global__ __launch_bounds__(THREADS) void histogram_kernel(const HistogramLaunch launch,
                                                                   Slots slots)
{
    constexpr int SAMPLES = sizeof(uint4) / sizeof(Sample);
    const HistogramJob job = launch.jobs[blockIdx.y];
    const uint32_t across = row_vectors(job.row_size), vectors = across * job.rows;
    if (blockIdx.x * THREADS >= vectors)
        return;
    Counters histogram(slots);
    for (uint32_t i = threadIdx.x; i < histogram.words(); i += THREADS)
        histogram.counters[i] = 0;
    __syncthreads();

    const auto count = [&](Sample sample, uint32_t channel) {
        if (sizeof(Sample) == 1)
            return histogram.add(channel * 256 + (uint32_t)sample, launch.counts);
        const int bin = bin_of(launch.bins, sample);
        if (bin < launch.bins.count)
            histogram.add(channel * launch.bins.count + bin, launch.counts);
    };
    const int64_t width = (int64_t)(job.row_size / sizeof(Sample));
    for (uint32_t i = blockIdx.x * THREADS + threadIdx.x; i < vectors; i += gridDim.x * THREADS) {
        const uint32_t y = job.rows == 1 ? 0 : i / across;
        const Sample *row = (const Sample *)(job.from + y * job.stride);
        const int64_t x = (int64_t)(i - y * across) * SAMPLES -
                          (int64_t)((uintptr_t)row % sizeof(uint4) / sizeof(Sample));
        if (x < 0 || x + SAMPLES > width) {
#pragma unroll 1
            for (int64_t at = x < 0 ? 0 : x; at < x + SAMPLES && at < width; at++)
                count(row[at], (uint32_t)((uint64_t)at % CHANNELS));
            continue;
        }
        const uint4 vector = __ldg((const uint4 *)(row + x));
        const uint32_t words[4] = {vector.x, vector.y, vector.z, vector.w};
        const uint32_t first = (uint32_t)((uint64_t)x % CHANNELS);
#pragma unroll
        for (int s = 0; s < SAMPLES; s++) {
            const uint32_t bits = words[s * 4 / SAMPLES] >> s * sizeof(Sample) % 4 * 8;
            count(sizeof(Sample) == 4 ? (Sample)__int_as_float((int)bits) : (Sample)bits,
                  (first + s % CHANNELS) % CHANNELS);
        }
    }
    __syncthreads();
    histogram.hand_in(launch.counts);
}

typedef void (*HistogramKernel)(HistogramLaunch, Slots);

template <typename Sample, typename Counters>
static HistogramKernel pixel_kernel(imgpipe_format format)
{
    static const HistogramKernel kernels[] = {
        histogram_kernel<Sample, 1, Counters>, histogram_kernel<Sample, 2, Counters>,
        histogram_kernel<Sample, 3, Counters>, histogram_kernel<Sample, 4, Counters>};
    return kernels[format_channels(format) - 1];
}

template <typename Counters>
static HistogramKernel histogram_kernel_for(imgpipe_format format)
{
    if (format == IMGPIPE_FLOAT)
        return histogram_kernel<float, 1, Counters>;
    return format_is_16bit(format) ? pixel_kernel<uint16_t, Counters>(format)
                                   : pixel_kernel<uint8_t, Dense>(format);
}

cudaError_t launch_histogram(const HistogramLaunch *batch, int processors, cudaStream_t stream)
{
    size_t total = 1, most = 0;
    for (const HistogramJob *job = batch->jobs; job < batch->jobs + batch->count; job++) {
        const size_t vectors = (size_t)row_vectors(job->row_size) * job->rows;
        total += vectors;
        most = size_max(most, vectors);
    }
    const size_t share = size_max(ceil_div(total, (size_t)processors * BLOCKS_PER_PROCESSOR),
                                  (size_t)THREADS * LEAST_VECTORS);
    const dim3 grid((unsigned)ceil_div(most, share), batch->count);

    Slots slots = {(uint32_t)batch->bins.count * format_channels(batch->format), WARP};
    while ((size_t)slots.count * slots.columns > SHARED_WORDS)
        slots.columns /= 2;
    if (!slots.columns)
        return launch(histogram_kernel_for<Hashed>(batch->format), grid, THREADS,
                      sizeof(uint32_t) * 2 * Hashed::ENTRIES, stream, *batch, slots);
    return launch(histogram_kernel_for<Dense>(batch->format), grid, THREADS,
                  sizeof(uint32_t) * slots.count * slots.columns, stream, *batch, slots);
}
