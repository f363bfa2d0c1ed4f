/* What the oracle's families of ops share. */
#ifndef TESTS_ORACLE_IMAGE_HPP
#define TESTS_ORACLE_IMAGE_HPP

#include <map>
#include <string>
#include <vector>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

using Args = std::vector<std::string>;

Args split(const std::string &text, char separator);
cv::Mat_<double> numbers(const std::string &list, int rows);
cv::Mat converted(const cv::Mat &mat, int depth, double gain = 1, double offset = 0);

/* Gray or RGB, and apart from it the alpha, if any. */
struct Image {
    cv::Mat colour, alpha;
    cv::Mat slack; /* as in Answer */

    bool wide() const
    {
        return colour.depth() == CV_16U;
    }

    bool gray() const
    {
        return colour.channels() == 1;
    }

    double white() const
    {
        return wide() ? 65535 : 255;
    }

    double level(double of_255) const
    {
        return wide() ? of_255 * 257 : of_255;
    }

    /* One level, r/g/b, black or white. */
    cv::Scalar levels(const std::string &text) const
    {
        const Args items = split(text == "black" ? "0" : text == "white" ? "255" : text, '/');
        cv::Scalar result;
        for (int c = 0; c < 3; c++)
            result[c] = level(std::stod(items[c % items.size()]));
        return result;
    }

    /* The same as a pixel of this image. */
    cv::Scalar paint(const std::string &text) const
    {
        cv::Mat pixel(1, 1, CV_MAKETYPE(colour.depth(), 3), levels(text));
        if (gray())
            cv::cvtColor(pixel, pixel, cv::COLOR_RGB2GRAY);
        return cv::sum(pixel);
    }

    /* For a result on which OpenCV has no one answer. */
    void allow(double error)
    {
        slack = cv::Mat(colour.size(), CV_16U, cv::Scalar(error));
    }
};

void flatten(Image &image, const std::string &background = "white");
void narrow(Image &image);
void gray(Image &image, const Args &weights = {});
void adjust(Image &image, const Args &args);

/* `filter` is one of the pil- filters, or nearest-exact. */
cv::Mat pillow_resize(const cv::Mat &from, cv::Size size, const std::string &filter);

/* One op, with all its arguments. */
void apply(Image &image, const std::string &op);

using Family = std::map<std::string, void (*)(Image &, const Args &)>;

Family colour_family();
Family level_family();
Family filter_family();
Family scan_family();
Family geometry_family();
Family arithmetic_family();

#endif
