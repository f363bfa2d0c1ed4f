/* Images that are already on the device, beside a device-to-device copy and NPP. */
#include <array>

#include "bench/npp.hpp"
#include "kernels/cuda/launch.h"

namespace
{

constexpr int BATCH_IMAGES = 1000;
constexpr int ROUNDS = 7, CALLS = 10;
constexpr double SECONDS = 0.02, QUICK_MS = 1.5;

cv::Mat mosaic(const Photos &photos, int side)
{
    cv::Size tile(side, side);
    for (const cv::Mat &photo : photos)
        tile = {std::min(tile.width, photo.cols), std::min(tile.height, photo.rows)};
    cv::Mat whole(side, side, CV_8UC3);
    size_t next = 0;
    for (int y = 0; y < side; y += tile.height) {
        for (int x = 0; x < side; x += tile.width) {
            const cv::Rect place = cv::Rect({x, y}, tile) & cv::Rect(0, 0, side, side);
            const cv::Mat &photo = photos[next++ % photos.size()];
            const cv::Point corner((photo.cols - tile.width) / 2, (photo.rows - tile.height) / 2);
            photo(cv::Rect(corner, place.size())).copyTo(whole(place));
        }
    }
    return whole;
}

/* Calls follow each other without a wait. Where the host can't keep up, its time counts. */
double stream_clock(cudaStream_t stream, const Work &work, int calls)
{
    cudaEvent_t start = nullptr, end = nullptr;
    cuda(cudaEventCreate(&start));
    cuda(cudaEventCreate(&end));
    cuda(cudaEventRecord(start, stream));
    for (int i = 0; i < calls; i++)
        work();
    cuda(cudaEventRecord(end, stream));
    cuda(cudaEventSynchronize(end));
    float ms = 0;
    cuda(cudaEventElapsedTime(&ms, start, end));
    cuda(cudaEventDestroy(start));
    cuda(cudaEventDestroy(end));
    return static_cast<double>(ms) / calls;
}

double time_copy(const Gpu &gpu, imgpipe_shape shape)
{
    const DeviceImage from(shape), to(shape);
    const double ms = gpu.time([&] {
        cuda(cudaMemcpyAsync(to.data(), from.data(), to.size(), cudaMemcpyDeviceToDevice,
                             gpu.stream));
    });
    return ms / static_cast<double>(2 * to.size());
}

/* Only for point ops, whose result on a crop is a crop of their result. */
void batch(const Gpu &gpu, const std::string &name, const std::string &text, const cv::Mat &rgb)
{
    const Chain chain(text, new_context("cuda"));
    cv::RNG rng(1);
    const int mean_side = std::min(1000, rgb.cols / 2);
    const auto odd_side = [&] { return rng.uniform(mean_side / 2, mean_side * 3 / 2) | 1; };
    std::vector<cv::Rect> crops;
    std::vector<DeviceImage> sources, results;
    std::vector<imgpipe_view> inputs, outputs;
    size_t traffic = 0;
    for (int i = 0; i < BATCH_IMAGES; i++) {
        const int width = odd_side(), height = odd_side();
        const int x = rng.uniform(0, rgb.cols - width), y = rng.uniform(0, rgb.rows - height);
        crops.emplace_back(x, y, width, height);
        inputs.push_back(sources.emplace_back(rgb(crops[i])).view);
        outputs.push_back(results.emplace_back(chain.output_shape(inputs[i].shape)).view);
        traffic += sources[i].size() + results[i].size();
    }

    const double ms =
        gpu.time([&] { chain.run(inputs.data(), outputs.data(), BATCH_IMAGES, gpu.stream); });
    gpu.print_against_copy(name, ms, traffic, 0.75);

    const cv::Mat expected = mat_for(chain.output_shape(view_of(rgb).shape));
    const imgpipe_view whole = view_of(rgb), whole_result = view_of(expected);
    Chain(text, new_context("cpu", true)).run(&whole, &whole_result, 1);
    for (int i = 0; i < BATCH_IMAGES; i++)
        require(cv::norm(expected(crops[i]), results[i].download(), cv::NORM_INF) == 0,
                name + " differs from the CPU's result");
}

/* The counting within a chain: this launches the kernel as the first stage of otsu does. */
void histogram(const Gpu &gpu, const std::string &name, const cv::Mat &gray, double target)
{
    const DeviceImage in(gray), counts = device_bytes(256 * sizeof(BinCount));
    MapJob job = {};
    job.from = job.to = in.data();
    job.width = static_cast<int64_t>(in.size());
    job.rows = 1;
    job.row_groups = map_row_groups(job.width);

    MapLaunch launch = {};
    launch.map.in = launch.map.out = IMGPIPE_GRAY8;
    launch.measure = MEASURE_LEVELS;
    launch.only_job = job;
    launch.count = 1;
    launch.counts = static_cast<BinCount *>(counts.view.data);
    launch.total_groups = launch.most_groups = job.row_groups;
    launch.processors = gpu.properties.multiProcessorCount;
    const Work ours = [&] {
        cuda(cudaMemsetAsync(counts.data(), 0, counts.size(), gpu.stream));
        cuda(launch_map(&launch, gpu.stream));
    };

    const double ms = gpu.time(ours);
    gpu.print_against_copy(name, ms, in.size(), 0);
    std::array<BinCount, 256> expected = {};
    for (size_t i = 0; i < gray.total(); i++)
        expected[gray.data[i]]++;
    require(std::equal(expected.begin(), expected.end(), counts.download().ptr<BinCount>()),
            "the " + name + " is wrong");

    const DeviceImage npp_counts = device_bytes(256 * sizeof(uint32_t));
    const Work npp = npp_histogram(gpu, in, npp_counts);
    if (!npp)
        return;
    print_row(name, ms, "NPP", gpu.time(npp), target);
    require(std::equal(expected.begin(), expected.end(), npp_counts.download().ptr<uint32_t>()),
            "NPP's " + name + " is wrong");
}

} // namespace

double Gpu::time(const Work &work) const
{
    const auto clock = [&](const Work &timed) {
        const double once = stream_clock(stream, timed, 1);
        return once < QUICK_MS ? stream_clock(stream, timed, CALLS) : once;
    };
    return race({work}, ROUNDS, clock, SECONDS)[0];
}

void Gpu::print_against_copy(const std::string &name, double ms, size_t traffic,
                             double target) const
{
    const auto bytes = static_cast<double>(traffic);
    print_row(name, ms, cv::format("copy, %.0f MB", bytes / 1e6), bytes * copy_ms_per_byte, target);
}

void bench_gpu(const Photos &photos, const Settings &settings)
{
    Gpu gpu = {};
    if (const cudaError_t error = cudaGetDeviceProperties(&gpu.properties, 0))
        return print_line(std::string("\nGPU: skipped: ") + cudaGetErrorString(error));
    cuda(cudaStreamCreateWithFlags(&gpu.stream, cudaStreamNonBlocking));
    const cv::Mat rgb = mosaic(photos, settings.side);
    gpu.copy_ms_per_byte = time_copy(gpu, view_of(rgb).shape);
    print_line(cv::format("\n%s, %dx%d on the device. A copy reads and writes %.0f GB/s.",
                          gpu.properties.name, rgb.cols, rgb.rows, 1e-6 / gpu.copy_ms_per_byte));

    const int wrong = bench_gpu_ops(gpu, rgb, settings);

    print_heading("Histograms, and batches of odd sizes");
    if (const char *name = "histogram of photographs"; settings.wants(name))
        histogram(gpu, name, input_from(rgb, GRAY), 1.3);
    if (const char *name = "histogram of a constant image"; settings.wants(name))
        histogram(gpu, name, cv::Mat(rgb.size(), CV_8U, cv::Scalar(200)), 1);
    for (const char *chain : {"gray,thresh", "bc:1.25:10"})
        if (const std::string name = cv::format("batch of %d, %s", BATCH_IMAGES, chain);
            settings.wants(name))
            batch(gpu, name, chain, rgb);
    bench_gpu_numbers(gpu, rgb, settings);
    cuda(cudaStreamDestroy(gpu.stream));
    require(!wrong, std::to_string(wrong) + " of the GPU's results were wrong");
}
