/* Ops that map levels: by a rule, or by a histogram. */
#include "tests/oracle/image.hpp"

namespace
{

using std::stod;

void bc(Image &image, double gain, double offset)
{
    image.colour = converted(image.colour, -1, gain, image.level(offset));
}

void threshold(Image &image, double level, const std::string &type_name, int method = 0)
{
    static const std::map<std::string, int> types = {{"binary", cv::THRESH_BINARY},
                                                     {"inv", cv::THRESH_BINARY_INV},
                                                     {"trunc", cv::THRESH_TRUNC},
                                                     {"tozero", cv::THRESH_TOZERO},
                                                     {"tozero-inv", cv::THRESH_TOZERO_INV}};
    const int type = types.at(type_name);
    const bool mask = type == cv::THRESH_BINARY || type == cv::THRESH_BINARY_INV;
    if (mask)
        flatten(image);
    if (method)
        gray(image);
    if (method == cv::THRESH_TRIANGLE)
        narrow(image);
    cv::threshold(image.colour, image.colour, image.level(level), 255, type | method);
    if (mask)
        image.colour = converted(image.colour, CV_8U);
}

void gamma_correct(Image &image, const Args &args)
{
    cv::Mat_<double> samples = converted(image.colour, CV_64F).reshape(1);
    const double exponent = 1 / std::stod(args.at(0));
    for (double &sample : samples) /* cv::pow only approximates */
        sample = image.white() * std::pow(sample / image.white(), exponent);
    image.colour = converted(samples, image.colour.depth()).reshape(image.colour.channels());
}

template <class Change>
void change_luma(Image &image, Change change)
{
    if (image.gray())
        return change(image.colour);
    cv::Mat ycrcb, luma;
    cv::cvtColor(image.colour, ycrcb, cv::COLOR_RGB2YCrCb);
    cv::extractChannel(ycrcb, luma, 0);
    change(luma);
    cv::insertChannel(luma, ycrcb, 0);
    cv::cvtColor(ycrcb, image.colour, cv::COLOR_YCrCb2RGB);
}

void equalize(Image &image, const Args &)
{
    narrow(image);
    change_luma(image, [](cv::Mat &luma) { cv::equalizeHist(luma, luma); });
}

void clahe(Image &image, const Args &args)
{
    const int tiles = std::stoi(args.at(1));
    change_luma(image, [&](cv::Mat &luma) {
        cv::createCLAHE(stod(args[0]), {tiles, tiles})->apply(luma.clone(), luma);
    });
}

} // namespace

Family level_family()
{
    return {
        {"clahe", clahe},
        {"gamma", gamma_correct},
        {"equalize", equalize},
        {"bc", [](Image &i, const Args &a) { bc(i, stod(a.at(0)), stod(a.at(1))); }},
        {"brightness", [](Image &i, const Args &a) { bc(i, 1, stod(a.at(0))); }},
        {"contrast",
         [](Image &i, const Args &a) { bc(i, stod(a.at(0)), 128 * (1 - stod(a.at(0)))); }},
        {"invert", [](Image &i, const Args &) { cv::bitwise_not(i.colour, i.colour); }},
        {"thresh", [](Image &i, const Args &a) { threshold(i, stod(a.at(0)), a.at(1)); }},
        {"otsu", [](Image &i, const Args &a) { threshold(i, 0, a.at(0), cv::THRESH_OTSU); }},
        {"triangle",
         [](Image &i, const Args &a) { threshold(i, 0, a.at(0), cv::THRESH_TRIANGLE); }},
        {"normalize",
         [](Image &i, const Args &) {
             cv::normalize(i.colour, i.colour, 0, i.white(), cv::NORM_MINMAX);
         }},
    };
}
