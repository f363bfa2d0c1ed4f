/* imgpipe/opencv.hpp beside OpenCV's own calls: opencv_hpp host|gpu PLUGIN */
#include "imgpipe/opencv.hpp"

#include <array>
#include <cstdio>
#include <functional>
#include <future>
#include <opencv2/imgproc.hpp>
#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>
#endif
#if __has_include(<opencv2/core/core_c.h>)
#include "imgpipe/opencv_c.h" /* it must compile as C++ too */
#endif

using cv::Mat;
using imgpipe::Pipeline;

static Mat noise(int type, int rows = 37, int cols = 53)
{
    Mat image(rows, cols, type);
    cv::randu(image, 0, CV_MAT_DEPTH(type) == CV_8U ? 256 : 65536);
    return image;
}

static bool same(const Mat &a, const Mat &b)
{
    return a.size() == b.size() && a.type() == b.type() && cv::norm(a, b, cv::NORM_INF) == 0;
}

static Mat gray(const Mat &image)
{
    Mat result;
    cv::cvtColor(image, result, cv::COLOR_BGR2GRAY);
    return result;
}

static Mat flipped(const Mat &image)
{
    Mat result;
    cv::flip(image, result, 0);
    return result;
}

static bool throws(int code, const char *words, const std::function<void()> &call)
{
    try {
        call();
    } catch (const cv::Exception &error) {
        return error.code == code && error.err.find(words) != std::string::npos;
    }
    return false;
}

static void takes_every_type()
{
    for (const int depth : {CV_8U, CV_16U})
        for (int channels = 1; channels <= 4; channels++) {
            const Mat image = noise(CV_MAKETYPE(depth, channels));
            Mat result;
            imgpipe::apply("flip:v", image, result);
            CV_Assert(same(result, flipped(image)));
        }
}

static void makes_bgr_of_gray()
{
    const Mat image = noise(CV_8UC1);
    Mat expected, result;
    cv::cvtColor(image, expected, cv::COLOR_GRAY2BGR);
    cv::copyMakeBorder(expected, expected, 1, 1, 1, 1, cv::BORDER_CONSTANT, cv::Scalar(0, 9, 255));
    imgpipe::apply("rgb,pad:55x39:255/9/0", image, result);
    CV_Assert(same(result, expected));
}

static void writes_only_a_region()
{
    const Mat image = noise(CV_8UC3);
    Mat canvas = noise(CV_8UC1), expected = canvas.clone();
    const cv::Rect from(3, 5, 20, 11), to(7, 2, 20, 11);
    gray(image(from)).copyTo(expected(to));
    imgpipe::apply("gray", image(from), canvas(to));
    CV_Assert(same(canvas, expected));
}

/* The library refuses a bad view, so its complaint shows that it got the caller's own memory. */
static void makes_no_copy()
{
    Mat bytes(1, 16, CV_8U), result;
    const Mat odd(2, 2, CV_16U, bytes.data + 1);
    CV_Assert(
        throws(cv::Error::StsBadArg, "even address", [&] { imgpipe::apply("", odd, result); }));
    const Mat even = noise(CV_16UC1, 2, 2);
    CV_Assert(throws(cv::Error::StsBadArg, "even address", [&] { imgpipe::apply("", even, odd); }));
}

static void dst_may_be_or_overlap_src()
{
    const Mat image = noise(CV_8UC3);
    Mat both = image.clone();
    const uchar *data = both.data;
    imgpipe::apply("flip:v", both, both);
    CV_Assert(same(both, flipped(image)) && both.data == data);
    imgpipe::apply("flip:v,gray", both, both);
    CV_Assert(same(both, gray(image)));

    const cv::Rect a(0, 0, 40, 30), b(1, 2, 40, 30);
    for (const bool forward : {true, false}) {
        both = image.clone();
        imgpipe::apply("flip:v", both(forward ? a : b), both(forward ? b : a));
        CV_Assert(same(both(forward ? b : a), flipped(image(forward ? a : b))));
    }
}

static void takes_batches()
{
    const Pipeline to_gray("gray"), flip("flip:v");
    const std::vector<Mat> images = {noise(CV_8UC3), noise(CV_16UC3, 5, 9)};
    std::vector<Mat> results(5), both = images;
    to_gray(images, results);
    to_gray(both, both);
    CV_Assert(results.size() == 2 && both.size() == 2);
    for (size_t i = 0; i < 2; i++)
        CV_Assert(same(results[i], gray(images[i])) && same(both[i], results[i]));
    to_gray(std::vector<Mat>(), results);
    CV_Assert(results.empty());

    const Mat a = noise(CV_8UC1), b = noise(CV_8UC1);
    const std::array<Mat, 2> pair = {{a.clone(), b.clone()}};
    std::array<Mat, 2> crossed = {{pair[1], pair[0]}};
    flip(pair, crossed);
    CV_Assert(same(pair[1], flipped(a)) && same(pair[0], flipped(b)));

    std::vector<cv::Mat1b> typed;
    to_gray(std::vector<Mat>{images[0]}, typed);
    CV_Assert(same(typed.at(0), gray(images[0])));
}

static void takes_other_arrays()
{
    const Mat image = noise(CV_8UC3);
    cv::UMat both;
    image.copyTo(both);
    imgpipe::apply("gray", both, both);
    CV_Assert(same(both.getMat(cv::ACCESS_READ), gray(image)));
    cv::Mat1b typed;
    imgpipe::apply("gray", ~image, typed);
    CV_Assert(same(typed, gray(~image)));
}

static void threads_share_a_pipeline()
{
    const Pipeline flip("flip:v");
    std::vector<std::future<void>> threads(4);
    for (std::future<void> &thread : threads) {
        const Mat image = noise(CV_8UC3), expected = flipped(image);
        thread = std::async(std::launch::async, [&flip, image, expected] {
            for (int i = 0; i < 50; i++) {
                Mat result;
                flip(image, result);
                CV_Assert(std::equal(expected.datastart, expected.dataend, result.datastart));
            }
        });
    }
    for (std::future<void> &thread : threads)
        thread.get();
}

static void takes_a_plugin(const char *plugin)
{
    Mat result;
    imgpipe::apply("posterize:2", Mat(cv::Mat1b({1, 2}, {9, 200})), result, {{"plugin", plugin}});
    CV_Assert(result.at<uchar>(0, 0) == 0 && result.at<uchar>(0, 1) == 255);
}

static void dst_must_not_overlap_itself()
{
    const int bad = cv::Error::StsBadArg;
    const Pipeline flip("flip:v");
    const std::vector<Mat> images = {noise(CV_8UC1, 4, 6), noise(CV_8UC1, 4, 6)};
    const Mat canvas = noise(CV_8UC1, 4, 12), before = canvas.clone();
    for (const size_t step : {0, 5}) {
        Mat folded = canvas.colRange(0, 6);
        folded.step[0] = step;
        CV_Assert(throws(bad, "less than a row", [&] { flip(images[0], folded); }));
    }
    std::vector<Mat> tiles = {canvas.colRange(0, 6), canvas.colRange(5, 11)};
    CV_Assert(throws(bad, "overlap", [&] { flip(images, tiles); }) && same(canvas, before));
    tiles[1] = canvas.colRange(6, 12);
    flip(images, tiles);
    CV_Assert(same(canvas.colRange(6, 12), flipped(images[1])));
}

static Mat framed(const Mat &picture)
{
    Mat page;
    cv::copyMakeBorder(picture, page, 3, 5, 7, 2, cv::BORDER_CONSTANT, cv::Scalar::all(255));
    return page;
}

static void a_size_may_be_measured()
{
    const Mat a = noise(CV_8UC3) / 2, b = noise(CV_8UC1, 5, 9) / 2;
    std::vector<Mat> both = {framed(a), framed(b)};
    CV_Assert(throws(cv::Error::StsBadArg, "crop",
                     [&] { imgpipe::apply("trim,crop:10x10", both, both); }));
    CV_Assert(same(both[0], framed(a)));
    imgpipe::apply("trim", both, both);
    CV_Assert(same(both[0], a) && same(both[1], b));

    const Mat page = framed(a), corner = page(cv::Rect({}, a.size()));
    imgpipe::apply("trim", page, corner);
    CV_Assert(same(corner, a));
}

static void each_call_draws_anew()
{
    const Pipeline flip("flip:h:p=0.5");
    int flips = 0;
    for (int i = 0; i < 64; i++) {
        cv::Mat1b pair({1, 2}, {0, 1});
        flip(pair, pair);
        flips += pair(0, 0);
    }
    CV_Assert(flips > 16 && flips < 48);
}

static void errors_are_exceptions()
{
    const int bad = cv::Error::StsBadArg, sides[] = {2, 2, 2};
    const Mat image = noise(CV_8UC3);
    Mat result = image;
    std::vector<Mat> results;
    const auto run = [&](const char *chain, const Mat &src) { imgpipe::apply(chain, src, result); };
    CV_Assert(throws(bad, "gray", [&] { run("grau", image); }));
    CV_Assert(throws(bad, "crop", [&] { run("crop:99x99", image); }));
    CV_Assert(throws(bad, "empty", [&] { run("", Mat()); }));
    CV_Assert(throws(bad, "dimensions", [&] { run("", Mat(3, sides, CV_8U)); }));
    CV_Assert(throws(cv::Error::StsUnsupportedFormat, "32F", [&] { run("", Mat(2, 2, CV_32F)); }));
    CV_Assert(throws(bad, "jobs", [&] { imgpipe::apply("", image, result, {{"jobs", "0"}}); }));
    CV_Assert(throws(bad, "vectors", [&] { imgpipe::apply("", image, results); }));
    CV_Assert(result.data == image.data);
    CV_Assert(throws(cv::Error::GpuApiCallError, "", [&] {
        imgpipe::apply("gray", image, result, {{"device", "cuda:999"}});
    }));
}

#ifdef HAVE_CUDA
using cv::cuda::GpuMat;

/* A GpuMat over memory of our own, which needs no CUDA in OpenCV. */
class OnGpu
{
  public:
    explicit OnGpu(const Mat &image)
    {
        const size_t size = image.total() * image.elemSize();
        void *memory;
        CV_Assert(!cudaMalloc(&memory, size));
        mat = GpuMat(image.size(), image.type(), memory);
        CV_Assert(!cudaMemcpyAsync(memory, image.data, size, cudaMemcpyHostToDevice, nullptr));
        CV_Assert(!cudaStreamSynchronize(nullptr));
    }
    OnGpu(const OnGpu &) = delete;
    ~OnGpu()
    {
        (void)cudaFree(mat.data);
    }

    Mat download(cudaStream_t stream = nullptr) const
    {
        Mat image(mat.size(), mat.type());
        CV_Assert(!cudaMemcpyAsync(image.data, mat.data, image.total() * image.elemSize(),
                                   cudaMemcpyDeviceToHost, stream));
        CV_Assert(!cudaStreamSynchronize(stream));
        return image;
    }

    GpuMat mat;
};

static void takes_gpu_regions_on_a_stream()
{
    cudaStream_t stream;
    CV_Assert(!cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    const Mat image = noise(CV_8UC3), canvas = noise(CV_8UC1);
    const cv::Rect from(3, 5, 20, 11), to(7, 2, 20, 11);
    const OnGpu src(image), dst(canvas);
    GpuMat region = dst.mat(to);
    Pipeline("gray")(src.mat(from), region, stream);
    gray(image(from)).copyTo(canvas(to));
    CV_Assert(same(dst.download(stream), canvas));
    CV_Assert(!cudaStreamDestroy(stream));
}

static void takes_gpu_batches_in_place()
{
    const Mat a = noise(CV_8UC4), b = noise(CV_16UC1, 5, 9);
    const OnGpu first(a), second(b);
    std::vector<GpuMat> both = {first.mat, second.mat};
    imgpipe::apply("flip:v", both, both);
    CV_Assert(same(first.download(), flipped(a)) && same(second.download(), flipped(b)));
}

static void crosses_between_host_and_gpu()
{
    const Pipeline to_gray("gray");
    const Mat image = noise(CV_8UC3);
    OnGpu src(image), dst(noise(CV_8UC1));
    Mat result;
    to_gray(src.mat, result);
    to_gray(image, dst.mat);
    CV_Assert(same(result, gray(image)) && same(dst.download(), result));

    const Mat picture = noise(CV_8UC1) / 2;
    imgpipe::apply("trim", framed(picture), dst.mat);
    CV_Assert(same(dst.download(), picture));
}
#endif

int main(int argc, char **argv)
try {
    CV_Assert(argc == 3);
    cv::ipp::setUseIPP(false);
    cv::setNumThreads(0);
#ifdef HAVE_CUDA
    if (argv[1] == std::string("gpu")) {
        takes_gpu_regions_on_a_stream();
        takes_gpu_batches_in_place();
        crosses_between_host_and_gpu();
        return 0;
    }
#endif
    CV_Assert(argv[1] == std::string("host"));
    takes_every_type();
    makes_bgr_of_gray();
    writes_only_a_region();
    makes_no_copy();
    dst_may_be_or_overlap_src();
    dst_must_not_overlap_itself();
    takes_batches();
    a_size_may_be_measured();
    each_call_draws_anew();
    takes_other_arrays();
    threads_share_a_pipeline();
    takes_a_plugin(argv[2]);
    errors_are_exceptions();
    return 0;
} catch (const std::exception &error) {
    (void)std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
