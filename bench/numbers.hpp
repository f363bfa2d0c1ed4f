/* The cases of imgpipe_histogram and imgpipe_matmul, for either device. */
#ifndef BENCH_NUMBERS_HPP
#define BENCH_NUMBERS_HPP

#include "bench/bench.hpp"

using Counts = std::vector<uint64_t>;

struct HistogramCase {
    std::string name;
    int bins;
    float high; /* the range starts at 0 */
    cv::Mat (*input)(const cv::Mat &rgb);

    Counts count(const Context &context, const imgpipe_view &view, void *stream = nullptr) const;

    /* cv::calcHist's, without IPP, whose bins may differ. */
    Counts expected(const cv::Mat &samples) const;
};

std::vector<HistogramCase> histogram_cases(const Settings &settings);

struct ProductCase {
    int type, rows, depth, columns;

    std::string name() const;
};

/* Any int32, or floats from -1 to 1. */
cv::Mat random_matrix(int rows, int columns, int type);

void multiply(const Context &context, const imgpipe_view &a, const imgpipe_view &b,
              const imgpipe_view &product, void *stream = nullptr);

/* Integers must be equal, and floats too close for any lesser precision, such as TF32, to pass. */
void require_close(const cv::Mat &expected, const cv::Mat &actual, const std::string &what);

void bench_cpu_histograms(const cv::Mat &rgb, const Settings &settings);
void bench_cpu_products(const Settings &settings);

#endif
