/* Every op beside OpenCV, on one thread, in memory. */
#include <opencv2/imgproc.hpp>

#include "bench/bench.hpp"

namespace
{

constexpr size_t FRAMES = 4;
constexpr int ROUNDS = 21;

double wall_clock(const Work &work)
{
    cv::TickMeter meter;
    meter.start();
    work();
    meter.stop();
    return meter.getTimeMilli();
}

void compare(const Peer &peer, const std::vector<cv::Mat> &frames, const std::string &kind)
{
    const Chain chain(peer.chain, "cpu");
    double ms = 0, peer_ms = 0;
    for (const cv::Mat &frame : frames) {
        const imgpipe_view in = view_of(frame);
        /* One buffer serves both, so that neither is luckier with its place in the cache. */
        cv::Mat result = mat_for(chain.output_shape(in.shape));
        const imgpipe_view out = view_of(result);
        result = cv::Scalar::all(1);
        chain.run(&in, &out, 1);
        require_equal(opencv_result(peer.chain, frame), result, peer.chain);

        const std::vector<double> times =
            race({[&] { chain.run(&in, &out, 1); }, [&] { peer.run(frame, result); }}, ROUNDS,
                 wall_clock);
        ms += times[0] / static_cast<double>(frames.size());
        peer_ms += times[1] / static_cast<double>(frames.size());
    }
    print_row(peer.chain + " on " + kind, ms, "OpenCV " CV_VERSION, peer_ms, peer.target);
}

} // namespace

void bench_cpu(const Photos &photos)
{
    std::vector<cv::Mat> colour(FRAMES), gray(FRAMES);
    for (size_t i = 0; i < FRAMES; i++) {
        cv::resize(photos[i * photos.size() / FRAMES], colour[i], {1920, 1080}, 0, 0,
                   cv::INTER_AREA);
        gray[i] = to_gray(colour[i]);
    }

    const int threads = cv::getNumThreads();
    cv::setNumThreads(1);
    print_heading("CPU, one thread, 1920x1080 in memory");
    for (const Peer &peer : opencv_peers()) {
        compare(peer, colour, "RGB");
        if (!peer.colour_only)
            compare(peer, gray, "gray");
    }
    cv::setNumThreads(threads);
}
