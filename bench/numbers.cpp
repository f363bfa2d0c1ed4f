/* Histograms and matrix products: the cases, and the CPU beside cv::calcHist and cv::gemm. */
#include "bench/numbers.hpp"

#include <utility>

#include <opencv2/imgproc.hpp>

#include "src/base/format.h"

namespace
{

constexpr int ROUNDS = 21;
constexpr double SECONDS = 0.5;

cv::Mat gray(const cv::Mat &rgb)
{
    return input_from(rgb, GRAY);
}

/* Gray with all its bits in use, where widening would leave only 256 values. */
template <int TYPE>
cv::Mat fine_gray(const cv::Mat &rgb)
{
    cv::Mat wide, result;
    rgb.convertTo(wide, TYPE, TYPE == CV_16U ? 257 : 1 / 256.0);
    cv::cvtColor(wide, result, cv::COLOR_RGB2GRAY);
    return result;
}

template <int TYPE>
cv::Mat constant(const cv::Mat &rgb)
{
    return {rgb.size(), TYPE, cv::Scalar(TYPE == CV_32F ? 0.7 : 200)};
}

void calc_hist(const HistogramCase &job, const cv::Mat &samples, int channel, cv::Mat &counts)
{
    const float range[] = {0, job.high}, *ranges[] = {range};
    cv::calcHist(&samples, 1, &channel, cv::noArray(), counts, 1, &job.bins, ranges);
}

cv::Mat plain_product(const cv::Mat &a, const cv::Mat &b)
{
    cv::Mat product = cv::Mat::zeros(a.rows, b.cols, CV_32S);
    for (int y = 0; y < a.rows; y++) {
        auto *sums = product.ptr<uint32_t>(y);
        for (int k = 0; k < a.cols; k++) {
            const uint32_t factor = a.ptr<uint32_t>(y)[k], *row = b.ptr<uint32_t>(k);
            for (int x = 0, width = b.cols; x < width; x++)
                sums[x] += factor * row[x];
        }
    }
    return product;
}

/* cv::gemm takes no integers, so it gets floats in their place. */
void race_gemm(const ProductCase &job)
{
    const cv::Mat a = random_matrix(job.rows, job.depth, job.type);
    const cv::Mat b = random_matrix(job.depth, job.columns, job.type);
    const bool whole = job.type == CV_32S;
    const cv::Mat peer_a = whole ? cv::Mat1f(a) : a, peer_b = whole ? cv::Mat1f(b) : b;
    const cv::Mat product = random_matrix(job.rows, job.columns, job.type);
    cv::Mat expected;
    const Context context = new_context("cpu", true);
    const Work ours = [&] { multiply(context, view_of(a), view_of(b), view_of(product)); };
    const Work peer = [&] { cv::gemm(peer_a, peer_b, 1, cv::noArray(), 0, expected); };
    /* Not in turns: a BLAS's threads go on spinning after a call, on the cores that others need. */
    const double ms = race({ours}, ROUNDS, wall_clock, SECONDS)[0];
    const double peer_ms = race({peer}, ROUNDS, wall_clock, SECONDS)[0];
    require_close(whole ? plain_product(a, b) : expected, product, job.name());
    print_row(job.name(), ms, whole ? "cv::gemm, float" : "cv::gemm", peer_ms);
}

} // namespace

Counts HistogramCase::count(const Context &context, const imgpipe_view &view, void *stream) const
{
    Counts counts(static_cast<size_t>(bins) * format_channels(view.shape.format));
    check(imgpipe_histogram(context.get(), &view, 1, 0, high, bins, counts.data(), stream));
    return counts;
}

Counts HistogramCase::expected(const cv::Mat &samples) const
{
    const bool ipp = cv::ipp::useIPP();
    cv::ipp::setUseIPP(false);
    const int band = (1 << 24) / samples.cols; /* OpenCV's counts are floats, exact up to 2^24 */
    Counts counts(static_cast<size_t>(bins) * samples.channels());
    cv::Mat part;
    for (int y = 0; y < samples.rows; y += band) {
        for (int c = 0; c < samples.channels(); c++) {
            calc_hist(*this, samples.rowRange(y, std::min(y + band, samples.rows)), c, part);
            for (int i = 0; i < bins; i++)
                counts[c * bins + i] += static_cast<uint64_t>(part.at<float>(i));
        }
    }
    cv::ipp::setUseIPP(ipp);
    return counts;
}

std::vector<HistogramCase> histogram_cases(const Settings &settings)
{
    const HistogramCase all[] = {
        {"gray", 256, 256, gray},
        {"constant gray", 256, 256, constant<CV_8U>},
        {"RGB", 256, 256, [](const cv::Mat &rgb) { return rgb; }},
        {"16 bits", 256, 65536, fine_gray<CV_16U>},
        {"16 bits", 65536, 65536, fine_gray<CV_16U>},
        {"constant 16 bits", 65536, 65536, constant<CV_16U>},
        {"floats", 10, 1, fine_gray<CV_32F>},
        {"constant floats", 10, 1, constant<CV_32F>},
        {"floats", 10000, 1, fine_gray<CV_32F>},
        {"constant floats", 10000, 1, constant<CV_32F>},
    };
    std::vector<HistogramCase> wanted;
    for (HistogramCase job : all) {
        job.name = cv::format("hist of %s, %d bins", job.name.c_str(), job.bins);
        if (settings.wants(job.name))
            wanted.push_back(job);
    }
    return wanted;
}

std::string ProductCase::name() const
{
    const char *kind = type == CV_32S ? "int32" : type == CV_32F ? "float" : "double";
    return cv::format("matmul of %s, %dx%dx%d", kind, rows, depth, columns);
}

cv::Mat random_matrix(int rows, int columns, int type)
{
    cv::Mat matrix(rows, columns, type);
    if (type == CV_32S)
        cv::randu(cv::Mat(rows, columns * 4, CV_8U, matrix.data), 0, 256);
    else
        cv::randu(matrix, -1, 1);
    return matrix;
}

void multiply(const Context &context, const imgpipe_view &a, const imgpipe_view &b,
              const imgpipe_view &product, void *stream)
{
    check(imgpipe_matmul(context.get(), &a, &b, &product, stream));
}

void require_close(const cv::Mat &expected, const cv::Mat &actual, const std::string &what)
{
    const double slack = expected.type() == CV_32F ? 1e-5 : 1e-13;
    require(expected.type() == CV_32S
                ? !cv::countNonZero(expected != actual)
                : cv::norm(actual, expected, cv::NORM_L2 | cv::NORM_RELATIVE) <= slack,
            what + " is wrong");
}

void bench_cpu_histograms(const cv::Mat &rgb, const Settings &settings)
{
    const std::vector<HistogramCase> jobs = histogram_cases(settings);
    if (!jobs.empty())
        print_heading("CPU, one thread, 1920x1080 in memory: imgpipe_histogram");
    const Context context = new_context("cpu");
    for (const HistogramCase &job : jobs) {
        const cv::Mat samples = job.input(rgb);
        require(job.count(context, view_of(samples)) == job.expected(samples),
                job.name + " differs from OpenCV's result");
        cv::Mat counts;
        const Work peer = [&] {
            for (int c = 0; c < samples.channels(); c++)
                calc_hist(job, samples, c, counts);
        };
        const std::vector<double> times = race(
            {[&] { job.count(context, view_of(samples)); }, peer}, ROUNDS, wall_clock, SECONDS);
        print_row(job.name, times[0], "cv::calcHist", times[1]);
    }
}

void bench_cpu_products(const Settings &settings)
{
    bool has_heading = false;
    for (const int type : {CV_32S, CV_32F, CV_64F}) {
        const ProductCase job = {type, 1024, 1024, 1024};
        if (!settings.wants(job.name()))
            continue;
        if (!std::exchange(has_heading, true))
            print_heading("CPU, all cores: imgpipe_matmul");
        race_gemm(job);
    }
}
