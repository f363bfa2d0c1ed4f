/* NPP's peers for the ops on levels and layout. */
#ifndef BENCH_NPP_LEVELS_HPP
#define BENCH_NPP_LEVELS_HPP

#include <array>

#include "bench/npp/maker.hpp"

inline int otsu_level(const std::array<Npp32s, 256> &counts)
{
    double total = 0, sum = 0, below = 0, sum_below = 0, best = 0;
    for (int i = 0; i < 256; i++)
        total += counts[i], sum += static_cast<double>(i) * counts[i];
    int level = 0;
    for (int i = 0; i < 256; i++) {
        below += counts[i], sum_below += static_cast<double>(i) * counts[i];
        const double gap = sum * below - sum_below * total, weight = below * (total - below);
        if (weight > 0 && gap * gap / weight > best)
            best = gap * gap / weight, level = i;
    }
    return level;
}

struct LevelMaker : Maker {
    Pass to_gray() const
    {
        return plain(nppiRGBToGray_8u_C3C1R_Ctx);
    }

    Pass above(int level) const
    {
        return [=, context = context](Image from, Image to) {
            npp(nppiCompareC_8u_C1R_Ctx(from.data(), step(from), static_cast<Npp8u>(level),
                                        to.data(), step(to), roi(to), NPP_CMP_GREATER, context));
        };
    }

    /* NPP has no such rule, so the host finds the level. */
    Pass otsu() const
    {
        return [*this, counts = device_bytes(256 * sizeof(Npp32s)),
                count = Work()](Image from, Image to) mutable {
            if (!count)
                count = npp_histogram(gpu, from, counts);
            count();
            std::array<Npp32s, 256> host = {};
            cuda(cudaMemcpyAsync(host.data(), counts.data(), sizeof(host), cudaMemcpyDeviceToHost,
                                 gpu.stream));
            cuda(cudaStreamSynchronize(gpu.stream));
            above(otsu_level(host))(from, to);
        };
    }

    Pass twist(const cv::Mat_<float> &matrix, float offset) const
    {
        return [=, *this](Image from, Image to) {
            Npp32f rows[3][4];
            for (int i = 0; i < 12; i++)
                rows[i / 4][i % 4] = i % 4 < 3 ? matrix(i / 4, i % 4) : offset;
            plain(nppiColorTwist32f_8u_C3R_Ctx, &rows[0])(from, to);
        };
    }

    Pass green() const
    {
        return [context = context](Image from, Image to) {
            npp(nppiCopy_8u_C3C1R_Ctx(from.data() + 1, step(from), to.data(), step(to), roi(to),
                                      context));
        };
    }

    Pass flatten() const
    {
        static const int order[] = {0, 1, 2};
        const DeviceImage white = like(in);
        cuda(cudaMemsetAsync(white.data(), 255, white.size(), gpu.stream));
        const Pass over = [=, context = context](Image from, Image to) {
            npp(nppiAlphaComp_8u_AC4R_Ctx(from.data(), step(from), white.data(), step(white),
                                          to.data(), step(to), roi(to), NPPI_OP_ALPHA_OVER,
                                          context));
        };
        return through(like(in), over, plain(nppiSwapChannels_8u_C4C3R_Ctx, &order[0]));
    }

    Pass depth() const
    {
        return [context = context](Image from, Image to) {
            npp(is_gray(from)
                    ? nppiScale_8u16u_C1R_Ctx(from.data(), step(from), samples<Npp16u>(to),
                                              step(to), roi(to), context)
                    : nppiScale_16u8u_C1R_Ctx(samples<Npp16u>(from), step(from), to.data(),
                                              step(to), roi(to), NPP_ALG_HINT_NONE, context));
        };
    }

    Ways ways(const std::string &chain, const std::string &op) const
    {
        if (chain == "gray,thresh")
            return {WAY("RGBToGray, CompareC", through(like(out), to_gray(), above(127)))};
        if (chain == "gray")
            return {WAY("RGBToGray", to_gray())};
        if (chain == "bc:1.25:10")
            return {WAY("ColorTwist32f", twist(cv::Mat(cv::Mat::eye(3, 3, CV_32F) * 1.25), 10))};
        if (op == "otsu")
            return {WAY("HistogramEven, CompareC", otsu())};
        if (op == "matrix")
            return {WAY("ColorTwist32f", twist(matrix_argument(chain, 1), 0))};
        if (op == "rgb")
            return {WAY("Dup", plain(nppiDup_8u_C1C3R_Ctx))};
        if (chain == "channel:g")
            return {WAY("Copy", green())};
        if (op == "flatten")
            return {WAY("AlphaComp, SwapChannels", flatten())};
        return op == "depth" ? Ways{WAY("Scale", depth())} : Ways{};
    }
};

#endif
