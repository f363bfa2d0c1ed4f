/* Ops for scans. OpenCV does the pixels' work, and the ops' own rules judge what it has counted. */
#include "kernels/levels.h"
#include "kernels/sieve.h"
#include "tests/oracle/image.hpp"

namespace
{

/* What is dark in an image that is no mask is the op's own formula. */
cv::Mat darkness(const Image &image)
{
    const auto high_bytes = [&](const cv::Mat &mat) {
        return converted(mat, CV_8U, image.wide() ? 1.0 / 256 : 1, image.wide() ? -127.5 / 256 : 0);
    };
    cv::Mat gray = high_bytes(image.colour);
    if (!image.gray())
        cv::transform(converted(gray, CV_32F), gray, cv::Matx14f(0.25F, 0.5F, 0.25F, -0.375F));
    cv::Mat ink = 255 - converted(gray, CV_8U);
    if (!image.alpha.empty())
        cv::multiply(ink, high_bytes(image.alpha), ink, 1.0 / 255);
    return ink;
}

void despeckle(Image &image, const Args &args)
{
    const bool is_light = args.at(1) == "light";
    const cv::Mat ink = is_light ? darkness(image) < 128 : darkness(image) >= 128;
    cv::Mat_<int> labels, stats;
    cv::Mat centroids, specks(ink.size(), CV_8U);
    cv::connectedComponentsWithStats(ink, labels, stats, centroids);
    const int area = std::stoi(args.at(0));
    std::transform(labels.begin(), labels.end(), specks.data,
                   [&](int label) { return label && stats(label, cv::CC_STAT_AREA) <= area; });
    image.colour.setTo(cv::Scalar::all(is_light ? 0 : image.white()), specks);
}

void unborder(Image &image, const Args &)
{
    const imgpipe_shape page = {image.colour.cols, image.colour.rows, IMGPIPE_GRAY8};
    const cv::Point rim(rim_of(page.width), rim_of(page.height));
    const cv::Rect inner(rim, cv::Point(page.width, page.height) - rim);
    cv::Mat_<int> labels, stats;
    cv::Mat centroids;
    cv::connectedComponentsWithStats(darkness(image) > 255 - 80, labels, stats, centroids);
    for (int label = 1; label < stats.rows; label++) {
        const cv::Mat own = labels == label;
        const cv::Rect box = cv::boundingRect(own);
        const ComponentStats component = {
            static_cast<uint32_t>(stats(label, cv::CC_STAT_AREA)),
            static_cast<uint32_t>(cv::countNonZero(own(inner))),
            {box.br().x, box.br().y, page.width - box.x, page.height - box.y}};
        if (is_border(&component, page))
            image.colour.setTo(cv::Scalar::all(image.white()), own);
    }
}

std::vector<BinCount> counts_of(const cv::Mat_<uint8_t> &levels)
{
    std::vector<BinCount> counts(256);
    for (const uint8_t level : levels)
        counts[level]++;
    return counts;
}

void binarize(Image &image, const Args &)
{
    flatten(image);
    gray(image);
    narrow(image);
    cv::Mat &page = image.colour, paper;
    cv::GaussianBlur(page, page, {3, 3}, 0.5);
    cv::morphologyEx(page, paper, cv::MORPH_CLOSE, cv::Mat::ones(21, 21, CV_8U));
    paper.setTo(0, paper <= solid_level(counts_of(paper).data()));
    cv::divide(page, paper, page, 255);
    page = page > ink_level(counts_of(page).data());
}

} // namespace

Family scan_family()
{
    return {{"binarize", binarize}, {"unborder", unborder}, {"despeckle", despeckle}};
}
