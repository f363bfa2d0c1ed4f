/* OpenCV's colour spaces and arithmetic. */
#include <opencv2/imgproc.hpp>

#include "bench/peers.hpp"

namespace
{

using cv::Mat;

Peer space(const char *chain, int code, double mean_error = 0)
{
    return {chain, [=](const Mat &in, Mat &out) { cv::cvtColor(in, out, code); }, RGB, mean_error};
}

} // namespace

/* An operand of () is the image itself, so that only the arithmetic is timed. */
std::vector<Peer> colour_peers()
{
    return {
        space("to:hsv", cv::COLOR_RGB2HSV),
        space("from:hsv", cv::COLOR_HSV2RGB, 0.5),
        space("to:lab", cv::COLOR_RGB2Lab),
        space("from:lab", cv::COLOR_Lab2RGB),
        space("to:ycrcb", cv::COLOR_RGB2YCrCb),
        space("from:ycrcb", cv::COLOR_YCrCb2RGB),
        {"add:()", [](const Mat &in, Mat &out) { cv::add(in, in, out); }},
        {"subtract:()", [](const Mat &in, Mat &out) { cv::subtract(in, in, out); }},
        {"absdiff:()", [](const Mat &in, Mat &out) { cv::absdiff(in, in, out); }},
        {"min:()", [](const Mat &in, Mat &out) { cv::min(in, in, out); }},
        {"max:()", [](const Mat &in, Mat &out) { cv::max(in, in, out); }},
        {"multiply:()", [](const Mat &in, Mat &out) { cv::multiply(in, in, out, 1.0 / 255); }},
        {"divide:()", [](const Mat &in, Mat &out) { cv::divide(in, in, out, 255); }},
        {"blend:():0.3",
         [](const Mat &in, Mat &out) { cv::addWeighted(in, 0.7, in, 0.3, 0, out); }},
    };
}
