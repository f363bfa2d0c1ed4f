/* imgpipe-bench PHOTO_FOLDER cpu|gpu|codec... [--side N] [--only PREFIX...] */
#include "bench/bench.hpp"

#include <algorithm>
#include <cstdio>
#include <sstream>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "src/base/format.h"

bool Settings::wants(const std::string &name) const
{
    return prefixes.empty() ||
           std::any_of(prefixes.begin(), prefixes.end(),
                       [&](const std::string &prefix) { return name.rfind(prefix, 0) == 0; });
}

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

Context new_context(const char *device, bool all_cores)
{
    imgpipe_context *context = nullptr;
    check(imgpipe_context_new(&context));
    Context owner(context, imgpipe_context_free);
    check(imgpipe_set(context, "device", device));
    if (!all_cores)
        check(imgpipe_set(context, "jobs", "1"));
    return owner;
}

Chain::Chain(const std::string &text, Context runner) : context(std::move(runner))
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

cv::Mat input_from(const cv::Mat &rgb, Input input)
{
    if (input == RGB)
        return rgb;
    cv::Mat gray, other;
    cv::cvtColor(rgb, gray, cv::COLOR_RGB2GRAY);
    if (input == RGBA)
        cv::merge(std::vector<cv::Mat>{rgb, gray}, other);
    else if (input == GRAY16)
        gray.convertTo(other, CV_16U, 257);
    return input == GRAY ? gray : other;
}

std::string case_name(const std::string &chain, Input input)
{
    static const std::map<std::string, std::string> short_names = {
        {CONV_3, "conv 3x3"}, {CONV_5, "conv 5x5"}, {SEPIA, "matrix"}};
    static const std::map<Input, std::string> input_names = {
        {GRAY, "gray"}, {RGB, "RGB"}, {RGBA, "RGBA"}, {GRAY16, "16-bit gray"}};
    return (short_names.count(chain) ? short_names.at(chain) : chain) + " on " +
           input_names.at(input);
}

cv::Mat_<float> matrix_argument(const std::string &op, int position)
{
    std::istringstream arguments(op);
    std::string text;
    for (int i = 0; i <= position; i++)
        if (!std::getline(arguments, text, ':'))
            return {};
    std::istringstream items(text);
    cv::Mat_<float> column;
    while (std::getline(items, text, '/'))
        column.push_back(std::stof(text));
    return column.reshape(1, cvRound(std::sqrt(column.rows)));
}

cv::Matx33d warp_argument(const std::string &op)
{
    cv::Matx33d matrix = cv::Matx33d::eye();
    std::istringstream items(op.substr(op.find(':') + 1));
    char after = '/';
    for (int i = 0; i < 9 && items && after == '/'; i++)
        items >> matrix.val[i] >> after;
    return matrix;
}

static constexpr std::pair<int, imgpipe_format> NUMBER_TYPES[] = {
    {CV_32S, IMGPIPE_INT32}, {CV_32F, IMGPIPE_FLOAT}, {CV_64F, IMGPIPE_DOUBLE}};

imgpipe_view view_of(const cv::Mat &mat)
{
    imgpipe_shape shape = {mat.cols, mat.rows, format_make(mat.channels(), mat.depth() == CV_16U)};
    for (const auto &[type, format] : NUMBER_TYPES)
        shape.format = mat.type() == type ? format : shape.format;
    return {sizeof(imgpipe_view), mat.data, static_cast<ptrdiff_t>(mat.step[0]), shape,
            IMGPIPE_HOST};
}

cv::Mat mat_for(imgpipe_shape shape, void *memory)
{
    int type =
        CV_MAKETYPE(format_is_16bit(shape.format) ? CV_16U : CV_8U, format_channels(shape.format));
    for (const auto &[number_type, format] : NUMBER_TYPES)
        type = shape.format == format ? number_type : type;
    return memory ? cv::Mat(shape.height, shape.width, type, memory)
                  : cv::Mat(shape.height, shape.width, type);
}

double wall_clock(const Work &work)
{
    cv::TickMeter meter;
    meter.start();
    work();
    meter.stop();
    return meter.getTimeMilli();
}

std::vector<double> race(const std::vector<Work> &contenders, int rounds,
                         const std::function<double(const Work &)> &clock, double seconds)
{
    std::vector<std::vector<double>> times(contenders.size());
    std::vector<cv::TickMeter> spent(contenders.size());
    for (int round = 0; round < rounds; round++) {
        for (size_t i = 0; i < contenders.size(); i++) {
            if (spent[i].getTimeSec() > seconds)
                continue;
            contenders[i](); /* each starts with its own buffers warm, and its code loaded */
            spent[i].start();
            times[i].push_back(clock(contenders[i]));
            spent[i].stop();
        }
    }
    std::vector<double> medians;
    for (std::vector<double> &samples : times) {
        std::sort(samples.begin(), samples.end());
        medians.push_back(samples[samples.size() / 2]);
    }
    return medians;
}

std::string verdict(double figure, double target)
{
    return target > 0 ? cv::format("%.2f %s", target, figure >= target ? "met" : "MISSED") : "";
}

void print_line(const std::string &line)
{
    require(puts(line.c_str()) >= 0 && fflush(stdout) == 0, "could not write the results");
}

void print_summary(const Speeds &speeds, double mean_target, double lowest_target)
{
    if (speeds.empty())
        return;
    double logs = 0;
    const Speeds::value_type *lowest = &*speeds.begin();
    for (const Speeds::value_type &speed : speeds) {
        logs += std::log(speed.second);
        lowest = speed.second < lowest->second ? &speed : lowest;
    }
    const double mean = std::exp(logs / static_cast<double>(speeds.size()));
    print_line(cv::format("\n- Geometric mean of %zu speeds: %.2f; target %s", speeds.size(), mean,
                          verdict(mean, mean_target).c_str()));
    print_line(cv::format("- Lowest, %s: %.2f; target %s", lowest->first.c_str(), lowest->second,
                          verdict(lowest->second, lowest_target).c_str()));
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
    print_line(cv::format("| %-40s | %10.3f | %-18s | %7.3f | %5.2f | %-12s |", name.c_str(), ms,
                          peer.c_str(), peer_ms, speed, verdict(speed, target).c_str()));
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

/* Gives the parts. */
static std::vector<std::string> parse(const std::vector<std::string> &words, Settings &settings)
{
    const char *const usage =
        "usage: imgpipe-bench PHOTO_FOLDER cpu|gpu|codec... [--side N] [--only PREFIX...]";
    std::vector<std::string> parts;
    require(words.size() > 2, usage);
    for (auto word = words.begin() + 2; word != words.end(); ++word) {
        if (*word == "--only") {
            settings.prefixes.assign(word + 1, words.end());
            break;
        }
        if (*word == "--side" && word + 1 != words.end()) {
            settings.side = std::stoi(*++word);
            require(settings.side >= 64 && settings.side <= Settings().side,
                    "the side must be from 64 to 16384");
        } else {
            require(*word == "cpu" || *word == "gpu" || *word == "codec", usage);
            parts.push_back(*word);
        }
    }
    return parts;
}

int main(int argc, char **argv)
{
    try {
        Settings settings;
        const std::vector<std::string> parts = parse({argv, argv + argc}, settings);
        const Photos photos = read_photos(argv[1]);
        for (const std::string &part : parts) {
            if (part == "cpu")
                bench_cpu(photos, settings);
#ifdef HAVE_CUDA
            else if (part == "gpu")
                bench_gpu(photos, settings);
            else
                bench_codec(photos);
#else
            else
                puts("\nGPU: skipped, since this build has no CUDA");
#endif
        }
    } catch (const std::exception &error) {
        (void)fprintf(stderr, "imgpipe-bench: %s\n", error.what());
        return 1;
    }
}
