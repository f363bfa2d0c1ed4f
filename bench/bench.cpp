/* imgpipe-bench PHOTO_FOLDER cpu|gpu|codec... */
#include "bench/bench.hpp"

#include <algorithm>
#include <cstdio>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

void require(bool condition, const std::string &failure)
{
    if (!condition)
        throw std::runtime_error(failure);
}

void require_equal(const cv::Mat &expected, const cv::Mat &actual, const std::string &what)
{
    require(cv::norm(expected, actual, cv::NORM_INF) == 0, what + " differs from OpenCV's result");
}

void check(imgpipe_status status)
{
    if (status)
        throw std::runtime_error(imgpipe_error());
}

std::shared_ptr<imgpipe_context> new_context(const char *device)
{
    imgpipe_context *context = nullptr;
    check(imgpipe_context_new(&context));
    std::shared_ptr<imgpipe_context> owner(context, imgpipe_context_free);
    check(imgpipe_set(context, "device", device));
    check(imgpipe_set(context, "jobs", "1"));
    return owner;
}

Chain::Chain(const std::string &text, const char *device) : context(new_context(device))
{
    imgpipe_pipeline *new_pipeline = nullptr;
    check(imgpipe_parse(context.get(), text.c_str(), &new_pipeline));
    pipeline.reset(new_pipeline, imgpipe_pipeline_free);
}

imgpipe_shape Chain::output_shape(imgpipe_shape input) const
{
    imgpipe_shape output;
    check(imgpipe_output_shape(pipeline.get(), input, &output));
    return output;
}

void Chain::run(const imgpipe_view *inputs, const imgpipe_view *outputs, size_t count,
                void *stream) const
{
    check(imgpipe_run(context.get(), pipeline.get(), inputs, outputs, count, stream));
}

cv::Mat to_gray(const cv::Mat &rgb)
{
    cv::Mat gray;
    cv::cvtColor(rgb, gray, cv::COLOR_RGB2GRAY);
    return gray;
}

imgpipe_view view_of(const cv::Mat &mat)
{
    const imgpipe_shape shape = {mat.cols, mat.rows,
                                 mat.channels() == 1 ? IMGPIPE_GRAY8 : IMGPIPE_RGB8};
    return {sizeof(imgpipe_view), mat.data, static_cast<ptrdiff_t>(mat.step[0]), shape,
            IMGPIPE_HOST};
}

cv::Mat mat_for(imgpipe_shape shape)
{
    return cv::Mat(shape.height, shape.width, shape.format == IMGPIPE_GRAY8 ? CV_8UC1 : CV_8UC3);
}

std::vector<double> race(const std::vector<Work> &contenders, int rounds,
                         const std::function<double(const Work &)> &clock)
{
    std::vector<std::vector<double>> times(contenders.size());
    for (int round = 0; round < rounds; round++) {
        for (size_t i = 0; i < contenders.size(); i++) {
            contenders[i](); /* each starts with its own buffers warm */
            times[i].push_back(clock(contenders[i]));
        }
    }
    std::vector<double> medians;
    for (std::vector<double> &samples : times) {
        std::sort(samples.begin(), samples.end());
        medians.push_back(samples[samples.size() / 2]);
    }
    return medians;
}

void print_heading(const std::string &title)
{
    printf("\n%s\n\n| %-40s | imgpipe ms | %-18s | peer ms | speed | %-12s |\n"
           "|---|--:|---|--:|--:|---|\n",
           title.c_str(), "case", "peer", "target");
}

void print_row(const std::string &name, double ms, const std::string &peer, double peer_ms,
               double target)
{
    const double speed = peer_ms / ms;
    const std::string verdict =
        target > 0 ? cv::format("%.2f %s", target, speed >= target ? "met" : "MISSED") : "";
    printf("| %-40s | %10.3f | %-18s | %7.3f | %5.2f | %-12s |\n", name.c_str(), ms, peer.c_str(),
           peer_ms, speed, verdict.c_str());
    require(fflush(stdout) == 0, "could not write the results");
}

static Photos read_photos(const std::string &folder)
{
    std::vector<std::string> paths;
    cv::glob(folder + "/*.jpg", paths);
    require(!paths.empty(), "no JPEG photographs in " + folder);
    Photos photos(paths.size());
    for (size_t i = 0; i < paths.size(); i++)
        cv::cvtColor(cv::imread(paths[i]), photos[i], cv::COLOR_BGR2RGB);
    return photos;
}

int main(int argc, char **argv)
{
    try {
        require(argc > 2, "usage: imgpipe-bench PHOTO_FOLDER cpu|gpu|codec...");
        const Photos photos = read_photos(argv[1]);
        for (const std::string &part : std::vector<std::string>(argv + 2, argv + argc)) {
            require(part == "cpu" || part == "gpu" || part == "codec", "no part is called " + part);
            if (part == "cpu")
                bench_cpu(photos);
            else
#ifdef HAVE_CUDA
                (part == "gpu" ? bench_gpu : bench_codec)(photos);
#else
                puts("\nGPU: skipped, since this build has no CUDA");
#endif
        }
    } catch (const std::exception &error) {
        (void)fprintf(stderr, "imgpipe-bench: %s\n", error.what());
        return 1;
    }
}
