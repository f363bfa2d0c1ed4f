/* What the families of NPP's peers share. */
#ifndef BENCH_NPP_MAKER_HPP
#define BENCH_NPP_MAKER_HPP

#include <npp.h>
#include <opencv2/imgproc.hpp>

#include "bench/npp.hpp"

/* The function for as many channels as the image has. */
#define FOR(image, name) (is_gray(image) ? nppi##name##_8u_C1R_Ctx : nppi##name##_8u_C3R_Ctx)

using Image = const DeviceImage &;
using Pass = std::function<void(Image from, Image to)>;
using Ways = std::vector<NppWay>;

/* The only one that all of its functions have. */
constexpr NppiBorderType BORDER = NPP_BORDER_REPLICATE;

/* NPP counts the memory that it works in with an int, so such functions take bands of rows. */
constexpr int BAND_ROWS = 4096;

/* A status above 0 is a warning. */
inline void npp(NppStatus status)
{
    if (status < NPP_SUCCESS)
        throw std::runtime_error("NPP status " + std::to_string(status));
}

inline NppStreamContext context_of(const Gpu &gpu)
{
    NppStreamContext context = {};
    context.hStream = gpu.stream;
    cuda(cudaGetDevice(&context.nCudaDeviceId));
    context.nMultiProcessorCount = gpu.properties.multiProcessorCount;
    context.nMaxThreadsPerMultiProcessor = gpu.properties.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = gpu.properties.maxThreadsPerBlock;
    context.nSharedMemPerBlock = gpu.properties.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = gpu.properties.major;
    context.nCudaDevAttrComputeCapabilityMinor = gpu.properties.minor;
    cuda(cudaStreamGetFlags(gpu.stream, &context.nStreamFlags));
    return context;
}

inline NppiSize roi(Image image)
{
    return {image.view.shape.width, image.view.shape.height};
}

inline NppiRect whole(Image image)
{
    return {0, 0, image.view.shape.width, image.view.shape.height};
}

inline int step(Image image)
{
    return static_cast<int>(image.view.stride);
}

inline bool is_gray(Image image)
{
    return image.view.shape.format == IMGPIPE_GRAY8;
}

template <class Sample>
Sample *samples(Image image)
{
    return static_cast<Sample *>(image.view.data);
}

inline DeviceImage like(Image image, imgpipe_format format)
{
    return DeviceImage(imgpipe_shape{roi(image).width, roi(image).height, format}, NPP_MARGIN);
}

inline DeviceImage like(Image image)
{
    return like(image, image.view.shape.format);
}

inline DeviceImage upload(const cv::Mat &numbers)
{
    const int size = static_cast<int>(numbers.total() * numbers.elemSize());
    return DeviceImage(cv::Mat(1, size, CV_8U, numbers.data), NPP_MARGIN);
}

inline Pass in_bands(const Pass &pass)
{
    return [=](Image from, Image to) {
        for (int y = 0; y < roi(from).height; y += BAND_ROWS)
            pass(from.rows(y, BAND_ROWS), to.rows(y, BAND_ROWS));
    };
}

inline Pass through(Image between, const Pass &first, const Pass &second)
{
    return [=](Image from, Image to) {
        first(from, between);
        second(between, to);
    };
}

/* Makes passes for one input and output. They keep what they need, and may outlive it. */
struct Maker {
    Gpu gpu;
    NppStreamContext context;
    DeviceImage in, out;

    /* The two orders of arguments that most of NPP has. */
    template <class Function, class... Rest>
    Pass plain(Function function, Rest... rest) const
    {
        return [=, context = context](Image from, Image to) {
            npp(function(from.data(), step(from), to.data(), step(to), roi(to), rest..., context));
        };
    }

    template <class Function, class... Rest>
    Pass bordered(Function function, Rest... rest) const
    {
        return [=, context = context](Image from, Image to) {
            npp(function(from.data(), step(from), roi(from), NppiPoint{0, 0}, to.data(), step(to),
                         roi(to), rest..., context));
        };
    }

    static Pass holding(const std::vector<DeviceImage> &memory, const Pass &pass)
    {
        return [memory, pass](Image from, Image to) { pass(from, to); };
    }

    NppiSize band() const
    {
        return roi(in.rows(0, BAND_ROWS));
    }
};

/* `call` is made only when the way is prepared, so that its failure is that way's alone. */
#define WAY(name, call)                                                                            \
    NppWay                                                                                         \
    {                                                                                              \
        name, [=, *this]() -> Work { return [*this, pass = (call)] { pass(in, out); }; }           \
    }

#endif
