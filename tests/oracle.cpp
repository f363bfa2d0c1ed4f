#include "tests/oracle.h"

#include <map>
#include <sstream>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include "kernels/format.h"

namespace
{

using Args = std::vector<std::string>;

Args split(const std::string &text, char separator)
{
    Args items;
    std::istringstream stream(text);
    for (std::string item; std::getline(stream, item, separator);)
        items.push_back(item);
    return items;
}

cv::Mat wrap(const imgpipe_view &view)
{
    const imgpipe_format format = view.shape.format;
    return {view.shape.height, view.shape.width,
            CV_MAKETYPE(format_is_wide(format) ? CV_16U : CV_8U, format_channels(format)),
            view.data, static_cast<size_t>(view.stride)};
}

cv::Mat converted(const cv::Mat &mat, int depth, double gain = 1, double offset = 0)
{
    cv::Mat result;
    mat.convertTo(result, depth, gain, offset);
    return result;
}

/* Gray or RGB, and apart from it the alpha, if any. */
struct Image {
    cv::Mat colour, alpha;

    bool wide() const
    {
        return colour.depth() == CV_16U;
    }

    bool gray() const
    {
        return colour.channels() == 1;
    }

    double white() const
    {
        return wide() ? 65535 : 255;
    }

    double level(double of_255) const
    {
        return wide() ? of_255 * 257 : of_255;
    }

    /* One level, or r/g/b. */
    cv::Scalar levels(const std::string &text) const
    {
        const Args items = split(text, '/');
        cv::Scalar result;
        for (int c = 0; c < 3; c++)
            result[c] = level(std::stod(items[c % items.size()]));
        return result;
    }
};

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

/* White is odd, so the quotient is never near enough to a half for doubles to round it wrongly. */
void flatten(Image &image)
{
    if (image.alpha.empty())
        return;
    cv::Mat alpha;
    cv::merge(std::vector<cv::Mat>(image.colour.channels(), image.alpha), alpha);
    const double white = image.white();
    const cv::Mat ink = converted(image.colour, CV_64F, -1, white).mul(converted(alpha, CV_64F));
    image = {converted(ink, image.colour.depth(), -1 / white, white), {}};
}

void narrow(Image &image)
{
    if (!image.wide())
        return;
    for (cv::Mat *mat : {&image.colour, &image.alpha})
        if (!mat->empty())
            *mat = converted(converted(*mat, CV_64F), CV_8U, 1.0 / 257);
}

void gray(Image &image, const Args &weights)
{
    if (image.gray())
        return;
    if (weights.empty())
        return cv::cvtColor(image.colour, image.colour, cv::COLOR_RGB2GRAY);
    /* The sum is a multiple of 2^-15, so the offset rounds its halves up and changes no more. */
    cv::Matx14d matrix(0, 0, 0, 0x1p-17);
    for (int c = 0; c < 3; c++)
        matrix(c) = std::rint(std::stod(weights.at(c)) * 32768) / 32768;
    cv::Mat sum;
    cv::transform(converted(image.colour, CV_64F), sum, matrix);
    image.colour = converted(sum, image.colour.depth());
}

void bc(Image &image, double gain, double offset)
{
    image.colour = converted(image.colour, -1, gain, image.level(offset));
}

void threshold(Image &image, double level, const std::string &type_name, int method = 0)
{
    static const std::map<std::string, int> types = {{"binary", cv::THRESH_BINARY},
                                                     {"inv", cv::THRESH_BINARY_INV},
                                                     {"trunc", cv::THRESH_TRUNC},
                                                     {"tozero", cv::THRESH_TOZERO},
                                                     {"tozero-inv", cv::THRESH_TOZERO_INV}};
    const int type = types.at(type_name);
    const bool mask = type == cv::THRESH_BINARY || type == cv::THRESH_BINARY_INV;
    if (mask)
        flatten(image);
    if (method)
        gray(image, {});
    if (method == cv::THRESH_TRIANGLE)
        narrow(image);
    cv::threshold(image.colour, image.colour, image.level(level), 255, type | method);
    if (mask)
        image.colour = converted(image.colour, CV_8U);
}

void inrange(Image &image, const Args &args)
{
    flatten(image);
    if (image.gray())
        cv::cvtColor(image.colour, image.colour, cv::COLOR_GRAY2RGB);
    cv::Mat mask;
    cv::inRange(image.colour, image.levels(args.at(0)), image.levels(args.at(1)), mask);
    image.colour = mask;
}

void gamma_correct(Image &image, const Args &args)
{
    cv::Mat_<double> samples = converted(image.colour, CV_64F).reshape(1);
    const double exponent = 1 / std::stod(args.at(0));
    for (double &sample : samples) /* cv::pow only approximates */
        sample = image.white() * std::pow(sample / image.white(), exponent);
    image.colour = converted(samples, image.colour.depth()).reshape(image.colour.channels());
}

void equalize(Image &image, const Args &)
{
    narrow(image);
    if (image.gray())
        return cv::equalizeHist(image.colour, image.colour);
    cv::Mat ycrcb, luma;
    cv::cvtColor(image.colour, ycrcb, cv::COLOR_RGB2YCrCb);
    cv::extractChannel(ycrcb, luma, 0);
    cv::equalizeHist(luma, luma);
    cv::insertChannel(luma, ycrcb, 0);
    cv::cvtColor(ycrcb, image.colour, cv::COLOR_YCrCb2RGB);
}

void apply(const std::string &name, Image &image, const Args &args)
{
    using std::stod;
    static const std::map<std::string, void (*)(Image &, const Args &)> ops = {
        {"gray", gray},
        {"inrange", inrange},
        {"gamma", gamma_correct},
        {"equalize", equalize},
        {"bc", [](Image &i, const Args &a) { bc(i, stod(a.at(0)), stod(a.at(1))); }},
        {"brightness", [](Image &i, const Args &a) { bc(i, 1, stod(a.at(0))); }},
        {"contrast",
         [](Image &i, const Args &a) { bc(i, stod(a.at(0)), 128 * (1 - stod(a.at(0)))); }},
        {"invert", [](Image &i, const Args &) { cv::bitwise_not(i.colour, i.colour); }},
        {"thresh", [](Image &i, const Args &a) { threshold(i, stod(a.at(0)), a.at(1)); }},
        {"otsu", [](Image &i, const Args &a) { threshold(i, 0, a.at(0), cv::THRESH_OTSU); }},
        {"triangle",
         [](Image &i, const Args &a) { threshold(i, 0, a.at(0), cv::THRESH_TRIANGLE); }},
        {"normalize",
         [](Image &i, const Args &) {
             cv::normalize(i.colour, i.colour, 0, i.white(), cv::NORM_MINMAX);
         }},
    };
    CV_Assert(ops.count(name));
    ops.at(name)(image, args);
}

} // namespace

const char *oracle_apply(const char *op, const imgpipe_view *input,
                         imgpipe_view (*allocate)(imgpipe_shape), imgpipe_view *output)
{
    static std::string failure;
    try {
        cv::ipp::setUseIPP(false);
        cv::setNumThreads(0);
        const Args words = split(op, ':');
        Image image = take_apart(*input);
        apply(words.at(0), image, Args(words.begin() + 1, words.end()));
        *output = put_together(image, format_is_bgr(input->shape.format), allocate);
        return nullptr;
    } catch (const std::exception &error) {
        failure = error.what();
        return failure.c_str();
    }
}
