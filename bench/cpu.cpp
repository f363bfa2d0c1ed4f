/* Every op beside OpenCV, on one thread, in memory. */
#include <opencv2/imgproc.hpp>

#include "bench/numbers.hpp"
#include "bench/peers.hpp"

namespace
{

constexpr size_t FRAMES = 4;
constexpr int ROUNDS = 21;
constexpr double SECONDS = 0.05; /* for each contender on each frame */

using Frames = std::map<Input, std::vector<cv::Mat>>;

/* imgpipe gives OpenCV's own pixels, and IPP's differ. */
void check_result(const Peer &peer, const cv::Mat &in, const cv::Mat &actual,
                  const std::string &name)
{
    const bool ipp = cv::ipp::useIPP();
    cv::ipp::setUseIPP(false);
    cv::Mat expected;
    peer.run(in, expected);
    cv::ipp::setUseIPP(ipp);
    const auto samples = static_cast<double>(actual.total() * actual.channels());
    require(cv::norm(expected, actual, cv::NORM_L1) <= peer.mean_error * samples,
            name + " differs from OpenCV's result");
}

/* Gives imgpipe's speed over the peer's. */
double compare(const Peer &peer, const std::vector<cv::Mat> &frames, const std::string &name,
               double target)
{
    const Chain chain(peer.chain, new_context("cpu"));
    double ms = 0, peer_ms = 0;
    for (const cv::Mat &frame : frames) {
        const imgpipe_view in = view_of(frame);
        /* One buffer serves both, so that neither is luckier with its place in the cache. */
        cv::Mat result = mat_for(chain.output_shape(in.shape));
        const imgpipe_view out = view_of(result);
        result = cv::Scalar::all(1);
        chain.run(&in, &out, 1);
        check_result(peer, frame, result, name);

        const std::vector<double> times =
            race({[&] { chain.run(&in, &out, 1); }, [&] { peer.run(frame, result); }}, ROUNDS,
                 wall_clock, SECONDS);
        ms += times[0] / static_cast<double>(frames.size());
        peer_ms += times[1] / static_cast<double>(frames.size());
    }
    print_row(name, ms, "OpenCV " CV_VERSION, peer_ms, target);
    return peer_ms / ms;
}

Speeds table(const std::string &title, const std::vector<Peer> &peers, double target,
             const Frames &frames, const Settings &settings)
{
    Speeds speeds;
    for (const Peer &peer : peers) {
        for (const Input input : INPUTS) {
            const std::string name = case_name(peer.chain, input);
            if (!(peer.inputs & input) || !settings.wants(name))
                continue;
            if (speeds.empty())
                print_heading("CPU, one thread, 1920x1080 in memory: " + title);
            speeds[name] = compare(peer, frames.at(input), name, target);
        }
    }
    return speeds;
}

} // namespace

void bench_cpu(const Photos &photos, const Settings &settings)
{
    Frames frames;
    for (size_t i = 0; i < FRAMES; i++) {
        cv::Mat rgb;
        cv::resize(photos[i * photos.size() / FRAMES], rgb, {1920, 1080}, 0, 0, cv::INTER_AREA);
        for (const Input input : INPUTS)
            frames[input].push_back(input_from(rgb, input));
    }

    const int threads = cv::getNumThreads();
    cv::setNumThreads(1);
    table("levels", level_peers(), 1 / 1.05, frames, settings);
    constexpr double LOWEST = 0.8;
    print_summary(table("filters, morphology, geometry and layout", spatial_peers(), LOWEST, frames,
                        settings),
                  1.2, LOWEST);
    print_summary(table("colour spaces and arithmetic", colour_peers(), 1, frames, settings), 1.5,
                  1);
    print_summary(table("warps and the bilateral filter", warp_peers(), 1, frames, settings), 1.5,
                  1);
    table("chains", chain_peers(), 1.5, frames, settings);
    bench_cpu_jpeg(photos, settings);
    bench_cpu_histograms(frames.at(RGB)[0], settings);
    cv::setNumThreads(threads);
    bench_cpu_products(settings);
}
