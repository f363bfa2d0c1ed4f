/* cv::calcHist and cv::gemm. */
#include "tests/oracle/image.hpp"
#include "tests/oracle/oracle.h"

#include "src/base/format.h"

namespace
{

cv::Mat mat_of(const imgpipe_view &view)
{
    const imgpipe_format format = view.shape.format;
    const int depth = format == IMGPIPE_DOUBLE  ? CV_64F
                      : format == IMGPIPE_FLOAT ? CV_32F
                      : format_is_16bit(format) ? CV_16U
                                                : CV_8U;
    return {view.shape.height, view.shape.width, CV_MAKETYPE(depth, format_channels(format)),
            view.data, static_cast<size_t>(view.stride)};
}

template <class Function>
const char *attempt(Function function)
{
    static std::string failure;
    try {
        cv::ipp::setUseIPP(false);
        cv::setNumThreads(0);
        function();
        return nullptr;
    } catch (const std::exception &error) {
        failure = error.what();
        return failure.c_str();
    }
}

} // namespace

const char *oracle_histogram(const imgpipe_view *view, float low, float high, int bins,
                             uint64_t *counts)
{
    return attempt([&] {
        const cv::Mat image = mat_of(*view);
        const float range[] = {low, high}, *ranges[] = {range};
        for (int channel = 0; channel < image.channels(); channel++) {
            cv::Mat_<float> histogram;
            cv::calcHist(&image, 1, &channel, cv::noArray(), histogram, 1, &bins, ranges);
            for (const float count : histogram)
                *counts++ = static_cast<uint64_t>(count);
        }
    });
}

const char *oracle_matmul(const imgpipe_view *a, const imgpipe_view *b, const imgpipe_view *product)
{
    return attempt(
        [&] { cv::gemm(mat_of(*a), mat_of(*b), 1, cv::noArray(), 0, mat_of(*product)); });
}
