/* Writes a JPEG's scan as libjpeg would, with a thread for each 8x8 block. */
#include "kernels/cuda/encode.cuh"
#include "kernels/jpeg/colour.h"
#include "kernels/jpeg/huffman.h"

enum { BLOCK_WORDS = BLOCK_AREA / 4, CHUNK_MCUS = CHUNK_BLOCKS / MCU_BLOCKS };

/* Each block's samples. The spare word puts neighbours in different banks. */
typedef uint32_t Samples[CHUNK_BLOCKS][BLOCK_WORDS + 1];

/* In the stream's order, eight to a vector, and with neighbouring blocks' vectors side by side. */
struct Chunk {
    uint4 coefficients[BLOCK_AREA / 8][CHUNK_BLOCKS];
    uint16_t bits[CHUNK_BLOCKS];
};
static_assert(sizeof(Chunk) == JPEG_CHUNK_SCRATCH, "the host sizes the scratch");

DEVICE void gather_gray(Samples &samples, const imgpipe_view &from)
{
    const uint32_t block = blockIdx.x * CHUNK_BLOCKS + threadIdx.x;
    const uint32_t across = emit_mcus_across(from.shape);
    const int x = (int)(block % across * BLOCK_SIDE), y = (int)(block / across * BLOCK_SIDE);
    for (int row = 0; row < BLOCK_SIDE; row++) {
        uint32_t words[2];
        load_eight<1>(words, from, x, imin(y + row, from.shape.height - 1));
        for (int i = 0; i < 2; i++)
            samples[threadIdx.x][2 * row + i] = words[i];
    }
}

/* Converts eight pixels of two rows: `half` and `pair` say which, within the chunk's MCU `mcu`. */
DEVICE void gather_patch(Samples &samples, const imgpipe_view &from, uint32_t mcu, int half,
                         int pair)
{
    const uint32_t index = blockIdx.x * CHUNK_MCUS + mcu, across = emit_mcus_across(from.shape);
    const int x = (int)(index % across * MCU_SIDE) + half * BLOCK_SIDE;
    const int y = (int)(index / across * MCU_SIDE) + pair * 2, last = from.shape.height - 1;
    const bool is_bgr = format_is_bgr(from.shape.format);
    uint32_t luma[2][2] = {};
    int chroma[2][4] = {};
#pragma unroll
    for (int row = 0; row < 2; row++) {
        /* Below the image, chroma repeats its own last row, which is made of two. */
        uint32_t words[6];
        load_eight<3>(words, from, x, imin(imin(y, last & ~1) + row, last));
#pragma unroll
        for (int i = 0; i < BLOCK_SIDE; i++) {
            const int first = byte_of(words, 3 * i), third = byte_of(words, 3 * i + 2);
            int ycc[3];
            jpeg_from_rgb(ycc, is_bgr ? third : first, byte_of(words, 3 * i + 1),
                          is_bgr ? first : third);
            luma[row][i / 4] |= (uint32_t)ycc[0] << i % 4 * 8;
            chroma[0][i / 2] += ycc[1];
            chroma[1][i / 2] += ycc[2];
        }
    }
    uint32_t *to = &samples[mcu * MCU_BLOCKS + pair / 4 * 2 + half][pair % 4 * 4];
#pragma unroll
    for (int i = 0; i < 2; i++) {
        to[i] = y > last ? luma[1][i] : luma[0][i];
        to[2 + i] = luma[1][i];
        uint32_t word = 0;
#pragma unroll
        for (int column = 0; column < 4; column++)
            word |= (uint32_t)chroma_shrink(chroma[i][column], column) << column * 8;
        samples[mcu * MCU_BLOCKS + MCU_LUMA_BLOCKS + i][pair * 2 + half] = word;
    }
}

/* The last chunk's spare threads work on repeats of the last row, which nothing reads. */
static __global__ __launch_bounds__(CHUNK_BLOCKS) void transform_blocks(const EncodeJob *jobs,
                                                                        const JpegCoding *coding)
{
    __shared__ Samples samples;
    __shared__ __align__(16) Quantiser quantisers[2][BLOCK_AREA];
    __shared__ int dcs[CHUNK_BLOCKS];
    if (blockIdx.x >= jobs[blockIdx.y].chunks)
        return;
    const imgpipe_view from = jobs[blockIdx.y].from;
    copy_together(quantisers, coding->quantisers, 2);
    if (emit_is_gray(from.shape))
        gather_gray(samples, from);
    else
        for (int i = (int)threadIdx.x; i < CHUNK_MCUS * MCU_SIDE; i += CHUNK_BLOCKS)
            gather_patch(samples, from, i / 2 % CHUNK_MCUS, i % 2, i / 2 / CHUNK_MCUS);
    __syncthreads();

    const uint32_t first = blockIdx.x * CHUNK_BLOCKS;
    const Quantiser *by = quantisers[emit_is_chroma(from.shape, threadIdx.x)];
    int block[BLOCK_AREA];
#pragma unroll
    for (int i = 0; i < BLOCK_AREA; i++)
        block[i] = byte_of(samples[threadIdx.x], i) - 128;
    fdct_block(block);
    dcs[threadIdx.x] = block[0];
    __syncthreads();
    if (first + threadIdx.x >= emit_blocks(from.shape))
        return;
    for (unsigned source = threadIdx.x; emit_is_filler(from.shape, first + source);) {
#pragma unroll
        for (int &coefficient : block)
            coefficient = 0;
        block[0] = dcs[--source];
    }

    Chunk &chunk = ((Chunk *)jobs[blockIdx.y].scratch)[blockIdx.x];
    const auto pair = [&](int k) {
        return (uint16_t)quantise(block[zigzag_place(k)], by[k]) |
               (uint32_t)quantise(block[zigzag_place(k + 1)], by[k + 1]) << 16;
    };
#pragma unroll
    for (int k = 0; k < BLOCK_AREA; k += 8)
        chunk.coefficients[k / 8][threadIdx.x] =
            make_uint4(pair(k), pair(k + 2), pair(k + 4), pair(k + 6));
}

DEVICE int dc_of(const EncodeJob &job, uint32_t block)
{
    const Chunk &chunk = ((const Chunk *)job.scratch)[block / CHUNK_BLOCKS];
    return (int16_t)chunk.coefficients[0][block % CHUNK_BLOCKS].x;
}

/* Gives `put` the bits of this thread's block, if it has one. */
template <typename Put>
DEVICE void code_block(const EncodeJob &job, const JpegCodes (&all_codes)[2], Put put)
{
    const imgpipe_shape shape = job.from.shape;
    const uint32_t block = blockIdx.x * CHUNK_BLOCKS + threadIdx.x;
    if (block >= emit_blocks(shape))
        return;
    const Chunk &chunk = ((const Chunk *)job.scratch)[blockIdx.x];
    const JpegCodes &codes = all_codes[emit_is_chroma(shape, block)];
    const uint32_t back = emit_dc_distance(shape, block);
    put(emit_value(codes.dc, 0,
                   dc_of(job, block) - (block >= back ? dc_of(job, block - back) : 0)));

    uint32_t next = 1; /* the first coefficient that no symbol has covered */
    uint4 ahead = chunk.coefficients[0][threadIdx.x];
    ahead.x &= 0xffff0000;
#pragma unroll 1
    for (uint32_t k = 0; k < BLOCK_AREA; k += 8) {
        const uint32_t pairs[4] = {ahead.x, ahead.y, ahead.z, ahead.w};
        if (k + 8 < BLOCK_AREA)
            ahead = chunk.coefficients[k / 8 + 1][threadIdx.x];
        if (!(pairs[0] | pairs[1] | pairs[2] | pairs[3]))
            continue;
#pragma unroll
        for (int i = 0; i < 8; i++) {
            const int value = (int16_t)(pairs[i / 2] >> i % 2 * 16);
            if (!value)
                continue;
#pragma unroll 1
            for (; k + i - next >= 16; next += 16)
                put(emit_value(codes.ac, SYMBOL_16_ZEROS >> 4, 0));
            put(emit_value(codes.ac, k + i - next, value));
            next = k + i + 1;
        }
    }
    if (next < BLOCK_AREA)
        put(emit_value(codes.ac, SYMBOL_END_OF_BLOCK, 0));
}

static __global__ __launch_bounds__(CHUNK_BLOCKS) void count_blocks(const EncodeJob *jobs,
                                                                    const JpegCoding *coding)
{
    __shared__ __align__(16) JpegCodes codes[2];
    const EncodeJob &job = jobs[blockIdx.y];
    if (blockIdx.x >= job.chunks)
        return;
    copy_together(codes, coding->codes, 2);
    __syncthreads();
    uint32_t bits = 0;
    code_block(job, codes, [&](Bits more) { bits += more.count; });
    const Sums<uint32_t> sums = sum_together(bits);
    ((Chunk *)job.scratch)[blockIdx.x].bits[threadIdx.x] = (uint16_t)bits;
    if (threadIdx.x == 0)
        job.chunk_bits[blockIdx.x] = sums.total;
}

static __global__ void place_jpeg_chunks(EncodeJob *jobs)
{
    place_chunks(jobs[blockIdx.y]);
}

static __global__ __launch_bounds__(CHUNK_BLOCKS) void write_blocks(const EncodeJob *jobs,
                                                                    const JpegCoding *coding)
{
    __shared__ __align__(16) JpegCodes codes[2];
    const EncodeJob &job = jobs[blockIdx.y];
    if (blockIdx.x >= job.chunks)
        return;
    copy_together(codes, coding->codes, 2);
    const uint32_t bits = ((const Chunk *)job.scratch)[blockIdx.x].bits[threadIdx.x];
    BitWriter<true> writer(job.to, job.chunk_bits[blockIdx.x] + sum_together(bits).before);
    code_block(job, codes, [&](Bits more) { writer.put(more.bits, more.count); });
    writer.finish();
}

cudaError_t launch_jpeg_count(const EncodeLaunch *batch, cudaStream_t stream)
{
    const dim3 grid(batch->most_chunks, batch->count);
    TRY_LAUNCH(transform_blocks, grid, CHUNK_BLOCKS, 0, stream, batch->jobs,
               (const JpegCoding *)batch->tables);
    TRY_LAUNCH(count_blocks, grid, CHUNK_BLOCKS, 0, stream, batch->jobs,
               (const JpegCoding *)batch->tables);
    return launch(place_jpeg_chunks, dim3(1, batch->count), CHUNK_BLOCKS, 0, stream, batch->jobs);
}

cudaError_t launch_jpeg_write(const EncodeLaunch *batch, cudaStream_t stream)
{
    return launch(write_blocks, dim3(batch->most_chunks, batch->count), CHUNK_BLOCKS, 0, stream,
                  batch->jobs, (const JpegCoding *)batch->tables);
}
