/* `adjust`, with Pillow's floats and doubles. Pillow itself is the judge in tests/python. */
#include <algorithm>
#include <cmath>

#include "tests/oracle/image.hpp"

namespace
{

using Pixel = cv::Vec3b;

int gray_of(const Pixel &p)
{
    return static_cast<int>(std::lround((19595 * p[0] + 38470 * p[1] + 7471 * p[2]) / 65536.0));
}

void stretch(Pixel &p, int pivot, float factor)
{
    for (uchar &level : p.val)
        level = static_cast<uchar>(std::clamp(
            static_cast<float>(pivot) + factor * static_cast<float>(level - pivot), 0.F, 255.F));
}

void turn(Pixel &p, int steps)
{
    const int high = static_cast<int>(std::max_element(p.val, p.val + 3) - p.val), value = p[high];
    const auto chroma = static_cast<float>(value - std::min({p[0], p[1], p[2]}));
    if (chroma == 0)
        return;
    const auto lack = [&](int c) { return static_cast<float>(value - p[c % 3]) / chroma; };
    const auto sixths = static_cast<float>(2.0 * high + lack(high + 2) - lack(high + 1));
    const auto circle = static_cast<float>(std::fmod(sixths / 6.0 + 1, 1));
    const double hue = static_cast<uchar>(static_cast<int>(circle * 255.0) + steps) * 6 / 255.0;
    const double saturation = std::floor(chroma / static_cast<float>(value) * 255.0) / 255;
    for (int c = 0; c < 3; c++) {
        const double away = std::abs(std::remainder(hue - 2 * c, 6));
        p[c] = cv::saturate_cast<uchar>(value * (1 - saturation * std::clamp(away - 1, 0.0, 1.0)));
    }
}

} // namespace

void adjust(Image &image, const Args &args)
{
    narrow(image);
    cv::Mat_<Pixel> pixels;
    cv::merge(std::vector(3 / image.colour.channels(), image.colour), pixels);
    for (const char step : args.at(4)) {
        const std::string &amount = args.at(std::string("bcsh").find(step));
        if (amount == "none")
            continue;
        double sum = 0;
        for (const Pixel &p : pixels)
            sum += gray_of(p);
        const auto mean =
            static_cast<int>(std::floor(sum / static_cast<double>(pixels.total()) + 0.5));
        const double number = std::stod(amount);
        for (Pixel &p : pixels) {
            if (step == 'h')
                turn(p, static_cast<int>(number * 255));
            else
                stretch(p,
                        step == 'b'   ? 0
                        : step == 'c' ? mean
                                      : gray_of(p),
                        static_cast<float>(number));
        }
    }
    if (image.gray())
        cv::extractChannel(pixels, image.colour, 0);
    else
        image.colour = pixels;
}
