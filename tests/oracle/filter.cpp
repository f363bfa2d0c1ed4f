/* Ops that look at a window around each pixel. */
#include <algorithm>

#include "tests/oracle/image.hpp"

namespace
{

using std::stod;
using std::stoi;

cv::Size square(const std::string &side)
{
    return {stoi(side), stoi(side)};
}

void blur(Image &image, const Args &args)
{
    cv::GaussianBlur(image.colour.clone(), image.colour, square(args.at(0)), stod(args.at(1)));
}

/* OpenCV takes no 16 bits, and its floats have a coarse table, so there the weights are spelt out.
 */
cv::Mat wide_bilateral(const cv::Mat &from, int radius, double colour_sigma, double space_sigma)
{
    const int channels = from.channels();
    const cv::Mat own = converted(from, CV_64F);
    cv::Mat padded, sums = own * 0, weights = own * 0;
    cv::copyMakeBorder(own, padded, radius, radius, radius, radius, cv::BORDER_REFLECT_101);
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            if (std::hypot(dx, dy) > radius)
                continue;
            const cv::Mat other = padded(cv::Rect({radius + dx, radius + dy}, own.size()));
            cv::Mat distance, weight;
            cv::transform(cv::abs(other - own), distance,
                          cv::Mat::ones(channels, channels, CV_64F) / colour_sigma);
            cv::exp(distance.mul(distance) * -0.5, weight);
            weight *= std::exp(-0.5 * std::pow(std::hypot(dx, dy) / space_sigma, 2));
            sums += weight.mul(other);
            weights += weight;
        }
    return converted(sums / weights, CV_16U);
}

void bilateral(Image &image, const Args &args)
{
    const int size = stoi(args.at(0));
    const double colour_sigma = image.level(stod(args.at(1))), space_sigma = stod(args.at(2));
    const int radius = std::max(size ? size / 2 : cvRound(1.5 * space_sigma), 1);
    if (image.wide())
        image.colour = wide_bilateral(image.colour, radius, colour_sigma, space_sigma);
    else
        cv::bilateralFilter(image.colour.clone(), image.colour, size, colour_sigma, space_sigma);
    image.allow(image.wide() ? 91 : 1);
}

/* Beyond these sizes, OpenCV rounds near ties by the column that they fall in. */
bool box_has_one_answer(int size)
{
    return size <= (size % 2 ? 163 : 16);
}

void box(Image &image, const Args &args)
{
    cv::blur(image.colour.clone(), image.colour, square(args.at(0)));
    if (image.wide() || !box_has_one_answer(stoi(args[0])))
        image.allow(1);
}

void median(Image &image, const Args &args)
{
    const int size = stoi(args.at(0)), reach = size / 2, channels = image.colour.channels();
    if (!image.wide() || size <= 5)
        return cv::medianBlur(image.colour.clone(), image.colour, size);
    /* OpenCV has no larger median at 16 bits, so this picks the middle of each window. */
    cv::Mat framed;
    cv::copyMakeBorder(image.colour, framed, reach, reach, reach, reach, cv::BORDER_REPLICATE);
    std::vector<ushort> window(static_cast<size_t>(size) * size);
    const auto middle = window.begin() + size * size / 2;
    for (int y = 0; y < image.colour.rows; y++) {
        for (int at = 0; at < image.colour.cols * channels; at++) {
            for (int row = 0; row < size; row++)
                for (int column = 0; column < size; column++)
                    window[row * size + column] =
                        framed.ptr<ushort>(y + row)[at + column * channels];
            std::nth_element(window.begin(), middle, window.end());
            image.colour.ptr<ushort>(y)[at] = *middle;
        }
    }
}

void sharpen(Image &image, const Args &args)
{
    const double amount = stod(args.at(0));
    cv::Mat blurred, sharp;
    cv::GaussianBlur(image.colour, blurred, {}, stod(args.at(1)));
    cv::addWeighted(converted(image.colour, CV_64F), 1 + amount, converted(blurred, CV_64F),
                    -amount, 0, sharp);
    image.colour = converted(sharp, image.colour.depth());
    /* Floats and doubles agree where both are exact. */
    image.allow(amount > 8 || std::fmod(amount, 0.25) != 0);
}

void conv(Image &image, const Args &args)
{
    const int side = cvRound(std::sqrt(split(args.at(0), '/').size())), divisor = stoi(args.at(1));
    const cv::Mat kernel = numbers(args[0], side);
    const double offset = image.level(stod(args.at(2)));
    const bool is_exact_in_float = side <= 7 && (divisor & (divisor - 1)) == 0 &&
                                   cv::norm(kernel, cv::NORM_L1) * image.white() < 0x1p23;
    if (is_exact_in_float || (!image.wide() && divisor % 2 && divisor < 256))
        return cv::filter2D(image.colour.clone(), image.colour, -1, kernel / divisor, {-1, -1},
                            offset);
    /* Elsewhere its floats miss some ties, so take the whole sums and divide them here. */
    cv::Mat sums;
    cv::filter2D(converted(image.colour, CV_64F), sums, -1, kernel);
    for (double &sum : cv::Mat_<double>(sums.reshape(1)))
        sum = std::clamp(std::rint(sum) / divisor + offset, 0.0, image.white());
    image.colour = converted(sums, image.colour.depth());
}

void sobel(Image &image, const Args &)
{
    cv::Mat gx, gy;
    cv::Sobel(image.colour, gx, CV_32F, 1, 0);
    cv::Sobel(image.colour, gy, CV_32F, 0, 1);
    image.colour = converted(cv::abs(gx) + cv::abs(gy), image.colour.depth());
}

cv::Mat opaque_gray8(Image &image)
{
    flatten(image);
    gray(image);
    narrow(image);
    return image.colour.clone();
}

void canny(Image &image, const Args &args)
{
    cv::Canny(opaque_gray8(image), image.colour, stod(args.at(0)), stod(args.at(1)));
}

/* A pixel this near to its threshold may fall on either side. */
void allow_either(Image &image, const cv::Mat &lead, double nearness)
{
    image.slack = converted(cv::abs(lead) < nearness, CV_16U);
}

void adaptive(Image &image, const Args &args)
{
    const cv::Mat in = opaque_gray8(image);
    const int size = stoi(args.at(0));
    const double c = stod(args.at(1));
    const bool is_mean = args.at(2) == "mean";
    cv::adaptiveThreshold(in, image.colour, 255,
                          is_mean ? cv::ADAPTIVE_THRESH_MEAN_C : cv::ADAPTIVE_THRESH_GAUSSIAN_C,
                          cv::THRESH_BINARY, size, c);
    if (is_mean ? box_has_one_answer(size) : size <= 9)
        return;
    const cv::Mat levels = converted(in, CV_64F);
    cv::Mat mean;
    if (is_mean)
        cv::blur(levels, mean, {size, size}, {-1, -1}, cv::BORDER_REPLICATE);
    else
        cv::GaussianBlur(levels, mean, {size, size}, 0, 0, cv::BORDER_REPLICATE);
    allow_either(image, levels + (std::ceil(c) - 0.5) - mean, 2e-4);
}

/* As Sauvola and Pietikäinen give it, in doubles. */
void sauvola(Image &image, const Args &args)
{
    const cv::Mat levels = converted(opaque_gray8(image), CV_64F);
    const cv::Size window = square(args.at(0));
    const double k = stod(args.at(1)), area = window.area();
    cv::Mat sum, squares, deviation;
    cv::boxFilter(levels, sum, -1, window, {-1, -1}, false);
    cv::boxFilter(levels.mul(levels), squares, -1, window, {-1, -1}, false);
    cv::sqrt(squares * area - sum.mul(sum), deviation);
    const cv::Mat factor = 1 + k * (deviation / area / 128 - 1);
    const cv::Mat threshold = sum.mul(factor, 1 / area);
    cv::compare(levels, threshold, image.colour, cv::CMP_GT);
    allow_either(image, levels - threshold, 1e-9);
    image.slack.setTo(0, sum == 0); /* no rounding can make black exceed 0 */
}

template <int Operation>
void morphology(Image &image, const Args &args)
{
    static const std::map<std::string, int> shapes = {
        {"rect", cv::MORPH_RECT}, {"cross", cv::MORPH_CROSS}, {"ellipse", cv::MORPH_ELLIPSE}};
    cv::morphologyEx(image.colour.clone(), image.colour, Operation,
                     cv::getStructuringElement(shapes.at(args.at(1)), square(args.at(0))));
}

} // namespace

Family filter_family()
{
    return {
        {"blur", blur},
        {"bilateral", bilateral},
        {"box", box},
        {"median", median},
        {"sharpen", sharpen},
        {"conv", conv},
        {"sobel", sobel},
        {"canny", canny},
        {"adaptive", adaptive},
        {"sauvola", sauvola},
        {"erode", morphology<cv::MORPH_ERODE>},
        {"dilate", morphology<cv::MORPH_DILATE>},
        {"open", morphology<cv::MORPH_OPEN>},
        {"close", morphology<cv::MORPH_CLOSE>},
        {"gradient", morphology<cv::MORPH_GRADIENT>},
        {"tophat", morphology<cv::MORPH_TOPHAT>},
        {"blackhat", morphology<cv::MORPH_BLACKHAT>},
    };
}
