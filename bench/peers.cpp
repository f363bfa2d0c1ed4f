/* Each op as a practised OpenCV user would write it, with nothing allocated after the first call.
 */
#include "bench/peers.hpp"

#include <opencv2/imgproc.hpp>
#if CV_VERSION_MAJOR > 4
#include <opencv2/geometry/2d.hpp>
#endif

namespace
{

using cv::Mat;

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

Calls on_luma(const Calls &calls)
{
    return [=, planes = std::vector<Mat>()](const Mat &in, Mat &out) mutable {
        if (in.channels() == 1)
            return calls(in, out);
        cv::cvtColor(in, out, cv::COLOR_RGB2YCrCb);
        cv::split(out, planes);
        calls(planes[0], planes[0]);
        cv::merge(planes, out);
        cv::cvtColor(out, out, cv::COLOR_YCrCb2RGB);
    };
}

/* For calls that can't work in place, or only by making a copy. */
Calls then(const Calls &first, const Calls &second)
{
    return [=, between = Mat()](const Mat &in, Mat &out) mutable {
        first(in, between);
        second(between, out);
    };
}

Peer clahe()
{
    return {"clahe", on_luma([tiles = cv::createCLAHE(2, {8, 8})](const Mat &in, Mat &out) {
                tiles->apply(in, out);
            })};
}

Peer adaptive(int size, bool gauss)
{
    const int method = gauss ? cv::ADAPTIVE_THRESH_GAUSSIAN_C : cv::ADAPTIVE_THRESH_MEAN_C;
    return {cv::format("adaptive:%d:10:%s", size, gauss ? "gauss" : "mean"),
            [=](const Mat &in, Mat &out) {
                cv::adaptiveThreshold(in, out, 255, method, cv::THRESH_BINARY, size, 10);
            },
            GRAY, gauss ? 0.01 : 0};
}

Peer sauvola(int size)
{
    const auto calls = [=, mean = Mat(), bar = Mat(), spare = Mat()](const Mat &in,
                                                                     Mat &out) mutable {
        constexpr double K = 0.2;
        cv::boxFilter(in, mean, CV_32F, {size, size});
        cv::sqrBoxFilter(in, bar, CV_32F, {size, size});
        cv::multiply(mean, mean, spare);
        cv::absdiff(bar, spare, bar);
        cv::sqrt(bar, bar);
        bar.convertTo(bar, -1, K / 128, 1 - K);
        cv::multiply(bar, mean, bar);
        in.convertTo(spare, CV_32F);
        cv::compare(spare, bar, out, cv::CMP_GT);
    };
    return {cv::format("sauvola:%d", size), calls, GRAY, 0.01};
}

Peer blur(int size)
{
    return {cv::format("blur:%d", size), [=](const Mat &in, Mat &out) {
                cv::GaussianBlur(in, out, {size, size}, 0);
            }};
}

Peer box(int size)
{
    return {cv::format("box:%d", size), [=](const Mat &in, Mat &out) {
                cv::blur(in, out, {size, size});
            }};
}

Peer median(int size)
{
    return {cv::format("median:%d", size),
            [=](const Mat &in, Mat &out) { cv::medianBlur(in, out, size); }};
}

void sharpen(const Mat &in, Mat &out)
{
    cv::GaussianBlur(in, out, {}, 1);
    cv::addWeighted(in, 2, out, -1, 0, out);
}

Peer conv(const std::string &op)
{
    const cv::Mat_<float> divisor = matrix_argument(op, 2);
    const Mat kernel = matrix_argument(op, 1) / (divisor.empty() ? 1 : divisor(0));
    return {op, [=](const Mat &in, Mat &out) { cv::filter2D(in, out, -1, kernel); }};
}

Peer sobel()
{
    return {"sobel", [gx = Mat(), gy = Mat(), part = Mat()](const Mat &in, Mat &out) mutable {
                if (in.channels() == 1) {
                    cv::spatialGradient(in, gx, gy);
                } else {
                    cv::Sobel(in, gx, CV_16S, 1, 0);
                    cv::Sobel(in, gy, CV_16S, 0, 1);
                }
                cv::convertScaleAbs(gx, out);
                cv::convertScaleAbs(gy, part);
                cv::add(out, part, out);
            }};
}

void canny(const Mat &in, Mat &out)
{
    cv::Canny(in, out, 50, 150);
}

Peer morphology(const std::string &name, int size, const std::string &shape = "rect")
{
    static const std::map<std::string, int> codes = {
        {"erode", cv::MORPH_ERODE},       {"dilate", cv::MORPH_DILATE},
        {"open", cv::MORPH_OPEN},         {"close", cv::MORPH_CLOSE},
        {"gradient", cv::MORPH_GRADIENT}, {"tophat", cv::MORPH_TOPHAT},
        {"blackhat", cv::MORPH_BLACKHAT}, {"rect", cv::MORPH_RECT},
        {"cross", cv::MORPH_CROSS},       {"ellipse", cv::MORPH_ELLIPSE}};
    const Mat element = cv::getStructuringElement(codes.at(shape), {size, size});
    return {name + ":" + std::to_string(size) + (shape == "rect" ? "" : ":" + shape),
            [=, code = codes.at(name)](const Mat &in, Mat &out) {
                cv::morphologyEx(in, out, code, element);
            }};
}

Calls resize(cv::Size size, int filter)
{
    return [=](const Mat &in, Mat &out) { cv::resize(in, out, size, 0, 0, filter); };
}

void crop(const Mat &in, Mat &out)
{
    in(cv::Rect(101, 50, 1600, 900)).copyTo(out);
}

void pad(const Mat &in, Mat &out)
{
    cv::copyMakeBorder(in, out, 60, 60, 40, 40, cv::BORDER_CONSTANT);
}

Calls flip(int code)
{
    return [=](const Mat &in, Mat &out) { cv::flip(in, out, code); };
}

Calls rotate(int code)
{
    return [=](const Mat &in, Mat &out) { cv::rotate(in, out, code); };
}

void rotate_10(const Mat &in, Mat &out)
{
    cv::Mat_<double> map =
        cv::getRotationMatrix2D(cv::Point2f(in.size() - cv::Size(1, 1)) / 2, -10, 1);
    const double along = std::abs(map(0, 0)), across = std::abs(map(0, 1));
    const cv::Size size(cvCeil(in.cols * along + in.rows * across),
                        cvCeil(in.rows * along + in.cols * across));
    map(0, 2) += (size.width - in.cols) / 2.0;
    map(1, 2) += (size.height - in.rows) / 2.0;
    cv::warpAffine(in, out, map, size);
}

Peer sepia()
{
    return {SEPIA,
            [matrix = matrix_argument(SEPIA, 1)](const Mat &in, Mat &out) {
                cv::transform(in, out, matrix);
            },
            RGB};
}

/* Onto white, which is the premultiplied colour plus what the alpha lacks. */
Peer flatten()
{
    const auto calls = [rgba = Mat(), alpha = Mat(), paper = Mat()](const Mat &in,
                                                                    Mat &out) mutable {
        cv::cvtColor(in, rgba, cv::COLOR_RGBA2mRGBA);
        cv::cvtColor(rgba, out, cv::COLOR_RGBA2RGB);
        cv::extractChannel(in, alpha, 3);
        cv::bitwise_not(alpha, alpha);
        cv::cvtColor(alpha, paper, cv::COLOR_GRAY2RGB);
        cv::add(out, paper, out);
    };
    return {"flatten", calls, RGBA, 0.01};
}

} // namespace

std::vector<Peer> level_peers()
{
    return {
        {"gray", gray, RGB},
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
        {"equalize", on_luma([](const Mat &in, Mat &out) { cv::equalizeHist(in, out); })},
        {"normalize",
         [](const Mat &in, Mat &out) { cv::normalize(in, out, 0, 255, cv::NORM_MINMAX); }},
    };
}

std::vector<Peer> spatial_peers()
{
    return {
        clahe(),
        adaptive(25, false),
        adaptive(101, false),
        adaptive(25, true),
        sauvola(25),
        sauvola(101),
        blur(3),
        blur(5),
        blur(9),
        blur(31),
        box(3),
        box(25),
        box(101),
        median(3),
        median(5),
        median(15),
        {"sharpen", sharpen},
        conv(CONV_3),
        conv(CONV_5),
        sobel(),
        {"canny:50:150", canny, GRAY},
        morphology("erode", 3),
        morphology("erode", 25),
        morphology("erode", 101),
        morphology("dilate", 3),
        morphology("dilate", 3, "cross"),
        morphology("dilate", 15, "ellipse"),
        morphology("open", 3),
        morphology("close", 5, "ellipse"),
        morphology("gradient", 3),
        morphology("tophat", 15),
        morphology("blackhat", 15),
        {"resize:50%", resize({960, 540}, cv::INTER_AREA)},
        {"resize:480x270", resize({480, 270}, cv::INTER_AREA)},
        {"resize:1280x720:linear", resize({1280, 720}, cv::INTER_LINEAR)},
        {"resize:1280x720:nearest", resize({1280, 720}, cv::INTER_NEAREST)},
        {"resize:2560x1440", resize({2560, 1440}, cv::INTER_LINEAR)},
        {"resize:1280x720:cubic", resize({1280, 720}, cv::INTER_CUBIC)},
        {"resize:1280x720:lanczos4", resize({1280, 720}, cv::INTER_LANCZOS4)},
        {"resize:640x360:nearest-exact", resize({640, 360}, cv::INTER_NEAREST_EXACT)},
        {"fit:512x512", resize({512, 288}, cv::INTER_AREA)},
        {"crop:1600x900:101:50", crop},
        {"pad:2000x1200", pad},
        {"flip:h", flip(1)},
        {"flip:v", flip(0)},
        {"rotate:90", rotate(cv::ROTATE_90_CLOCKWISE)},
        {"rotate:180", rotate(cv::ROTATE_180)},
        {"rotate:10", rotate_10, BOTH, 0.5},
        sepia(),
        {"rgb", [](const Mat &in, Mat &out) { cv::cvtColor(in, out, cv::COLOR_GRAY2RGB); }, GRAY},
        {"channel:g", [](const Mat &in, Mat &out) { cv::extractChannel(in, out, 1); }, RGB},
        flatten(),
        {"depth:16", [](const Mat &in, Mat &out) { in.convertTo(out, CV_16U, 257); }},
        {"depth:8", [](const Mat &in, Mat &out) { in.convertTo(out, CV_8U, 1.0 / 257); }, GRAY16},
    };
}

std::vector<Peer> chain_peers()
{
    const auto mask = [blurred = then(gray, blur(5).run)](const Mat &in, Mat &out) {
        blurred(in, out);
        threshold(cv::THRESH_OTSU)(out, out);
    };
    return {
        {"gray,thresh", on_gray(threshold(cv::THRESH_BINARY)), RGB},
        {CLEAN, then(mask, morphology("open", 3).run), RGB},
    };
}
