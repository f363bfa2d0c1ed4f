/* Ops that move pixels. */
#include "tests/oracle/image.hpp"

#if CV_VERSION_MAJOR > 4
#include <opencv2/geometry/2d.hpp>
#endif

namespace
{

using cv::Mat;
using cv::Scalar;
using std::stod;
using std::stoi;

/* Calls `call(from, to, fill)` for the colour, the alpha and any slack so far. */
template <class Call>
void move_both(Image &image, Call call, const std::string &fill = "clear")
{
    const bool is_clear = fill == "clear";
    const Scalar paint = is_clear ? Scalar() : image.paint(fill),
                 opacity(image.white() * !is_clear);
    for (Mat *mat : {&image.colour, &image.alpha, &image.slack}) {
        Mat moved;
        if (!mat->empty())
            call(*mat, moved,
                 mat == &image.colour  ? paint
                 : mat == &image.alpha ? opacity
                                       : Scalar());
        *mat = moved;
    }
}

/* Pillow's way around a call that mixes pixels, if there is alpha. */
template <class Call>
void weigh_by_alpha(Image &image, Call call)
{
    if (image.alpha.empty())
        return call();
    const auto change_colours = [&](auto change) {
        cv::Mat_<double> colour = converted(image.colour, CV_64F).reshape(1);
        const cv::Mat_<double> alpha = converted(image.alpha, CV_64F);
        const int channels = image.colour.channels();
        colour.forEach([&](double &level, const int *at) {
            level = change(level, alpha(at[0], at[1] / channels));
        });
        image.colour = converted(Mat(colour).reshape(channels), image.colour.depth());
    };
    const double white = image.white();
    change_colours([&](double level, double alpha) { return std::round(level * alpha / white); });
    call();
    change_colours([&](double level, double alpha) {
        return alpha > 0 ? std::floor(level * white / alpha) : level;
    });
    if (image.slack.empty())
        return;
    /* Dividing by alpha magnifies what OpenCV leaves open. */
    const Mat slack = converted(image.slack, CV_64F),
              alpha = cv::max(converted(image.alpha, CV_64F) - slack, 1);
    image.slack = converted(2 * white * slack / alpha + 1, CV_16U);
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

/* Cubic rounds the end of a row in another way, so it must see the pixels as cv::imread gives them.
 */
void resize_whole(Image &image, cv::Size size, int filter)
{
    std::vector<Mat> planes;
    cv::split(image.colour, planes);
    std::reverse(planes.begin(), planes.end());
    if (!image.alpha.empty())
        planes.push_back(image.alpha);
    Mat whole, resized;
    cv::merge(planes, whole);
    cv::resize(whole, resized, size, 0, 0, filter);
    planes.clear();
    cv::split(resized, planes);
    if (!image.alpha.empty()) {
        image.alpha = planes.back();
        planes.pop_back();
    }
    std::reverse(planes.begin(), planes.end());
    cv::merge(planes, image.colour);
}

bool is_pillows(const std::string &filter)
{
    return filter.rfind("pil-", 0) == 0;
}

void resize_to(Image &image, cv::Size size, const std::string &name)
{
    if (name == "cubic" || name == "lanczos4")
        return resize_whole(image, size, name == "cubic" ? cv::INTER_CUBIC : cv::INTER_LANCZOS4);
    if (is_pillows(name) || name == "nearest-exact")
        return move_both(image, [&](const Mat &from, Mat &to, const Scalar &) {
            to = pillow_resize(from, size, name);
        });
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

void scale(Image &image, cv::Size size, const std::string &filter,
           const std::string &alpha = "auto")
{
    const bool weighs = alpha == "weighted" || (alpha == "auto" && is_pillows(filter));
    if (weighs && size != image.colour.size() && filter.find("nearest") == std::string::npos)
        weigh_by_alpha(image, [&] { resize_to(image, size, filter); });
    else
        resize_to(image, size, filter);
}

void resize(Image &image, const Args &args)
{
    scale(image, size_of(args.at(0), image.colour.size()), args.at(1),
          args.size() > 2 ? args[2] : "auto");
}

void fit(Image &image, const Args &args)
{
    const cv::Size own = image.colour.size(), box = size_of(args.at(0), own);
    const cv::Size by_width = scaled(own, box.width, own.width);
    const cv::Size by_height = scaled(own, box.height, own.height);
    if (own.width > box.width || own.height > box.height)
        scale(image, box.aspectRatio() <= own.aspectRatio() ? by_width : by_height,
              args.size() > 1 ? args[1] : "area", "weighted");
}

void cover(Image &image, const Args &args)
{
    const cv::Size own = image.colour.size(), box = size_of(args.at(0), own);
    scale(image,
          box.aspectRatio() >= own.aspectRatio() ? scaled(own, box.width, own.width)
                                                 : scaled(own, box.height, own.height),
          args.at(1), "weighted");
    ::apply(image, "crop:" + args[0] + ":centre:centre");
}

void shorter(Image &image, const Args &args)
{
    const cv::Size own = image.colour.size();
    scale(image, own * stoi(args.at(0)) / std::min(own.width, own.height), args.at(1));
}

void letterbox(Image &image, const Args &args)
{
    const cv::Size2d own = image.colour.size(), box = size_of(args.at(0), {});
    const cv::Size size = own * std::min(box.width / own.width, box.height / own.height);
    scale(image, {std::max(size.width, 1), std::max(size.height, 1)}, "linear");
    ::apply(image, "pad:" + args[0] + ":" + args.at(1));
}

void centercrop(Image &image, const Args &args)
{
    const cv::Size own = image.colour.size(), box = size_of(args.at(0), {});
    const cv::Size padded(std::max(own.width, box.width), std::max(own.height, box.height));
    ::apply(image, cv::format("pad:%dx%d:clear", padded.width, padded.height));
    ::apply(image, cv::format("crop:%s:%d:%d", args[0].c_str(), cvRound((padded - box).width / 2.0),
                              cvRound((padded - box).height / 2.0)));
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

void trim(Image &image, const Args &args)
{
    std::vector<Mat> planes;
    Image shown = {image.colour.clone(), image.alpha, {}};
    weigh_by_alpha(shown, [&] { cv::split(shown.colour, planes); });
    if (!image.alpha.empty())
        planes.push_back(image.alpha);
    const int right = image.colour.cols - 1, bottom = image.colour.rows - 1;
    const cv::Point corners[] = {{0, 0}, {right, 0}, {0, bottom}, {right, bottom}};
    Mat content;
    int fewest = 4;
    for (const cv::Point corner : corners) {
        Mat differs = Mat::zeros(image.colour.size(), CV_8U), distance;
        for (const Mat &plane : planes) {
            cv::absdiff(plane, cv::sum(plane(cv::Rect(corner, cv::Size(1, 1)))), distance);
            differs |= distance > image.level(stod(args.at(0)));
        }
        int unlike = 0;
        for (const cv::Point other : corners)
            unlike += differs.at<uint8_t>(other) != 0;
        if (unlike < fewest)
            content = differs;
        fewest = std::min(fewest, unlike);
    }
    /* OpenCV 4.6's boundingRect can miss a column of a very narrow mask, but not of a list. */
    std::vector<cv::Point> points;
    cv::findNonZero(content, points);
    const cv::Rect box = cv::boundingRect(points);
    if (!box.empty())
        move_both(image, [&](const Mat &from, Mat &to, const Scalar &) { from(box).copyTo(to); });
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

void turn(Image &image, double degrees, const std::string &fill, bool grows)
{
    const cv::Size own = image.colour.size();
    cv::Mat_<double> map =
        cv::getRotationMatrix2D(cv::Point2f(own - cv::Size(1, 1)) / 2, -degrees, 1);
    const double along = std::abs(map(0, 0)), across = std::abs(map(0, 1));
    const cv::Size grown(cvCeil(own.width * along + own.height * across),
                         cvCeil(own.height * along + own.width * across));
    const cv::Size size = grows ? grown : own;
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
    const bool grows = args.back() != "same";
    if (std::fmod(degrees, grows ? 90 : 180) != 0)
        return weigh_by_alpha(image, [&] { turn(image, degrees, args.at(1), grows); });
    for (int quarters = cvRound(degrees + 360) / 90 % 4; quarters > 0; quarters--)
        move_both(image, [](const Mat &from, Mat &to, const Scalar &) {
            cv::rotate(from, to, cv::ROTATE_90_CLOCKWISE);
        });
}

void warp_by_matrix(Image &image, const Args &args, int rows)
{
    const Mat matrix = numbers(args.at(0), rows);
    const Args sides = split(args.at(1), 'x');
    const cv::Size size =
        args.at(1) == "same" ? image.colour.size() : cv::Size(stoi(sides.at(0)), stoi(sides.at(1)));
    const int filter = args.at(2) == "nearest" ? cv::INTER_NEAREST : cv::INTER_LINEAR;
    const auto warp = [&](const Mat &from, Mat &to, const Scalar &paint) {
        if (rows == 2)
            return cv::warpAffine(from, to, matrix, size, filter, cv::BORDER_CONSTANT, paint);
        if (!image.wide())
            return cv::warpPerspective(from, to, matrix, size, filter, cv::BORDER_CONSTANT, paint);
        /* At 16 bits, OpenCV 4.13 gives a colour image other pixels than its planes. */
        std::vector<Mat> planes;
        cv::split(from, planes);
        for (int c = 0; c < from.channels(); c++)
            cv::warpPerspective(planes[c].clone(), planes[c], matrix, size, filter,
                                cv::BORDER_CONSTANT, Scalar(paint[c]));
        cv::merge(planes, to);
    };
    move_both(image, warp, args.at(3));
}

} // namespace

Family geometry_family()
{
    return {
        {"resize", resize},
        {"fit", fit},
        {"cover", cover},
        {"shorter", shorter},
        {"letterbox", letterbox},
        {"centercrop", centercrop},
        {"crop", crop},
        {"trim", trim},
        {"pad", pad},
        {"flip", flip},
        {"rotate", rotate},
        {"affine", [](Image &image, const Args &args) { warp_by_matrix(image, args, 2); }},
        {"perspective", [](Image &image, const Args &args) { warp_by_matrix(image, args, 3); }}};
}
