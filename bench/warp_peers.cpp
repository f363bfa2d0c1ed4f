/* OpenCV's warps and bilateral filter. */
#include <opencv2/imgproc.hpp>
#if CV_VERSION_MAJOR > 4
#include <opencv2/geometry/2d.hpp>
#endif

#include "bench/peers.hpp"

namespace
{

using cv::Mat;

void straighten(const Mat &in, Mat &out)
{
    const Mat map = cv::getRotationMatrix2D(cv::Point2f(in.size() - cv::Size(1, 1)) / 2, -2, 1);
    cv::warpAffine(in, out, map, in.size(), cv::INTER_LINEAR, cv::BORDER_CONSTANT,
                   cv::Scalar::all(255));
}

Peer warp(const std::string &op, int filter)
{
    const Mat matrix(warp_argument(op));
    const bool is_affine = op == AFFINE;
    const auto call = [=](const Mat &in, Mat &out) {
        if (is_affine)
            cv::warpAffine(in, out, matrix.rowRange(0, 2), in.size(), filter);
        else
            cv::warpPerspective(in, out, matrix, in.size(), filter);
    };
    /* OpenCV 5 rounds in another way. */
    return {filter == cv::INTER_NEAREST ? op + ":same:nearest" : op, call, BOTH,
            CV_VERSION_MAJOR > 4 ? 0.5 : 0};
}

Peer bilateral(int size, int sigma)
{
    return {cv::format("bilateral:%d:%d:%d", size, sigma, sigma),
            [=](const Mat &in, Mat &out) { cv::bilateralFilter(in, out, size, sigma, sigma); },
            BOTH, 0.05};
}

} // namespace

std::vector<Peer> warp_peers()
{
    return {
        {"rotate:2:white:same", straighten, BOTH, 0.5},
        warp(AFFINE, cv::INTER_LINEAR),
        warp(AFFINE, cv::INTER_NEAREST),
        warp(PERSPECTIVE, cv::INTER_LINEAR),
        warp(PERSPECTIVE, cv::INTER_NEAREST),
        bilateral(5, 50),
        bilateral(9, 75),
    };
}
