/* Ops that mix, pick or convert channels. */
#include <utility>

#include "tests/oracle/image.hpp"

/* White is odd, so the quotient is never near enough to a half for doubles to round it wrongly. */
void flatten(Image &image, const std::string &background)
{
    if (image.alpha.empty())
        return;
    cv::Mat alpha;
    cv::merge(std::vector<cv::Mat>(image.colour.channels(), image.alpha), alpha);
    const cv::Mat paper(alpha.size(), CV_64FC(alpha.channels()), image.paint(background));
    const cv::Mat ink = converted(image.colour, CV_64F) - paper;
    const cv::Mat blend = paper + ink.mul(converted(alpha, CV_64F), 1 / image.white());
    image.colour = converted(blend, image.colour.depth());
    image.alpha.release();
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
    /* Its own weights are rounded so that they add up to one. */
    if (weights.empty() || (std::stod(weights.at(0)) == 0.299 &&
                            std::stod(weights.at(1)) == 0.587 && std::stod(weights.at(2)) == 0.114))
        return cv::cvtColor(image.colour, image.colour, cv::COLOR_RGB2GRAY);
    /* The sum is a multiple of 2^-15, so the offset rounds its halves up and changes no more. */
    cv::Matx14d matrix(0, 0, 0, 0x1p-17);
    for (int c = 0; c < 3; c++)
        matrix(c) = std::rint(std::stod(weights.at(c)) * 32768) / 32768;
    cv::Mat sum;
    cv::transform(converted(image.colour, CV_64F), sum, matrix);
    image.colour = converted(sum, image.colour.depth());
}

namespace
{

void rgb(Image &image, const Args & = {})
{
    if (image.gray())
        cv::cvtColor(image.colour, image.colour, cv::COLOR_GRAY2RGB);
}

void inrange(Image &image, const Args &args)
{
    flatten(image);
    rgb(image);
    cv::Mat mask;
    cv::inRange(image.colour, image.levels(args.at(0)), image.levels(args.at(1)), mask);
    image.colour = mask;
}

void matrix(Image &image, const Args &args)
{
    rgb(image);
    cv::Mat_<double> rows = numbers(args.at(0), 3);
    if (rows.cols == 4)
        rows.col(3) *= image.level(1);
    cv::transform(image.colour.clone(), image.colour, rows);
    if (image.wide() || cv::countNonZero(rows.colRange(0, 3)) == cv::countNonZero(rows.diag()))
        image.allow(1);
}

void channel(Image &image, const Args &args)
{
    cv::Mat picked(image.colour.size(), image.colour.depth(), cv::Scalar(image.white()));
    rgb(image);
    if (args.at(0) != "a")
        cv::extractChannel(image.colour, picked,
                           static_cast<int>(std::string("rgb").find(args[0])));
    else if (!image.alpha.empty())
        picked = std::exchange(image.alpha, {});
    image.colour = picked;
}

void depth(Image &image, const Args &args)
{
    if (args.at(0) == "8")
        return narrow(image);
    for (cv::Mat *mat : {&image.colour, &image.alpha})
        if (!mat->empty() && mat->depth() == CV_8U)
            *mat = converted(*mat, CV_16U, 257);
}

template <bool BACK>
void change_space(Image &image, const Args &args)
{
    static const std::map<std::string, std::pair<int, int>> codes = {
        {"hsv", {cv::COLOR_RGB2HSV, cv::COLOR_HSV2RGB}},
        {"lab", {cv::COLOR_RGB2Lab, cv::COLOR_Lab2RGB}},
        {"ycrcb", {cv::COLOR_RGB2YCrCb, cv::COLOR_YCrCb2RGB}}};
    narrow(image);
    rgb(image);
    const auto [there, back] = codes.at(args.at(0));
    cv::cvtColor(image.colour, image.colour, BACK ? back : there);
    if (BACK && args[0] == "hsv")
        image.allow(1);
}

} // namespace

Family colour_family()
{
    return {
        {"gray", gray},
        {"inrange", inrange},
        {"matrix", matrix},
        {"rgb", rgb},
        {"channel", channel},
        {"flatten", [](Image &i, const Args &a) { flatten(i, a.at(0)); }},
        {"depth", depth},
        {"adjust", adjust},
        {"srgb", [](Image &, const Args &) {}}, /* an array has no profile */
        {"to", change_space<false>},
        {"from", change_space<true>},
    };
}
