/* NPP's nearest functions. Where the toolkit has no NPP, there are none. */
#ifndef BENCH_NPP_HPP
#define BENCH_NPP_HPP

#include "bench/device.hpp"

/* For every image that NPP sees, since some of its kernels load whole tiles past an edge. */
constexpr size_t NPP_MARGIN = 16 << 20;

/* One way to do a chain. `prepare` allocates what it needs; it and its result may throw. */
struct NppWay {
    std::string name;
    std::function<Work()> prepare;
};

std::vector<NppWay> npp_ways(const Gpu &gpu, const std::string &chain, const DeviceImage &in,
                             const DeviceImage &out);
Work npp_histogram(const Gpu &gpu, const DeviceImage &in, const DeviceImage &counts_32bit);

#endif
