#include "bench/device.hpp"

#ifdef HAVE_NPP

#include <npp.h>

namespace
{

void npp(NppStatus status)
{
    if (status != NPP_SUCCESS)
        throw std::runtime_error("NPP: status " + std::to_string(status));
}

NppStreamContext context_of(const Gpu &gpu)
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

NppiSize roi(const DeviceImage &image)
{
    return {image.view.shape.width, image.view.shape.height};
}

int step(const DeviceImage &image)
{
    return static_cast<int>(image.view.stride);
}

} // namespace

Work npp_chain(const Gpu &gpu, const std::string &chain, const DeviceImage &in,
               const DeviceImage &out)
{
    const NppStreamContext context = context_of(gpu);
    if (chain == "gray,thresh")
        return [=, gray = DeviceImage(out.view.shape)] {
            npp(nppiRGBToGray_8u_C3C1R_Ctx(in.data(), step(in), gray.data(), step(gray), roi(in),
                                           context));
            npp(nppiCompareC_8u_C1R_Ctx(gray.data(), step(gray), 127, out.data(), step(out),
                                        roi(in), NPP_CMP_GREATER, context));
        };
    if (chain == "bc:1.25:10")
        return [=] {
            const Npp32f twist[3][4] = {{1.25, 0, 0, 10}, {0, 1.25, 0, 10}, {0, 0, 1.25, 10}};
            npp(nppiColorTwist32f_8u_C3R_Ctx(in.data(), step(in), out.data(), step(out), roi(in),
                                             twist, context));
        };
    return {};
}

Work npp_histogram(const Gpu &gpu, const DeviceImage &in, const DeviceImage &counts_32bit)
{
    constexpr int EDGES = 257;
    const NppStreamContext context = context_of(gpu);
    size_t size = 0;
    npp(nppiHistogramEvenGetBufferSize_8u_C1R_Ctx(roi(in), EDGES, &size, context));
    return [=, scratch = device_bytes(size)] {
        npp(nppiHistogramEven_8u_C1R_Ctx(in.data(), step(in), roi(in),
                                         static_cast<Npp32s *>(counts_32bit.view.data), EDGES, 0,
                                         EDGES - 1, scratch.data(), context));
    };
}

#else

Work npp_chain(const Gpu &, const std::string &, const DeviceImage &, const DeviceImage &)
{
    return {};
}

Work npp_histogram(const Gpu &, const DeviceImage &, const DeviceImage &)
{
    return {};
}

#endif
