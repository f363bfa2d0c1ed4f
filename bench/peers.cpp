/* Each op as a practised OpenCV user would write it, with nothing allocated after the first call.
 */
#include <algorithm>

#include <opencv2/imgproc.hpp>

#include "bench/bench.hpp"

namespace
{

using cv::Mat;
using Calls = decltype(Peer::run);

void gray(const Mat &in, Mat &out)
{
    cv::cvtColor(in, out, cv::COLOR_RGB2GRAY);
}

Calls convert(double gain, double offset)
{
    return [=](const Mat &in, Mat &out) { in.convertTo(out, -1, gain, offset); };
}

Calls threshold(int type)
{
    return [=](const Mat &in, Mat &out) { cv::threshold(in, out, 127, 255, type); };
}

/* Going on in place spares a buffer, and is the quicker way. */
Calls on_gray(const Calls &calls)
{
    return [=](const Mat &in, Mat &out) {
        if (in.channels() == 3)
            gray(in, out);
        calls(in.channels() == 3 ? out : in, out);
    };
}

Calls gamma_table(double g)
{
    Mat table(1, 256, CV_8U);
    for (int x = 0; x < 256; x++)
        table.at<uchar>(x) = cv::saturate_cast<uchar>(255 * std::pow(x / 255.0, 1 / g));
    return [=](const Mat &in, Mat &out) { cv::LUT(in, table, out); };
}

Calls equalize()
{
    return [planes = std::vector<Mat>()](const Mat &in, Mat &out) mutable {
        if (in.channels() == 1)
            return cv::equalizeHist(in, out);
        cv::cvtColor(in, out, cv::COLOR_RGB2YCrCb);
        cv::split(out, planes);
        cv::equalizeHist(planes[0], planes[0]);
        cv::merge(planes, out);
        cv::cvtColor(out, out, cv::COLOR_YCrCb2RGB);
    };
}

} // namespace

const std::vector<Peer> &opencv_peers()
{
    static const std::vector<Peer> peers = {
        {"gray,thresh", on_gray(threshold(cv::THRESH_BINARY)), 1.5, true},
        {"gray", gray, Peer().target, true},
        {"bc:1.25:10", convert(1.25, 10)},
        {"brightness:20", [](const Mat &in, Mat &out) { cv::add(in, cv::Scalar::all(20), out); }},
        {"contrast:1.5", convert(1.5, -64)},
        {"thresh", threshold(cv::THRESH_BINARY)},
        {"thresh:127:inv", threshold(cv::THRESH_BINARY_INV)},
        {"thresh:127:trunc", threshold(cv::THRESH_TRUNC)},
        {"thresh:127:tozero", threshold(cv::THRESH_TOZERO)},
        {"thresh:127:tozero-inv", threshold(cv::THRESH_TOZERO_INV)},
        {"inrange:60:200",
         [](const Mat &in, Mat &out) {
             cv::inRange(in, cv::Scalar::all(60), cv::Scalar::all(200), out);
         }},
        {"invert", [](const Mat &in, Mat &out) { cv::bitwise_not(in, out); }},
        {"gamma:2.2", gamma_table(2.2)},
        {"otsu", on_gray(threshold(cv::THRESH_OTSU))},
        {"triangle", on_gray(threshold(cv::THRESH_TRIANGLE))},
        {"equalize", equalize()},
        {"normalize",
         [](const Mat &in, Mat &out) { cv::normalize(in, out, 0, 255, cv::NORM_MINMAX); }},
    };
    return peers;
}

cv::Mat opencv_result(const std::string &chain, const cv::Mat &in)
{
    const std::vector<Peer> &peers = opencv_peers();
    const auto peer =
        std::find_if(peers.begin(), peers.end(), [&](const Peer &p) { return p.chain == chain; });
    require(peer != peers.end(), "no OpenCV peer for " + chain);
    const bool ipp = cv::ipp::useIPP();
    cv::ipp::setUseIPP(false);
    Mat out;
    peer->run(in, out);
    cv::ipp::setUseIPP(ipp);
    return out;
}
