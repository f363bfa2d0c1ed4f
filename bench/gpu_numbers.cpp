/* imgpipe_histogram beside a copy and NPP, and imgpipe_matmul beside cuBLAS if it is there. */
#include "bench/npp.hpp"
#include "bench/numbers.hpp"

#ifdef HAVE_CUBLAS
#include <cublas_v2.h>
#endif

namespace
{

using Matrix = const DeviceImage &;

#ifdef HAVE_CUBLAS

void cublas(cublasStatus_t status)
{
    require(status == CUBLAS_STATUS_SUCCESS, "cuBLAS status " + std::to_string(status));
}

/* cuBLAS goes by columns, so it gets b times a. Its default mode does not use TF32. */
template <class Number, class Gemm>
Work cublas_product(const Gpu &gpu, Gemm gemm, Matrix a, Matrix b, Matrix product)
{
    cublasHandle_t made = nullptr;
    cublas(cublasCreate(&made));
    const std::shared_ptr<cublasContext> handle(made, cublasDestroy);
    cublas(cublasSetStream(made, gpu.stream));
    const int rows = a.view.shape.height, depth = a.view.shape.width, columns = b.view.shape.width;
    return [=] {
        const Number one = 1, zero = 0;
        cublas(gemm(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, columns, rows, depth, &one,
                    static_cast<Number *>(b.view.data), columns, static_cast<Number *>(a.view.data),
                    depth, &zero, static_cast<Number *>(product.view.data), columns));
    };
}

Work cublas_product(const Gpu &gpu, Matrix a, Matrix b, Matrix product)
{
    return a.view.shape.format == IMGPIPE_FLOAT
               ? cublas_product<float>(gpu, cublasSgemm, a, b, product)
               : cublas_product<double>(gpu, cublasDgemm, a, b, product);
}

#else

Work cublas_product(const Gpu &, Matrix, Matrix, Matrix)
{
    return {};
}

#endif

/* The call's time includes bringing the counts to the host, and NPP's does not. */
void histogram(const Gpu &gpu, const HistogramCase &job, const cv::Mat &samples)
{
    const DeviceImage in(samples, NPP_MARGIN);
    const Context context = new_context("cuda");
    const Counts expected = job.expected(samples);
    require(job.count(context, in.view, gpu.stream) == expected,
            job.name + " differs from OpenCV's result");
    const double ms = gpu.time([&] { job.count(context, in.view, gpu.stream); });
    gpu.print_against_copy(job.name, ms, in.size(), 0);

    const DeviceImage counts = device_bytes(256 * sizeof(uint32_t));
    const Work npp = samples.type() == CV_8U ? npp_histogram(gpu, in, counts) : Work();
    if (!npp)
        return;
    print_row(job.name, ms, "NPP", gpu.time(npp));
    require(std::equal(expected.begin(), expected.end(), counts.download().ptr<uint32_t>()),
            "NPP's " + job.name + " is wrong");
}

/* The CPU gives the expected result, and is the peer where cuBLAS is none. */
void product(const Gpu &gpu, const ProductCase &job, double target)
{
    const cv::Mat host_a = random_matrix(job.rows, job.depth, job.type);
    const cv::Mat host_b = random_matrix(job.depth, job.columns, job.type);
    const cv::Mat expected = random_matrix(job.rows, job.columns, job.type);
    const DeviceImage a(host_a), b(host_b), ours(expected), theirs(expected);
    const Context cpu = new_context("cpu", true), context = new_context("cuda");
    const Work on_cpu = [&] { multiply(cpu, view_of(host_a), view_of(host_b), view_of(expected)); };
    on_cpu();

    const double ms = gpu.time([&] { multiply(context, a.view, b.view, ours.view, gpu.stream); });
    require_close(expected, ours.download(), job.name());
    const Work peer = job.type == CV_32S ? Work() : cublas_product(gpu, a, b, theirs);
    if (!peer)
        return print_row(job.name(), ms, "imgpipe, all cores", wall_clock(on_cpu));
    print_row(job.name(), ms, "cuBLAS", gpu.time(peer), target);
    require_close(expected, theirs.download(), "cuBLAS's " + job.name());
}

} // namespace

void bench_gpu_numbers(const Gpu &gpu, const cv::Mat &rgb, const Settings &settings)
{
    print_heading("imgpipe_histogram and imgpipe_matmul");
    for (const HistogramCase &job : histogram_cases(settings))
        histogram(gpu, job, job.input(rgb));

    static const std::pair<ProductCase, double> products[] = {
        {{CV_32F, 4096, 4096, 4096}, 0.6}, {{CV_32F, 4095, 4095, 4095}, 0},
        {{CV_32F, 800, 800, 800}, 0},      {{CV_64F, 3200, 1600, 3200}, 0},
        {{CV_32S, 4096, 4096, 4096}, 0},   {{CV_32S, 800, 800, 800}, 0}};
    for (const auto &[job, target] : products)
        if (settings.wants(job.name()))
            product(gpu, job, target);
}
