/* Device memory and timing, for the GPU benchmarks. */
#ifndef BENCH_DEVICE_HPP
#define BENCH_DEVICE_HPP

#include <cuda_runtime_api.h>

#include "bench/bench.hpp"

inline void cuda(cudaError_t error)
{
    if (error != cudaSuccess)
        throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(error));
}

/* A packed 8-bit image in an allocation of its own. Copies share it. */
struct DeviceImage {
    imgpipe_view view;
    std::shared_ptr<void> memory;

    explicit DeviceImage(imgpipe_shape shape)
        : view{sizeof(view), nullptr,
               static_cast<ptrdiff_t>(shape.width * imgpipe_pixel_size(shape.format)), shape,
               IMGPIPE_CUDA}
    {
        cuda(cudaMalloc(&view.data, size()));
        memory.reset(view.data, cudaFree);
    }

    explicit DeviceImage(const cv::Mat &mat) : DeviceImage(view_of(mat).shape)
    {
        const cv::Mat packed = mat.isContinuous() ? mat : mat.clone();
        cuda(cudaMemcpy(view.data, packed.data, size(), cudaMemcpyHostToDevice));
        cuda(cudaDeviceSynchronize());
    }

    size_t size() const
    {
        return static_cast<size_t>(view.stride) * view.shape.height;
    }

    uint8_t *data() const
    {
        return static_cast<uint8_t *>(view.data);
    }

    cv::Mat download() const
    {
        cv::Mat mat = mat_for(view.shape);
        cuda(cudaDeviceSynchronize());
        cuda(cudaMemcpy(mat.data, view.data, size(), cudaMemcpyDeviceToHost));
        return mat;
    }
};

/* Plain bytes */
inline DeviceImage device_bytes(size_t size)
{
    return DeviceImage(imgpipe_shape{static_cast<int32_t>(size), 1, IMGPIPE_GRAY8});
}

struct Gpu {
    cudaDeviceProp properties;
    cudaStream_t stream;
};

/* NPP's nearest functions. Where the toolkit has no NPP, each gives an empty Work. */
Work npp_chain(const Gpu &gpu, const std::string &chain, const DeviceImage &in,
               const DeviceImage &out);
Work npp_histogram(const Gpu &gpu, const DeviceImage &in, const DeviceImage &counts_32bit);

#endif
