#include "tests/oracle/oracle.h"

#include <sstream>

#include "src/base/format.h"
#include "tests/oracle/image.hpp"

Args split(const std::string &text, char separator)
{
    Args items;
    std::istringstream stream(text);
    for (std::string item; std::getline(stream, item, separator);)
        items.push_back(item);
    return items;
}

cv::Mat_<double> numbers(const std::string &list, int rows)
{
    cv::Mat_<double> column;
    for (const std::string &item : split(list, '/'))
        column.push_back(std::stod(item));
    return column.reshape(1, rows);
}

cv::Mat converted(const cv::Mat &mat, int depth, double gain, double offset)
{
    cv::Mat result;
    mat.convertTo(result, depth, gain, offset);
    return result;
}

namespace
{

cv::Mat wrap(const imgpipe_view &view)
{
    const imgpipe_format format = view.shape.format;
    return {view.shape.height, view.shape.width,
            CV_MAKETYPE(format_is_16bit(format) ? CV_16U : CV_8U, format_channels(format)),
            view.data, static_cast<size_t>(view.stride)};
}

Image take_apart(const imgpipe_view &view)
{
    Image image;
    std::vector<cv::Mat> planes;
    cv::split(wrap(view), planes);
    if (format_has_alpha(view.shape.format)) {
        image.alpha = planes.back();
        planes.pop_back();
    }
    if (format_is_bgr(view.shape.format))
        std::swap(planes[0], planes[2]);
    cv::merge(planes, image.colour);
    return image;
}

imgpipe_view put_together(const Image &image, bool bgr, imgpipe_view (*allocate)(imgpipe_shape))
{
    std::vector<cv::Mat> planes;
    cv::split(image.colour, planes);
    bgr = bgr && !image.gray();
    if (bgr)
        std::swap(planes[0], planes[2]);
    if (!image.alpha.empty())
        planes.push_back(image.alpha);
    const int format = format_make(static_cast<int>(planes.size()), image.wide());
    const imgpipe_view view =
        allocate({image.colour.cols, image.colour.rows,
                  static_cast<imgpipe_format>(format | (bgr ? FORMAT_BGR : 0))});
    cv::merge(planes, wrap(view));
    return view;
}

Family all_families()
{
    Family all;
    for (const auto family : {colour_family, level_family, filter_family, scan_family,
                              geometry_family, arithmetic_family})
        all.merge(family());
    return all;
}

} // namespace

void apply(Image &image, const std::string &op)
{
    static const Family ops = all_families();
    const size_t bracket = op.find(":(");
    Args words = split(op.substr(0, bracket), ':');
    if (bracket != std::string::npos) {
        const size_t end = op.rfind(')');
        const Args rest = split(op.substr(std::min(end + 2, op.size())), ':');
        words.push_back(op.substr(bracket + 2, end - bracket - 2));
        words.insert(words.end(), rest.begin(), rest.end());
    }
    CV_Assert(ops.count(words.at(0)));
    ops.at(words[0])(image, Args(words.begin() + 1, words.end()));
}

const char *oracle_apply(const char *op, const imgpipe_view *input,
                         imgpipe_view (*allocate)(imgpipe_shape), Answer *answer)
{
    static std::string failure;
    try {
        cv::ipp::setUseIPP(false);
        cv::setNumThreads(0);
        Image image = take_apart(*input);
        apply(image, op);
        *answer = {put_together(image, format_is_bgr(input->shape.format), allocate), {}};
        if (!image.slack.empty() && cv::countNonZero(image.slack)) {
            answer->slack = allocate({image.slack.cols, image.slack.rows, IMGPIPE_GRAY16});
            image.slack.copyTo(wrap(answer->slack));
        }
        return nullptr;
    } catch (const std::exception &error) {
        failure = error.what();
        return failure.c_str();
    }
}

int oracle_has_our_warps(void)
{
    return CV_VERSION_MAJOR == 4;
}
