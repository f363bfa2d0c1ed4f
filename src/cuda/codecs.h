/* What a format provides to be coded on the GPU. decode.c and encode.c do the rest. */
#ifndef CUDA_CODECS_H
#define CUDA_CODECS_H

#include "kernels/cuda/encode_launch.h"
#include "src/codec/gpu.h"
#include "src/cuda/executor.h"

/* One file on its way through a decoder, whose own record begins with this. */
typedef struct DecodeRecord {
    size_t scratch, staged; /* the arena spans that write_job and take_staging take, at most */
    Decode *file;
    bool is_declined;
    /* For write_job, in device memory. A kernel leaves the file to the CPU by setting the flag. */
    imgpipe_view to;
    uint32_t *irregular;
} DecodeRecord;

/* The steps, in their order. Those that give false leave the file to the CPU. */
typedef struct CudaDecoder {
    FileType type; /* several decoders may take different kinds of one type */
    size_t record_size, job_size;
    /* On the thread pool: reads the header and metadata, and sets the two sizes. */
    bool (*open)(DecodeRecord *record);
    /* `previous` is the slice's record before, whose tables it may share, or NULL. */
    void (*take_staging)(DecodeRecord *record, const DecodeRecord *previous, Arena *staging);
    /* On the thread pool: fills what it took. */
    bool (*stage)(DecodeRecord *record);
    /* Takes from cuda->scratch, which is not cleared, and describes the file to the kernels. */
    void (*write_job)(Cuda *cuda, const DecodeRecord *record, void *job);
    /* The kernels read `jobs`. `staged` is the host's copy, to size the grids by. */
    cudaError_t (*launch)(const void *jobs, const void *staged, unsigned count,
                          cudaStream_t stream);
} CudaDecoder;

/* The staging buffer goes up in one copy, to the start of the scratch. */
static inline void *cuda_uploaded(const Cuda *cuda, const void *staged)
{
    return cuda->scratch.base + ((const uint8_t *)staged - cuda->staging.base);
}

typedef struct CudaEncoder {
    FileType type;
    size_t chunk_scratch;
    size_t
        chunk_capacity; /* in coded bytes; a file that needs more on average is left to the CPU */
    size_t tables_size; /* 0 if it has no write_tables */
    size_t (*count_chunks)(imgpipe_shape shape, bool bilevel);
    imgpipe_status (*write_tables)(const CodecOptions *options, void *tables);
    cudaError_t (*launch_count)(const EncodeLaunch *launch, cudaStream_t stream);
    cudaError_t (*launch_write)(const EncodeLaunch *launch, cudaStream_t stream);
    /* On the thread pool: makes a file around the job's bits, which it may change. */
    imgpipe_status (*write_file)(Buffer *bytes, const Encoding *encoding, const EncodeJob *job,
                                 uint8_t *coded);
} CudaEncoder;

/* Each ends with NULL. */
extern const CudaDecoder *const cuda_decoders[];
extern const CudaEncoder *const cuda_encoders[];

#endif
