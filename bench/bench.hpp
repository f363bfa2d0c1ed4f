/* What the in-memory benchmarks share. Any failure or wrong result throws. */
#ifndef BENCH_BENCH_HPP
#define BENCH_BENCH_HPP

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <opencv2/core.hpp>

#include "imgpipe/imgpipe.h"

using Work = std::function<void()>;
using Photos = std::vector<cv::Mat>; /* RGB */

void bench_cpu(const Photos &photos);
void bench_gpu(const Photos &photos);
void bench_codec(const Photos &photos);

void require(bool condition, const std::string &failure);
void require_equal(const cv::Mat &expected, const cv::Mat &actual, const std::string &what);

void check(imgpipe_status status);

/* For one device and one thread. */
std::shared_ptr<imgpipe_context> new_context(const char *device);

/* A chain on one device and one thread, through the public API. */
class Chain
{
  public:
    Chain(const std::string &text, const char *device);
    imgpipe_shape output_shape(imgpipe_shape input) const;
    void run(const imgpipe_view *inputs, const imgpipe_view *outputs, size_t count,
             void *stream = nullptr) const;

  private:
    std::shared_ptr<imgpipe_context> context;
    std::shared_ptr<imgpipe_pipeline> pipeline;
};

/* The OpenCV calls that do what a chain does. Their buffers are reused from call to call. */
struct Peer {
    std::string chain;
    std::function<void(const cv::Mat &in, cv::Mat &out)> run;
    double target = 1 / 1.05; /* imgpipe's speed over OpenCV's */
    bool colour_only = false;
};

const std::vector<Peer> &opencv_peers();

/* The pixels that imgpipe must give: OpenCV's, with IPP off. */
cv::Mat opencv_result(const std::string &chain, const cv::Mat &in);

cv::Mat to_gray(const cv::Mat &rgb);

/* 8-bit only */
imgpipe_view view_of(const cv::Mat &mat);
cv::Mat mat_for(imgpipe_shape shape);

/* The median milliseconds of each contender. They take turns, so that drift hits all alike. */
std::vector<double> race(const std::vector<Work> &contenders, int rounds,
                         const std::function<double(const Work &)> &clock);

void print_heading(const std::string &title);

/* `target` is the least that peer_ms / ms should be, or 0 if there is none. */
void print_row(const std::string &name, double ms, const std::string &peer, double peer_ms,
               double target = 0);

#endif
