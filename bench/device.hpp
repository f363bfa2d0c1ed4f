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

/* A packed image in an allocation of its own. Copies share it. */
struct DeviceImage {
    imgpipe_view view;
    std::shared_ptr<void> memory;

    /* `margin` bytes on either side belong to the allocation too. */
    explicit DeviceImage(imgpipe_shape shape, size_t margin = 0)
        : view{sizeof(view), nullptr,
               static_cast<ptrdiff_t>(shape.width * imgpipe_pixel_size(shape.format)), shape,
               IMGPIPE_CUDA}
    {
        cuda(cudaMalloc(&view.data, size() + 2 * margin));
        memory.reset(view.data, cudaFree);
        view.data = data() + margin;
    }

    explicit DeviceImage(const cv::Mat &mat, size_t margin = 0)
        : DeviceImage(view_of(mat).shape, margin)
    {
        const cv::Mat packed = mat.isContinuous() ? mat : mat.clone();
        cuda(cudaMemcpy(view.data, packed.data, size(), cudaMemcpyHostToDevice));
        cuda(cudaDeviceSynchronize());
    }

    /* At most `count` of them. */
    DeviceImage rows(int first, int count) const
    {
        DeviceImage part = *this;
        part.view.data = data() + first * view.stride;
        part.view.shape.height = std::min(count, view.shape.height - first);
        return part;
    }

    size_t size() const
    {
        return static_cast<size_t>(view.stride) * view.shape.height;
    }

    uint8_t *data() const
    {
        return static_cast<uint8_t *>(view.data);
    }

    cv::Mat download(void *to = nullptr) const
    {
        cv::Mat mat = mat_for(view.shape, to);
        cuda(cudaDeviceSynchronize());
        cuda(cudaMemcpy(mat.data, view.data, size(), cudaMemcpyDeviceToHost));
        return mat;
    }
};

/* Plain bytes */
inline DeviceImage device_bytes(size_t size, size_t margin = 0)
{
    require(size <= INT32_MAX, "a buffer is too large");
    return DeviceImage(imgpipe_shape{static_cast<int32_t>(size), 1, IMGPIPE_GRAY8}, margin);
}

struct Gpu {
    cudaDeviceProp properties;
    cudaStream_t stream;
    double copy_ms_per_byte; /* read or written, in a large copy on the device */

    /* The median milliseconds. Slow work runs only twice. */
    double time(const Work &work) const;

    /* The peer's time is what `traffic` bytes, read or written, take at the copy's bandwidth. */
    void print_against_copy(const std::string &name, double ms, size_t traffic,
                            double target) const;
};

/* Every op on one large image. Gives the number of wrong results. */
int bench_gpu_ops(const Gpu &gpu, const cv::Mat &rgb, const Settings &settings);

void bench_gpu_numbers(const Gpu &gpu, const cv::Mat &rgb, const Settings &settings);

#endif
