/* Ops that move pixels. They treat alpha as they do colour. */
#include "tests/oracle/image.hpp"

namespace
{

using cv::Mat;
using cv::Scalar;
using std::stod;
using std::stoi;

/* Calls `call(from, to, fill)` for the colour and for the alpha. */
template <class Call>
void move_both(Image &image, Call call, const std::string &fill = "clear")
{
    const bool is_clear = fill == "clear";
    const Scalar paint = is_clear ? Scalar() : image.paint(fill),
                 opacity(image.white() * !is_clear);
    for (Mat *mat : {&image.colour, &image.alpha}) {
        Mat moved;
        if (!mat->empty())
            call(*mat, moved, mat == &image.colour ? paint : opacity);
        *mat = moved;
    }
}

cv::Size scaled(cv::Size size, double to, double from)
{
    const auto side = [&](int n) { return std::max(cvFloor(n * to / from + 0.5), 1); };
    return {side(size.width), side(size.height)};
}

/* WxH, Wx, xH or N% */
cv::Size size_of(const std::string &text, cv::Size own)
{
    if (text.back() == '%')
        return scaled(own, stod(text), 100);
    if (text.back() == 'x')
        return scaled(own, stoi(text), own.width);
    const int height = stoi(text.substr(text.find('x') + 1));
    return text[0] == 'x' ? scaled(own, height, own.height) : cv::Size(stoi(text), height);
}

void resize_to(Image &image, cv::Size size, const std::string &name)
{
    const cv::Size own = image.colour.size();
    const bool grows = size.width > own.width || size.height > own.height;
    const int filter = name == "nearest"                               ? cv::INTER_NEAREST
                       : name == "linear" || (name == "auto" && grows) ? cv::INTER_LINEAR
                                                                       : cv::INTER_AREA;
    move_both(image, [&](const Mat &from, Mat &to, const Scalar &) {
        cv::resize(from, to, size, 0, 0, filter);
    });
    const bool in_blocks = own.width % size.width == 0 && own.height % size.height == 0;
    if (image.wide() && filter != cv::INTER_NEAREST && size != own)
        image.allow(filter == cv::INTER_LINEAR || grows || in_blocks);
}

void resize(Image &image, const Args &args)
{
    resize_to(image, size_of(args.at(0), image.colour.size()), args.at(1));
}

void fit(Image &image, const Args &args)
{
    const cv::Size own = image.colour.size(), box = size_of(args.at(0), own);
    const cv::Size by_width = scaled(own, box.width, own.width);
    const cv::Size by_height = scaled(own, box.height, own.height);
    if (own.width > box.width || own.height > box.height)
        resize_to(image, box.aspectRatio() <= own.aspectRatio() ? by_width : by_height, "area");
}

void crop(Image &image, const Args &args)
{
    const cv::Size size = size_of(args.at(0), {}), spare = image.colour.size() - size;
    const cv::Point corner(args.at(1) == "centre" ? spare.width / 2 : stoi(args[1]),
                           args.at(2) == "centre" ? spare.height / 2 : stoi(args[2]));
    move_both(image, [&](const Mat &from, Mat &to, const Scalar &) {
        from(cv::Rect(corner, size)).copyTo(to);
    });
}

void pad(Image &image, const Args &args)
{
    const cv::Size spare = size_of(args.at(0), {}) - image.colour.size();
    const int left = spare.width / 2, top = spare.height / 2;
    const auto frame = [&](const Mat &from, Mat &to, const Scalar &fill) {
        cv::copyMakeBorder(from, to, top, spare.height - top, left, spare.width - left,
                           cv::BORDER_CONSTANT, fill);
    };
    move_both(image, frame, args.at(1));
}

void flip(Image &image, const Args &args)
{
    move_both(image, [&](const Mat &from, Mat &to, const Scalar &) {
        cv::flip(from, to, args.at(0) == "h");
    });
}

void turn(Image &image, double degrees, const std::string &fill)
{
    const cv::Size own = image.colour.size();
    cv::Mat_<double> map =
        cv::getRotationMatrix2D(cv::Point2f(own - cv::Size(1, 1)) / 2, -degrees, 1);
    const double along = std::abs(map(0, 0)), across = std::abs(map(0, 1));
    const cv::Size size(cvCeil(own.width * along + own.height * across),
                        cvCeil(own.height * along + own.width * across));
    map(0, 2) += (size.width - own.width) / 2.0;
    map(1, 2) += (size.height - own.height) / 2.0;
    const auto warp = [&](const Mat &from, Mat &to, const Scalar &paint) {
        cv::warpAffine(from, to, map, size, cv::INTER_LINEAR, cv::BORDER_CONSTANT, paint);
    };
    move_both(image, warp, fill);
    /* warpAffine rounds to 1/32 pixel, which is up to 1/64 of a step in level along each axis. */
    image.allow(image.white() / 25);
}

void rotate(Image &image, const Args &args)
{
    const double degrees = stod(args.at(0));
    if (std::fmod(degrees, 90) != 0)
        return turn(image, degrees, args.at(1));
    for (int quarters = cvRound(degrees + 360) / 90 % 4; quarters > 0; quarters--)
        move_both(image, [](const Mat &from, Mat &to, const Scalar &) {
            cv::rotate(from, to, cv::ROTATE_90_CLOCKWISE);
        });
}

} // namespace

Family geometry_family()
{
    return {{"resize", resize}, {"fit", fit},   {"crop", crop},
            {"pad", pad},       {"flip", flip}, {"rotate", rotate}};
}
