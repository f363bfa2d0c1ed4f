/* The strips' Adler-32 and the chunks' CRC-32. Both are linear, so pieces add up in any order. */
#include "kernels/lossless/job.cuh"
#include "kernels/png/filter.h"

enum { SUM_THREADS = 256, ADLER_PIECE = 16384, CRC_PIECE = 256 };

HOST_DEVICE uint32_t pieces_per_strip(const LosslessJob &job)
{
    return (job.strip_size + ADLER_PIECE - 1) / ADLER_PIECE;
}

static __global__ __launch_bounds__(SUM_THREADS) void sum_adlers(const LosslessJob *jobs)
{
    const LosslessJob &job = jobs[blockIdx.y];
    const uint32_t strip = blockIdx.x / pieces_per_strip(job);
    const uint32_t first = blockIdx.x % pieces_per_strip(job) * ADLER_PIECE;
    if (strip >= job.strip_count || first >= strip_plain_size(job, strip) || *job.irregular)
        return;
    const uint32_t left = strip_plain_size(job, strip) - first, size = least(left, ADLER_PIECE);
    const uint8_t *bytes = job.plain + (size_t)strip * job.strip_size + first;
    uint32_t sum = 0, moment = 0;
#pragma unroll 16
    for (uint32_t i = threadIdx.x; i < size; i += SUM_THREADS) {
        sum += bytes[i];
        moment += bytes[i] * i;
    }
    const uint32_t weighted = (uint32_t)(((uint64_t)sum * left - moment) % ADLER_MODULUS);
    const uint64_t both = sum_together((uint64_t)weighted << 32 | sum).total;
    if (!threadIdx.x) {
        atomicAdd(&job.strips[strip].byte_sum, (unsigned long long)(uint32_t)both);
        atomicAdd(&job.strips[strip].weighted_sum, (unsigned long long)(both >> 32));
    }
}

/* Polynomials have x^0 in their highest bit. */
constexpr uint32_t CRC_POLYNOMIAL = 0xedb88320, X_TO_THE_8 = 1U << 23;

/* The register once it has taken the chunk's name. */
constexpr uint32_t CRC_AFTER_IDAT = ~0x35af061eU;

DEVICE uint32_t times_x(uint32_t a)
{
    return a >> 1 ^ (a & 1 ? CRC_POLYNOMIAL : 0);
}

DEVICE uint32_t crc_multiply(uint32_t a, uint32_t b)
{
    uint32_t product = 0;
#pragma unroll 8
    for (int i = 0; i < 32; i++, a <<= 1, b = times_x(b))
        product ^= a >> 31 ? b : 0;
    return product;
}

/* What the register becomes over `count` zeros. */
DEVICE uint32_t crc_skip(uint32_t crc, uint32_t count)
{
    for (uint32_t power = X_TO_THE_8; count; count >>= 1, power = crc_multiply(power, power))
        if (count & 1)
            crc = crc_multiply(crc, power);
    return crc;
}

DEVICE uint32_t find_chunk(const LosslessJob &job, uint32_t byte)
{
    uint32_t low = 0;
    for (uint32_t high = job.chunk_count - 1; low < high;) {
        const uint32_t middle = (low + high) / 2;
        if (job.chunks[middle].end > byte)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static __global__ __launch_bounds__(SUM_THREADS) void sum_crcs(const LosslessJob *jobs)
{
    __shared__ uint32_t table[SUM_THREADS];
    const LosslessJob &job = jobs[blockIdx.y];
    uint32_t entry = threadIdx.x;
    for (int i = 0; i < 8; i++)
        entry = times_x(entry);
    table[threadIdx.x] = entry;
    __syncthreads();
    uint32_t at = (blockIdx.x * SUM_THREADS + threadIdx.x) * CRC_PIECE;
    if (!job.chunk_count || at >= job.coded_size)
        return;
    const uint32_t end = least(at + CRC_PIECE, job.coded_size);
    for (uint32_t i = find_chunk(job, at); at < end; i++) {
        DataChunk &chunk = job.chunks[i];
        const uint32_t stop = least(end, chunk.end);
        uint32_t crc = at == (i ? job.chunks[i - 1].end : 0) ? CRC_AFTER_IDAT : 0;
        const auto take = [&](uint32_t bytes, int count) {
            crc ^= bytes;
            for (int k = 0; k < count; k++)
                crc = table[crc & 0xff] ^ crc >> 8;
            at += count;
        };
        while (at < stop) {
            if (at % sizeof(uint4) || stop - at < sizeof(uint4)) {
                take(job.coded[at], 1);
                continue;
            }
            const uint4 words = *(const uint4 *)&job.coded[at];
            take(words.x, 4);
            take(words.y, 4);
            take(words.z, 4);
            take(words.w, 4);
        }
        atomicXor(&chunk.residue, crc_skip(crc, chunk.end - stop));
    }
}

static __global__ __launch_bounds__(SUM_THREADS) void check_sums(const LosslessJob *jobs)
{
    const LosslessJob &job = jobs[blockIdx.y];
    const uint32_t i = blockIdx.x * SUM_THREADS + threadIdx.x;
    if (i < job.chunk_count && job.chunks[i].residue)
        *job.irregular = 1;
    if (i >= job.strip_count)
        return;
    const CodedStrip &strip = job.strips[i];
    const uint64_t low = (1 + strip.byte_sum) % ADLER_MODULUS;
    const uint64_t high = (strip_plain_size(job, i) + strip.weighted_sum) % ADLER_MODULUS;
    if ((high << 16 | low) != strip.adler)
        *job.irregular = 1;
}

cudaError_t launch_checksums(const LosslessLaunch *batch)
{
    TRY_ROWS(sum_adlers, batch, SUM_THREADS,
             [](const LosslessJob &job) { return job.strip_count * pieces_per_strip(job); });
    TRY_ROWS(sum_crcs, batch, SUM_THREADS, [](const LosslessJob &job) {
        return job.chunk_count ? ceil_div(job.coded_size, (size_t)SUM_THREADS * CRC_PIECE) : 0;
    });
    return launch_rows(check_sums, batch, SUM_THREADS, [](const LosslessJob &job) {
        return ceil_div(size_max(job.strip_count, job.chunk_count), SUM_THREADS);
    });
}
