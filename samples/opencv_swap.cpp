/* opencv_swap [WIDTH]: replaces three OpenCV calls with one, and compares the pixels. */
#include <cstdio>
#include <cstdlib>
#include <imgpipe/opencv.hpp>
#include <opencv2/imgproc.hpp>

static void before(const cv::Mat &frame, cv::Mat &mask)
{
    static cv::Mat gray, blurred;
    cv::cvtColor(frame, gray, cv::COLOR_BGR2GRAY);
    cv::GaussianBlur(gray, blurred, cv::Size(5, 5), 0);
    cv::threshold(blurred, mask, 127, 255, cv::THRESH_BINARY);
}

static void after(const cv::Mat &frame, cv::Mat &mask)
{
    static const imgpipe::Pipeline binarise("gray,blur:5,thresh:127");
    binarise(frame, mask);
}

static cv::Mat timed(const char *name, decltype(before) function, const cv::Mat &frame)
{
    cv::Mat mask;
    double best = HUGE_VAL;
    for (int run = 0; run < 5; run++) {
        cv::TickMeter clock;
        clock.start();
        function(frame, mask);
        clock.stop();
        best = std::min(best, clock.getTimeMilli());
    }
    std::printf("  %-22s %9.3f ms\n", name, best);
    return mask;
}

int main(int argc, char **argv)
try {
    char *rest = nullptr;
    const long width = argc > 1 ? std::strtol(argv[1], &rest, 10) : 1920;
    if (argc > 2 || (rest && *rest) || width < 1 || width > 20000) {
        (void)std::fputs("usage: opencv_swap [WIDTH], from 1 to 20000\n", stderr);
        return 2;
    }
    cv::ipp::setUseIPP(false); /* Intel's library rounds in its own way */

    cv::Mat frame(static_cast<int>(width * 9 + 15) / 16, static_cast<int>(width), CV_8UC3);
    cv::randu(frame, 0, 256);
    std::printf("Gray, blur and threshold of %dx%d BGR\n", frame.cols, frame.rows);
    const cv::Mat expected = timed("OpenCV, three calls", before, frame);
    const cv::Mat actual = timed("imgpipe, one call", after, frame);
    const bool is_same = cv::norm(expected, actual, cv::NORM_INF) == 0;
    std::printf("The pixels: %s\n", is_same ? "the same" : "MISMATCH");
    return is_same ? 0 : 1;
} catch (const std::exception &error) {
    (void)std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
