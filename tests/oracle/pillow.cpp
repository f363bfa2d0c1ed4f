/* A model of Pillow's resize. tests/python/test_resize.py holds imgpipe to Pillow itself. */
#include "tests/oracle/image.hpp"

namespace
{

using cv::Mat;

double weight_at(double x, int lobes)
{
    const auto sinc = [](double t) { return t == 0 ? 1 : std::sin(t * CV_PI) / (t * CV_PI); };
    x = std::abs(x);
    if (x >= lobes)
        return 0;
    if (lobes == 2)
        return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : (((x - 5) * x + 8) * x - 4) / -2;
    return lobes == 1 ? 1 - x : sinc(x) * sinc(x / 3);
}

Mat mixed_row(const Mat &from, double centre, double stretch, int lobes)
{
    const int first = std::max(cvFloor(centre - lobes * stretch + 0.5), 0);
    const int end = std::min(cvFloor(centre + lobes * stretch + 0.5), from.rows);
    const auto weight = [&](int y) { return weight_at((y - centre + 0.5) * (1 / stretch), lobes); };
    double total = 0;
    for (int y = first; y < end; y++)
        total += weight(y);
    cv::Mat_<double> sums(1, from.cols * from.channels(), 0.0);
    for (int y = first; y < end; y++) {
        double share = weight(y) / total;
        if (from.depth() == CV_8U)
            share = std::round(share * 0x1p22) / 0x1p22;
        const cv::Mat_<double> row = converted(from.row(y), CV_64F).reshape(1);
        for (int i = 0; i < sums.cols; i++)
            sums(i) += row(i) * share;
    }
    for (double &sum : sums)
        sum = std::floor(sum + 0.5);
    return converted(sums, from.depth()).reshape(from.channels());
}

Mat with_rows(const Mat &from, int rows, const std::string &filter)
{
    const int lobes = filter == "pil-bilinear"  ? 1
                      : filter == "pil-bicubic" ? 2
                      : filter == "pil-lanczos" ? 3
                                                : 0;
    const bool adds_steps = filter == "nearest-exact" || from.depth() == CV_8U;
    const double step = static_cast<double>(from.rows) / rows;
    double added = step / 2;
    Mat to;
    for (int y = 0; y < rows; y++) {
        const double centre = (y + 0.5) * step;
        to.push_back(lobes ? mixed_row(from, centre, std::max(step, 1.0), lobes)
                           : from.row(cvFloor(adds_steps ? added : centre)));
        added += step;
    }
    return to;
}

} // namespace

Mat pillow_resize(const Mat &from, cv::Size size, const std::string &filter)
{
    return with_rows(with_rows(from.t(), size.width, filter).t(), size.height, filter);
}
