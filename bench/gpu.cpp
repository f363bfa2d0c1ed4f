/* Images that are already on the device, beside a device-to-device copy and NPP. */
#include <array>
#include <cstdio>

#include "bench/device.hpp"
#include "kernels/cuda/launch.h"

namespace
{

constexpr int SIDE = 16384;
constexpr int BATCH_IMAGES = 1000, BATCH_SIDE = 1000;
constexpr int ROUNDS = 7, CALLS = 10;

struct Case {
    const char *chain;
    bool gray;
    double copy_target, npp_target;
};

const Case LARGE_CASES[] = {
    {"gray,thresh", false, 0.9, 1.6}, {"bc:1.25:10", false, 0.9, 0}, {"gamma:2.2", false, 0, 0},
    {"inrange:60:200", false, 0, 0},  {"otsu", true, 0, 0},          {"equalize", false, 0, 0},
    {"normalize", false, 0, 0},
};
const Case BATCH_CASES[] = {{"gray,thresh", false, 0.75, 0}, {"bc:1.25:10", false, 0.75, 0}};

cv::Mat mosaic(const Photos &photos)
{
    cv::Size tile(SIDE, SIDE);
    for (const cv::Mat &photo : photos)
        tile = {std::min(tile.width, photo.cols), std::min(tile.height, photo.rows)};
    cv::Mat whole(SIDE, SIDE, CV_8UC3);
    size_t next = 0;
    for (int y = 0; y < SIDE; y += tile.height) {
        for (int x = 0; x < SIDE; x += tile.width) {
            const cv::Rect place = cv::Rect({x, y}, tile) & cv::Rect(0, 0, SIDE, SIDE);
            const cv::Mat &photo = photos[next++ % photos.size()];
            const cv::Point corner((photo.cols - tile.width) / 2, (photo.rows - tile.height) / 2);
            photo(cv::Rect(corner, place.size())).copyTo(whole(place));
        }
    }
    return whole;
}

class Bench
{
  public:
    Bench(const Gpu &device, const cv::Mat &picture)
        : gpu(device), rgb(picture), device_rgb(picture), spare(device_rgb.view.shape)
    {
    }

    void large(const Case &c) const
    {
        const Chain chain(c.chain, "cuda");
        const cv::Mat source = c.gray ? to_gray(rgb) : rgb;
        const cv::Mat expected = opencv_result(c.chain, source);
        const DeviceImage in = c.gray ? DeviceImage(source) : device_rgb;
        const DeviceImage out(chain.output_shape(in.view.shape));
        const std::string name = std::string(c.chain) + (c.gray ? " on gray" : " on RGB");

        const Work ours = [&] { chain.run(&in.view, &out.view, 1, gpu.stream); };
        against_copy(name, ours, in.size() + out.size(), c.copy_target);
        require_equal(expected, out.download(), name);

        const DeviceImage npp_out(out.view.shape);
        if (const Work npp = npp_chain(gpu, c.chain, in, npp_out)) {
            against(name, ours, "NPP", npp, c.npp_target);
            /* NPP rounds in its own way, so it need only come close. */
            const double error = cv::norm(expected, npp_out.download(), cv::NORM_L1);
            require(error < 2.0 * static_cast<double>(out.size()), "NPP did not compute " + name);
        } else if (c.npp_target > 0) {
            skip_npp(name);
        }
    }

    /* Only for point ops, whose result on a crop is a crop of their result. */
    void batch(const Case &c) const
    {
        const Chain chain(c.chain, "cuda");
        cv::RNG rng(1);
        const auto odd_side = [&] { return rng.uniform(BATCH_SIDE / 2, BATCH_SIDE * 3 / 2) | 1; };
        std::vector<cv::Rect> crops;
        std::vector<DeviceImage> sources, results;
        std::vector<imgpipe_view> inputs, outputs;
        size_t traffic = 0;
        for (int i = 0; i < BATCH_IMAGES; i++) {
            const int width = odd_side(), height = odd_side();
            const int x = rng.uniform(0, SIDE - width), y = rng.uniform(0, SIDE - height);
            crops.emplace_back(x, y, width, height);
            inputs.push_back(sources.emplace_back(rgb(crops[i])).view);
            outputs.push_back(results.emplace_back(chain.output_shape(inputs[i].shape)).view);
            traffic += sources[i].size() + results[i].size();
        }

        const std::string name = cv::format("%s on %d odd RGB images", c.chain, BATCH_IMAGES);
        against_copy(
            name, [&] { chain.run(inputs.data(), outputs.data(), BATCH_IMAGES, gpu.stream); },
            traffic, c.copy_target);
        const cv::Mat expected = opencv_result(c.chain, rgb);
        for (int i = 0; i < BATCH_IMAGES; i++)
            require_equal(expected(crops[i]), results[i].download(), name);
    }

    /* No public call only counts, so this launches the kernel as the first stage of otsu does. */
    void histogram(const std::string &kind, const cv::Mat &gray, double target) const
    {
        const DeviceImage in(gray), counts = device_bytes(256 * sizeof(Count));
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
        launch.counts = static_cast<Count *>(counts.view.data);
        launch.total_groups = launch.most_groups = job.row_groups;
        launch.processors = gpu.properties.multiProcessorCount;
        const Work ours = [&] {
            cuda(cudaMemsetAsync(counts.data(), 0, counts.size(), gpu.stream));
            cuda(launch_map(&launch, gpu.stream));
        };

        const std::string name = "histogram of " + kind;
        against_copy(name, ours, in.size(), 0);
        std::array<Count, 256> expected = {};
        for (size_t i = 0; i < gray.total(); i++)
            expected[gray.data[i]]++;
        require(std::equal(expected.begin(), expected.end(), counts.download().ptr<Count>()),
                "the " + name + " is wrong");

        const DeviceImage npp_counts = device_bytes(256 * sizeof(uint32_t));
        const Work npp = npp_histogram(gpu, in, npp_counts);
        if (!npp)
            return skip_npp(name);
        against(name, ours, "NPP", npp, target);
        require(std::equal(expected.begin(), expected.end(), npp_counts.download().ptr<uint32_t>()),
                "NPP's " + name + " is wrong");
    }

  private:
    /* Calls follow each other without a wait. Where the host can't keep up, its time counts. */
    double stream_clock(const Work &work) const
    {
        cudaEvent_t start = nullptr, end = nullptr;
        cuda(cudaEventCreate(&start));
        cuda(cudaEventCreate(&end));
        cuda(cudaEventRecord(start, gpu.stream));
        for (int i = 0; i < CALLS; i++)
            work();
        cuda(cudaEventRecord(end, gpu.stream));
        cuda(cudaEventSynchronize(end));
        float ms = 0;
        cuda(cudaEventElapsedTime(&ms, start, end));
        cuda(cudaEventDestroy(start));
        cuda(cudaEventDestroy(end));
        return ms / CALLS;
    }

    void against(const std::string &name, const Work &ours, const std::string &peer_name,
                 const Work &peer, double target, double peer_scale = 1) const
    {
        const std::vector<double> times =
            race({ours, peer}, ROUNDS, [&](const Work &work) { return stream_clock(work); });
        print_row(name, times[0], peer_name, times[1] * peer_scale, target);
    }

    /* The peer's time is what `traffic` bytes, read or written, take at the copy's bandwidth. */
    void against_copy(const std::string &name, const Work &ours, size_t traffic,
                      double target) const
    {
        const Work copy = [&] {
            cuda(cudaMemcpyAsync(spare.data(), device_rgb.data(), spare.size(),
                                 cudaMemcpyDeviceToDevice, gpu.stream));
        };
        const auto bytes = static_cast<double>(traffic);
        against(name, ours, cv::format("copy, %.0f MB", bytes / 1e6), copy, target,
                bytes / static_cast<double>(2 * spare.size()));
    }

    static void skip_npp(const std::string &name)
    {
        printf("| %-40s | skipped | no NPP in this build | | | |\n", name.c_str());
    }

    Gpu gpu;
    cv::Mat rgb;
    DeviceImage device_rgb, spare;
};

} // namespace

void bench_gpu(const Photos &photos)
{
    Gpu gpu = {};
    if (const cudaError_t error = cudaGetDeviceProperties(&gpu.properties, 0)) {
        printf("\nGPU: skipped: %s\n", cudaGetErrorString(error));
        return;
    }
    cuda(cudaStreamCreateWithFlags(&gpu.stream, cudaStreamNonBlocking));

    const cv::Mat rgb = mosaic(photos);
    const Bench bench(gpu, rgb);
    print_heading(cv::format("%s, %dx%d on the device", gpu.properties.name, SIDE, SIDE));
    for (const Case &c : LARGE_CASES)
        bench.large(c);
    bench.histogram("photographs", to_gray(rgb), 1.3);
    bench.histogram("a constant image", cv::Mat(SIDE, SIDE, CV_8U, cv::Scalar(200)), 1);
    for (const Case &c : BATCH_CASES)
        bench.batch(c);
    cuda(cudaStreamDestroy(gpu.stream));
}
