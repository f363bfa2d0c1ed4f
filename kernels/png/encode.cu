/* Filters and deflates a PNG's lines, to the bits that kernels/png defines for every device. */
#include "kernels/cuda/encode.cuh"

enum { FILTER_THREADS = 256, FILTER_PARTS = 16 }; /* that share a chunk */

HOST_DEVICE size_t stream_size(const EncodeJob &job)
{
    return png_line_size(job.from.shape, job.bilevel) * job.from.shape.height;
}

HOST_DEVICE int chunk_size(const EncodeJob &job, uint32_t chunk)
{
    return (int)size_min(stream_size(job) - (size_t)chunk * DEFLATE_BLOCK_SIZE, DEFLATE_BLOCK_SIZE);
}

DEVICE uint8_t mask_byte(const imgpipe_view &from, int x, int y)
{
    uint32_t words[2];
    load_eight<1>(words, from, x, y);
    const uint32_t bits = (words[0] & 0x10204080) | (words[1] & 0x01020408);
    return (uint8_t)(bits * 0x01010101 >> 24 & 0xff00 >> imin(from.shape.width - x, 8));
}

/* The byte at `i` of a filtered row, where colour is RGB and the high byte comes first. */
DEVICE uint8_t filtered_byte(const imgpipe_view &from, bool bilevel, uint32_t i, int y)
{
    if (bilevel)
        return mask_byte(from, (int)i * 8, y) - (y ? mask_byte(from, (int)i * 8, y - 1) : 0);
    const imgpipe_format format = from.shape.format;
    const int pixel = format_pixel_size(format), is_16bit = format_is_16bit(format);
    const int channel = format_is_bgr(format) ? (int)(i % pixel) >> is_16bit : 1;
    const int to_rgb = channel < 3 ? (1 - channel) * 2 * (1 + is_16bit) : 0;
    const uint8_t *at = (const uint8_t *)from.data + y * from.stride + (i ^ is_16bit) + to_rgb;
    const bool has_left = i >= (uint32_t)pixel;
    return *at - paeth_predict(has_left ? at[-pixel] : 0, y ? at[-from.stride] : 0,
                               has_left && y ? at[-from.stride - pixel] : 0);
}

static __global__ __launch_bounds__(FILTER_THREADS) void filter_lines(const EncodeJob *jobs)
{
    const EncodeJob job = jobs[blockIdx.y];
    const uint32_t index = blockIdx.x / FILTER_PARTS;
    if (index >= job.chunks)
        return;
    DeflateChunk *chunk = (DeflateChunk *)job.scratch + index;
    const uint32_t line_size = (uint32_t)png_line_size(job.from.shape, job.bilevel);
    const uint32_t size = chunk_size(job, index);
    for (uint32_t i = blockIdx.x % FILTER_PARTS * FILTER_THREADS + threadIdx.x; i < size;
         i += FILTER_PARTS * FILTER_THREADS) {
        const uint32_t at = index * DEFLATE_BLOCK_SIZE + i, column = at % line_size;
        chunk->bytes[i] =
            column ? filtered_byte(job.from, job.bilevel, column - 1, (int)(at / line_size))
                   : png_filter_for(job.bilevel);
    }
}

/* A thread's share of a chunk. */
struct Segment {
    const uint8_t *bytes;
    int size;
    uint8_t before;
};

struct alignas(16) ChunkBytes {
    uint8_t bytes[DEFLATE_BLOCK_SIZE];
};

DEVICE Segment fetch_chunk(ChunkBytes &near, const EncodeJob &job)
{
    const DeflateChunk *chunk = (const DeflateChunk *)job.scratch + blockIdx.x;
    copy_together(&near, (const ChunkBytes *)chunk->bytes);
    __syncthreads();
    const int first = (int)threadIdx.x * SEGMENT_SIZE;
    const uint8_t before = first        ? near.bytes[first - 1]
                           : blockIdx.x ? chunk[-1].bytes[DEFLATE_BLOCK_SIZE - 1]
                                        : 0; /* the stream begins with a filter that is not 0 */
    return {near.bytes + first, iclamp(chunk_size(job, blockIdx.x) - first, 0, SEGMENT_SIZE),
            before};
}

template <typename Literal, typename VectorRun>
DEVICE void parse_segment(Segment segment, Literal literal, VectorRun run)
{
    int last = segment.before, repeats = 0;
    for (int i = 0; i <= segment.size; i++) {
        const int byte = i < segment.size ? segment.bytes[i] : -1;
        if (byte == last) {
            repeats++;
            continue;
        }
        if (repeats >= MIN_RUN)
            run(repeats);
        else
            for (; repeats; repeats--)
                literal(last);
        if (byte >= 0)
            literal(byte);
        last = byte;
        repeats = 0;
    }
}

/* Adler's second sum counts each byte once for every byte from it to the stream's end. */
DEVICE void sum_chunk(DeflateChunk &chunk, const EncodeJob &job, Segment segment)
{
    uint32_t sum = 0, weighted = 0;
    for (int i = 0; i < segment.size; i++) {
        sum += segment.bytes[i];
        weighted += sum;
    }
    const size_t end =
        (size_t)blockIdx.x * DEFLATE_BLOCK_SIZE + (size_t)threadIdx.x * SEGMENT_SIZE + segment.size;
    weighted = (uint32_t)((weighted + sum * (stream_size(job) - end)) % ADLER_MODULUS);
    sum = sum_together(sum).total;
    weighted = sum_together(weighted).total;
    if (threadIdx.x == 0) {
        chunk.sum = sum;
        chunk.weighted_sum = weighted;
    }
}

/* NOLINTBEGIN(bugprone-macro-parentheses): symbol is a name to declare */
#define EACH_SYMBOL(symbol)                                                                        \
    for (int symbol = (int)threadIdx.x; symbol < SYMBOL_COUNT; symbol += BLOCK_SEGMENTS)
/* NOLINTEND(bugprone-macro-parentheses) */

struct CodeBook {
    uint32_t counts[SYMBOL_COUNT], sorted[SYMBOL_COUNT], scratch[SYMBOL_COUNT];
    uint32_t length_counts[MAX_CODE_LENGTH + 1];
    uint8_t lengths[SYMBOL_COUNT];
    BlockHeader header;
};

/* From the counts to the lengths. Threads sort by ranking, and one of them builds the tree. */
DEVICE void choose_lengths(CodeBook &book)
{
    int used = 0;
    for (const uint32_t count : book.counts)
        used += count > 0;
    EACH_SYMBOL(symbol)
    {
        const uint32_t key = symbol_key(symbol, book.counts[symbol]);
        int commoner = 0;
        for (int other = 0; other < SYMBOL_COUNT; other++)
            commoner += symbol_key(other, book.counts[other]) > key;
        if (book.counts[symbol])
            book.sorted[used - 1 - commoner] = key;
        book.lengths[symbol] = 0;
    }
    __syncthreads();
    if (threadIdx.x == 0)
        count_code_lengths(book.sorted, used, book.scratch, book.length_counts);
    __syncthreads();
    for (int i = (int)threadIdx.x; i < used; i += BLOCK_SEGMENTS)
        book.lengths[key_symbol(book.sorted[i])] =
            (uint8_t)code_length(book.length_counts, used - 1 - i);
    __syncthreads();
}

static __global__ __launch_bounds__(BLOCK_SEGMENTS) void plan_chunks(const EncodeJob *jobs)
{
    __shared__ ChunkBytes near;
    __shared__ CodeBook book;
    const EncodeJob &job = jobs[blockIdx.y];
    if (blockIdx.x >= job.chunks)
        return;
    DeflateChunk &chunk = ((DeflateChunk *)job.scratch)[blockIdx.x];
    EACH_SYMBOL(symbol) book.counts[symbol] = symbol == BLOCK_END;
    const Segment segment = fetch_chunk(near, job);
    uint32_t bits = 0;
    parse_segment(
        segment, [&](int byte) { atomicAdd(&book.counts[byte], 1U); },
        [&](int length) {
            atomicAdd(&book.counts[run_symbol(length)], 1U);
            bits += run_extra_bits(length) + 1;
        });
    sum_chunk(chunk, job, segment); /* its barriers also complete the counts */
    choose_lengths(book);

    if (threadIdx.x == BLOCK_SEGMENTS - 1) { /* of the warp with the fewest symbols to do */
        header_write(&book.header, book.lengths, blockIdx.x + 1 == job.chunks);
        chunk.header = book.header;
        bits += book.header.bits;
    }
    EACH_SYMBOL(symbol)
    {
        const int length = book.lengths[symbol];
        uint32_t earlier = 0;
        for (int other = 0; other < symbol; other++)
            earlier += book.lengths[other] == length;
        chunk.codes[symbol] = length ? canonical_code(book.length_counts, length, earlier) : 0;
        bits += book.counts[symbol] * length;
    }
    bits = sum_together(bits).total;
    if (threadIdx.x == 0)
        job.chunk_bits[blockIdx.x] = bits;
}

static __global__ __launch_bounds__(BLOCK_SEGMENTS) void place_png_chunks(EncodeJob *jobs)
{
    EncodeJob &job = jobs[blockIdx.y];
    const DeflateChunk *chunks = (const DeflateChunk *)job.scratch;
    uint64_t sum = 0, weighted = 0;
    for (uint32_t i = threadIdx.x; i < job.chunks; i += BLOCK_SEGMENTS) {
        sum += chunks[i].sum;
        weighted += chunks[i].weighted_sum;
    }
    sum = (1 + sum_together(sum).total) % ADLER_MODULUS;
    weighted = (stream_size(job) + sum_together(weighted).total) % ADLER_MODULUS;
    if (threadIdx.x == 0)
        job.adler = (uint32_t)(weighted << 16 | sum);
    place_chunks(job);
}

static __global__ __launch_bounds__(BLOCK_SEGMENTS) void write_chunks(const EncodeJob *jobs)
{
    __shared__ ChunkBytes near;
    __shared__ Code codes[SYMBOL_COUNT];
    const EncodeJob &job = jobs[blockIdx.y];
    if (blockIdx.x >= job.chunks)
        return;
    const DeflateChunk &chunk = ((const DeflateChunk *)job.scratch)[blockIdx.x];
    EACH_SYMBOL(symbol) codes[symbol] = chunk.codes[symbol];
    const Segment segment = fetch_chunk(near, job);
    const auto each_code = [&](auto take) {
        parse_segment(
            segment, [&](int byte) { take(codes[byte]); },
            [&](int length) { take(run_code(codes, length)); });
        if (threadIdx.x == BLOCK_SEGMENTS - 1)
            take(codes[BLOCK_END]);
    };
    uint32_t bits = 0;
    each_code([&](Code code) { bits += code & 0xff; });

    const uint64_t start = job.chunk_bits[blockIdx.x];
    const uint32_t header_bits = chunk.header.bits, own_bit = threadIdx.x * 32;
    if (own_bit < header_bits) {
        BitWriter<false> writer(job.to, start + own_bit);
        writer.put(chunk.header.words[threadIdx.x], imin(header_bits - own_bit, 32));
        writer.finish();
    }
    BitWriter<false> writer(job.to, start + header_bits + sum_together(bits).before);
    each_code([&](Code code) { writer.put(code >> 8, code & 0xff); });
    writer.finish();
}

cudaError_t launch_png_count(const EncodeLaunch *batch, cudaStream_t stream)
{
    TRY_LAUNCH(filter_lines, dim3(batch->most_chunks * FILTER_PARTS, batch->count), FILTER_THREADS,
               0, stream, batch->jobs);
    TRY_LAUNCH(plan_chunks, dim3(batch->most_chunks, batch->count), BLOCK_SEGMENTS, 0, stream,
               batch->jobs);
    return launch(place_png_chunks, dim3(1, batch->count), BLOCK_SEGMENTS, 0, stream, batch->jobs);
}

cudaError_t launch_png_write(const EncodeLaunch *batch, cudaStream_t stream)
{
    return launch(write_chunks, dim3(batch->most_chunks, batch->count), BLOCK_SEGMENTS, 0, stream,
                  batch->jobs);
}
