/* What the contenders in the benchmark of the GPU's JPEG codec share. */
#ifndef BENCH_CODEC_HPP
#define BENCH_CODEC_HPP

#include "bench/device.hpp"

using Bytes = std::vector<uint8_t>;

struct Encoded {
    std::shared_ptr<uint8_t> data;
    size_t size;

    Bytes bytes() const
    {
        return {data.get(), data.get() + size};
    }
};

/* Decoders read `files` and write `images`. Encoders read `images` and write `encoded`. */
struct Corpus {
    std::vector<const void *> files;
    std::vector<size_t> sizes;
    std::vector<imgpipe_view> images; /* RGB, on the device */
    std::vector<Encoded> encoded;
};

constexpr int ENCODING_QUALITY = 95;

/* One thread's work on the batch that begins at an index. It returns when that is complete. */
using Coder = std::function<void(size_t first)>;

struct Contender {
    std::string name;
    size_t threads, batch;
    std::function<Coder(Corpus &corpus, size_t batch)> open;
};

/* nvJPEG's back ends at several settings; none where the toolkit has no nvJPEG. */
std::vector<Contender> nvjpeg_decoders();
std::vector<Contender> nvjpeg_encoders();

inline std::shared_ptr<CUstream_st> new_stream()
{
    cudaStream_t stream = nullptr;
    cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return {stream, cudaStreamDestroy};
}

#endif
