/* The OpenCV calls that do what each chain does. Their buffers are reused from call to call. */
#ifndef BENCH_PEERS_HPP
#define BENCH_PEERS_HPP

#include "bench/bench.hpp"

using Calls = std::function<void(const cv::Mat &in, cv::Mat &out)>;

struct Peer {
    std::string chain;
    Calls run;
    Input inputs = BOTH;
    double mean_error = 0; /* in levels, where imgpipe has its own formula */
};

std::vector<Peer> level_peers();
std::vector<Peer> spatial_peers(); /* filters, morphology, geometry and layout, for 1920x1080 */
std::vector<Peer> colour_peers();  /* colour spaces, and arithmetic on two images */
std::vector<Peer> warp_peers();    /* warps, and the bilateral filter */
std::vector<Peer> chain_peers();

#endif
