/* JPEG between host bytes and device images, through the public API, beside nvJPEG. */
#include "bench/codec.hpp"

#include <atomic>
#include <chrono>
#include <cstdio>
#include <future>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

namespace
{

constexpr size_t FILES = 1024;
constexpr size_t PEER_SAMPLE = 61; /* of a peer's results, one in this many is checked */
constexpr int WIDTH = 1920, HEIGHT = 1080, CORPUS_QUALITY = 90, ROUNDS = 3;

/* Gives each thread the next step of the corpus until none is left. */
void in_parallel(const std::vector<Coder> &threads, size_t step)
{
    std::atomic<size_t> next = 0;
    std::vector<std::future<void>> running;
    running.reserve(threads.size());
    for (const Coder &coder : threads)
        running.push_back(std::async(std::launch::async, [&] {
            for (size_t first = 0; (first = next.fetch_add(step)) < FILES;)
                coder(first);
        }));
    for (std::future<void> &thread : running)
        thread.get();
}

void on_all_cores(const Coder &task, size_t step = 1)
{
    in_parallel(std::vector<Coder>(cv::getNumberOfCPUs(), task), step);
}

cv::Mat swap_colours(const cv::Mat &in)
{
    cv::Mat out;
    cv::cvtColor(in, out, cv::COLOR_RGB2BGR);
    return out;
}

Bytes encode(const cv::Mat &rgb, int quality)
{
    Bytes file;
    require(cv::imencode(".jpg", swap_colours(rgb), file, {cv::IMWRITE_JPEG_QUALITY, quality}),
            "OpenCV could not encode");
    return file;
}

cv::Mat decode(const Bytes &file)
{
    return swap_colours(cv::imdecode(file, cv::IMREAD_COLOR));
}

/* As the folder benchmark cuts its pictures. */
cv::Mat cut(const cv::Mat &photo, size_t seed)
{
    cv::RNG rng(seed + 1);
    const double scale =
        std::min(1.0 * photo.cols / WIDTH, 1.0 * photo.rows / HEIGHT) * rng.uniform(0.7, 1.0);
    const cv::Size size(cvFloor(WIDTH * scale), cvFloor(HEIGHT * scale));
    const int x = rng.uniform(0, photo.cols - size.width),
              y = rng.uniform(0, photo.rows - size.height);
    cv::Mat picture;
    cv::resize(photo(cv::Rect({x, y}, size)), picture, {WIDTH, HEIGHT}, 0, 0, cv::INTER_AREA);
    return picture;
}

/* One caller gets all the cores. Several get one each. */
constexpr size_t LONE_BATCH = 256;

std::shared_ptr<imgpipe_context> context_for(size_t batch)
{
    auto context = new_context("cuda");
    if (batch == LONE_BATCH)
        check(imgpipe_set(context.get(), "jobs", std::to_string(cv::getNumberOfCPUs()).c_str()));
    return context;
}

Coder open_decoder(Corpus &corpus, size_t batch)
{
    return [&corpus, batch, context = context_for(batch), stream = new_stream()](size_t first) {
        check(imgpipe_decode(context.get(), &corpus.files[first], &corpus.sizes[first],
                             &corpus.images[first], batch, nullptr, stream.get()));
    };
}

Coder open_encoder(Corpus &corpus, size_t batch)
{
    const auto context = context_for(batch);
    check(imgpipe_set(context.get(), "format", "jpg"));
    check(imgpipe_set(context.get(), "quality", std::to_string(ENCODING_QUALITY).c_str()));
    return [&corpus, batch, context, stream = new_stream()](size_t first) {
        std::vector<void *> files(batch);
        std::vector<size_t> sizes(batch);
        for (size_t i = 0; i < batch; i++)
            corpus.encoded[first + i] = {};
        check(imgpipe_encode(context.get(), &corpus.images[first], files.data(), sizes.data(),
                             batch, stream.get()));
        for (size_t i = 0; i < batch; i++)
            corpus.encoded[first + i] = {{static_cast<uint8_t *>(files[i]), imgpipe_free},
                                         sizes[i]};
    };
}

/* The milliseconds for the whole corpus. */
double time_of(const Contender &contender, Corpus &corpus)
{
    std::vector<Coder> threads(contender.threads);
    for (Coder &coder : threads)
        coder = contender.open(corpus, contender.batch);
    const Work pass = [&] { in_parallel(threads, contender.batch); };
    return race({pass}, ROUNDS, [](const Work &work) {
        const auto start = std::chrono::steady_clock::now();
        work();
        return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
            .count();
    })[0];
}

struct Task {
    std::string name;
    Work clear; /* so that no contender is credited with another's results */
    std::function<void(size_t index, bool exact)> check;
};

double best_time(const Task &task, const std::vector<Contender> &contenders, Corpus &corpus,
                 bool exact)
{
    double best = 0;
    for (const Contender &contender : contenders) {
        task.clear();
        printf("| %s | %s | %zu | %zu | ", task.name.c_str(), contender.name.c_str(),
               contender.threads, contender.batch);
        double ms = 0;
        try {
            ms = time_of(contender, corpus);
        } catch (const std::runtime_error &error) {
            if (exact)
                throw;
            printf("left out: %s |\n", error.what()); /* not every GPU has every back end */
            continue;
        }
        on_all_cores([&](size_t i) { task.check(i, exact); }, exact ? 1 : PEER_SAMPLE);
        printf("%.0f |\n", FILES * 1000.0 / ms);
        best = best == 0 ? ms : std::min(best, ms);
    }
    return best;
}

void require_close(const cv::Mat &expected, const cv::Mat &actual)
{
    require(cv::PSNR(expected, actual) > 30, "nvJPEG did not give the picture");
}

void print_verdict(const std::string &name, double ms, double peer_ms, double target)
{
    if (peer_ms > 0)
        print_row(name, ms, "nvJPEG", peer_ms, target);
    else
        printf("| %-40s | %10.3f | no nvJPEG in this build | | | |\n", name.c_str(), ms);
}

} // namespace

void bench_codec(const Photos &photos)
{
    cudaDeviceProp gpu;
    if (const cudaError_t error = cudaGetDeviceProperties(&gpu, 0)) {
        printf("\nGPU codec: skipped: %s\n", cudaGetErrorString(error));
        return;
    }
    std::vector<Bytes> files(FILES), expected_files(FILES);
    std::vector<cv::Mat> expected(FILES);
    on_all_cores([&](size_t i) {
        files[i] = encode(cut(photos[i % photos.size()], i), CORPUS_QUALITY);
        expected[i] = decode(files[i]);
        expected_files[i] = encode(expected[i], ENCODING_QUALITY);
    });
    Corpus corpus;
    std::vector<DeviceImage> images;
    for (const Bytes &file : files) {
        corpus.files.push_back(file.data());
        corpus.sizes.push_back(file.size());
        corpus.images.push_back(
            images.emplace_back(imgpipe_shape{WIDTH, HEIGHT, IMGPIPE_RGB8}).view);
    }

    const Task decoding = {"decode",
                           [&] {
                               for (const DeviceImage &image : images)
                                   cuda(cudaMemset(image.data(), 0, image.size()));
                               cuda(cudaDeviceSynchronize());
                           },
                           [&](size_t i, bool exact) {
                               if (exact)
                                   require_equal(expected[i], images[i].download(), "decoding");
                               else
                                   require_close(expected[i], images[i].download());
                           }};
    const Task encoding = {"encode", [&] { corpus.encoded.assign(FILES, {}); },
                           [&](size_t i, bool exact) {
                               if (exact)
                                   require(corpus.encoded[i].bytes() == expected_files[i],
                                           "encoding differs from OpenCV's bytes");
                               else
                                   require_close(expected[i], decode(corpus.encoded[i].bytes()));
                           }};
    const auto ours = [](const auto &open) {
        return std::vector<Contender>{{"imgpipe", 1, LONE_BATCH, open}, {"imgpipe", 8, 16, open}};
    };
    printf("\n%s, %zu JPEGs of %dx%d\n\n| task | codec | threads | batch | images/s |\n"
           "|---|---|--:|--:|--:|\n",
           gpu.name, FILES, WIDTH, HEIGHT);
    /* Ours decodes last, and so leaves the exact pixels for the encoders. */
    const double peer_decoding = best_time(decoding, nvjpeg_decoders(), corpus, false);
    const double our_decoding = best_time(decoding, ours(open_decoder), corpus, true);
    const double peer_encoding = best_time(encoding, nvjpeg_encoders(), corpus, false);
    const double our_encoding = best_time(encoding, ours(open_encoder), corpus, true);
    print_heading("The best of each");
    print_verdict("decode", our_decoding, peer_decoding, 1.5);
    print_verdict("encode", our_encoding, peer_encoding, 1);
}
