/* What the in-memory benchmarks share. Any failure or wrong result throws. */
#ifndef BENCH_BENCH_HPP
#define BENCH_BENCH_HPP

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <opencv2/core.hpp>

#include "imgpipe/imgpipe.h"

using Work = std::function<void()>;
using Photos = std::vector<cv::Mat>; /* RGB */

struct Settings {
    std::vector<std::string> prefixes; /* of the names of the cases to run; none for all */
    int side = 16384;                  /* of the GPU's image */

    bool wants(const std::string &name) const;
};

void bench_cpu(const Photos &photos, const Settings &settings);
void bench_cpu_jpeg(const Photos &photos, const Settings &settings);
void bench_gpu(const Photos &photos, const Settings &settings);
void bench_codec(const Photos &photos);

void require(bool condition, const std::string &failure);
void require_equal(const cv::Mat &expected, const cv::Mat &actual, const std::string &what);

void check(imgpipe_status status);

using Context = std::shared_ptr<imgpipe_context>;

/* For one device. */
Context new_context(const char *device, bool all_cores = false);

/* A chain, through the public API. */
class Chain
{
  public:
    Chain(const std::string &text, Context runner);
    imgpipe_shape output_shape(imgpipe_shape input) const;
    void run(const imgpipe_view *inputs, const imgpipe_view *outputs, size_t count,
             void *stream = nullptr) const;

  private:
    Context context;
    std::shared_ptr<imgpipe_pipeline> pipeline;
};

/* The images that a case runs on. */
enum Input : uint8_t { GRAY = 1, RGB = 2, RGBA = 4, GRAY16 = 8, BOTH = GRAY | RGB };
constexpr Input INPUTS[] = {GRAY, RGB, RGBA, GRAY16};

cv::Mat input_from(const cv::Mat &rgb, Input input);
std::string case_name(const std::string &chain, Input input);

/* What the folder job "clean" runs, and convolutions that are the same when mirrored. */
constexpr const char *CLEAN = "gray,blur:5,otsu,open:3";
constexpr const char *CONV_3 = "conv:0/-1/0/-1/5/-1/0/-1/0";
constexpr const char *CONV_5 = "conv:0/1/2/1/0/1/3/5/3/1/2/5/9/5/2/1/3/5/3/1/0/1/2/1/0:57";
constexpr const char *SEPIA = "matrix:0.393/0.769/0.189/0.349/0.686/0.168/0.272/0.534/0.131";

/* An op's argument, counted from 1, as a square matrix. */
cv::Mat_<float> matrix_argument(const std::string &op, int position);

constexpr const char *AFFINE = "affine:1.05/-0.2/90/0.15/1.1/-200";
constexpr const char *PERSPECTIVE = "perspective:1.1/0.1/-60/0.03/1.2/-50/1e-5/2e-5/1";

/* The matrix of either of those, with a third row. */
cv::Matx33d warp_argument(const std::string &op);

imgpipe_view view_of(const cv::Mat &mat);
cv::Mat mat_for(imgpipe_shape shape, void *memory = nullptr);

double wall_clock(const Work &work); /* in milliseconds */

/*
 * The median milliseconds of each contender. They take turns, so that drift hits all alike. One
 * that has used up `seconds` sits out the remaining rounds.
 */
std::vector<double> race(const std::vector<Work> &contenders, int rounds,
                         const std::function<double(const Work &)> &clock, double seconds = 60);

/* imgpipe's speeds over a peer's, by the name of the case. */
using Speeds = std::map<std::string, double>;

/* Prints their geometric mean and the lowest of them, each with its target. */
void print_summary(const Speeds &speeds, double mean_target, double lowest_target);

/* "1.50 met" or "1.50 MISSED"; nothing if the target is 0. */
std::string verdict(double figure, double target);

/* At once, so that a run that is cut off leaves its figures. */
void print_line(const std::string &line);

void print_heading(const std::string &title);

/* `target` is the least that peer_ms / ms should be, or 0 if there is none. */
void print_row(const std::string &name, double ms, const std::string &peer, double peer_ms,
               double target = 0);

#endif
