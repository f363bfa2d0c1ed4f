/* Ops on two images. The operand is one op in brackets, whose result has the image's format. */
#include "tests/oracle/image.hpp"

namespace
{

cv::Mat operand(const Image &image, const std::string &op)
{
    Image other = {image.colour.clone(), image.alpha.clone(), {}};
    apply(other, op);
    return other.colour;
}

void absdiff(Image &image, const Args &args)
{
    cv::absdiff(image.colour, operand(image, args.at(0)), image.colour);
}

} // namespace

Family arithmetic_family()
{
    return {{"absdiff", absdiff}};
}
