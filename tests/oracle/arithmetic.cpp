/* Ops on two images. The operand is one op in brackets, whose result has the image's format. */
#include "tests/oracle/image.hpp"

namespace
{

Image operand(const Image &image, const std::string &op)
{
    Image other = {image.colour.clone(), image.alpha.clone(), {}};
    apply(other, op);
    return other;
}

/* Gives a function of the image `a`, the operand `b` and the level `white`, that rewrites `a`. */
#define ON_BOTH(call)                                                                              \
    [](Image &image, const Args &args) {                                                           \
        cv::Mat &a = image.colour;                                                                 \
        const cv::Mat b = operand(image, args.at(0)).colour;                                       \
        [[maybe_unused]] const double white = image.white();                                       \
        call;                                                                                      \
    }

/* From 2^31 on, OpenCV's quotient overflows to 0, and ours saturates. */
void divide(Image &image, const Args &args)
{
    const cv::Mat divisor = operand(image, args.at(0)).colour;
    if (image.wide())
        image.colour.setTo(1, (divisor == 1) & (image.colour > 32767));
    cv::divide(image.colour, divisor, image.colour, image.white());
}

void blend(Image &image, const Args &args)
{
    const double weight = std::stod(args.at(1));
    cv::addWeighted(image.colour, 1 - weight, operand(image, args.at(0)).colour, weight, 0,
                    image.colour);
}

/* As a share of white, and as many times as there are colours. */
cv::Mat alpha_of(const Image &image, const cv::Rect &part, double opacity)
{
    const cv::Mat alpha =
        image.alpha.empty() ? cv::Mat(part.size(), image.colour.depth(), cv::Scalar(image.white()))
                            : image.alpha(part);
    const double rounded = std::rint(opacity * image.white()) / image.white();
    const cv::Mat levels = converted(converted(alpha, CV_64F, rounded), CV_32S);
    cv::Mat shares;
    cv::merge(std::vector(image.colour.channels(), converted(levels, CV_64F, 1 / image.white())),
              shares);
    return shares;
}

/* The formula in doubles. Pillow's own rounding is the judge in tests/python. */
void overlay(Image &image, const Args &args)
{
    const Image upper = operand(image, args.at(0));
    const std::string place = args.at(1) == "centre" ? "" : args[1];
    const auto start = [&, margin = std::stoi(args.at(3))](char near, char far, int spare) {
        return place.find(near) != std::string::npos  ? margin
               : place.find(far) != std::string::npos ? spare - margin
                                                      : spare / 2;
    };
    const cv::Point corner(start('w', 'e', image.colour.cols - upper.colour.cols),
                           start('n', 's', image.colour.rows - upper.colour.rows));
    const cv::Rect part = cv::Rect(corner, upper.colour.size()) & cv::Rect({}, image.colour.size());
    if (part.empty())
        return;
    const cv::Mat a = alpha_of(upper, part - corner, std::stod(args.at(2)));
    const cv::Mat both = a + alpha_of(image, part, 1).mul(cv::Scalar::all(1) - a);
    const cv::Mat lower = converted(image.colour(part), CV_64F);
    const cv::Mat step = converted(upper.colour(part - corner), CV_64F) - lower;
    const cv::Mat colour = lower + step.mul(a / cv::max(both, 1e-9));
    colour.convertTo(image.colour(part), image.colour.depth());
    if (image.alpha.empty())
        return;
    cv::Mat alpha;
    cv::extractChannel(both, alpha, 0);
    alpha.convertTo(image.alpha(part), image.alpha.depth(), image.white());
    image.allow(1);
}

} // namespace

Family arithmetic_family()
{
    return {
        {"add", ON_BOTH(cv::add(a, b, a))},
        {"subtract", ON_BOTH(cv::subtract(a, b, a))},
        {"absdiff", ON_BOTH(cv::absdiff(a, b, a))},
        {"min", ON_BOTH(cv::min(a, b, a))},
        {"max", ON_BOTH(cv::max(a, b, a))},
        {"multiply", ON_BOTH(cv::multiply(a, b, a, 1 / white))},
        {"divide", divide},
        {"blend", blend},
        {"overlay", overlay},
    };
}
