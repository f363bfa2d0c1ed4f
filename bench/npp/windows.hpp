/* NPP's peers for filters and morphology. Only functions that handle the border do the same job. */
#ifndef BENCH_NPP_WINDOWS_HPP
#define BENCH_NPP_WINDOWS_HPP

#include "bench/npp/maker.hpp"

/* NPP's cost grows with the window's area, and beyond this it would take many seconds. */
constexpr int LARGEST_WINDOW = 31;

struct WindowMaker : Maker {
    Pass fixed_gauss(int size) const
    {
        static const std::map<int, NppiMaskSize> masks = {
            {3, NPP_MASK_SIZE_3_X_3}, {5, NPP_MASK_SIZE_5_X_5}, {9, NPP_MASK_SIZE_9_X_9}};
        return bordered(FOR(out, FilterGaussBorder), masks.at(size), BORDER);
    }

    Pass gauss(int size) const
    {
        const DeviceImage weights = upload(cv::getGaussianKernel(size, 0, CV_32F));
        return holding({weights}, bordered(FOR(out, FilterGaussAdvancedBorder), size,
                                           samples<Npp32f>(weights), BORDER));
    }

    Pass conv(const std::string &op) const
    {
        const cv::Mat_<int> taps = matrix_argument(op, 1), divisor = matrix_argument(op, 2);
        const DeviceImage kernel = upload(taps);
        return holding({kernel}, bordered(FOR(in, FilterBorder), samples<Npp32s>(kernel),
                                          NppiSize{taps.cols, taps.rows},
                                          NppiPoint{taps.cols / 2, taps.rows / 2},
                                          divisor.empty() ? 1 : divisor(0), BORDER));
    }

    /* NPP's window is square, and it takes the squares of the sigmas. */
    Pass bilateral(const std::string &op, int size) const
    {
        const float colour = matrix_argument(op, 2)(0), space = matrix_argument(op, 3)(0);
        return bordered(FOR(in, FilterBilateralGaussBorder), size / 2, 1, colour * colour,
                        space * space, BORDER);
    }

    Pass box(int size) const
    {
        return bordered(FOR(in, FilterBoxBorder), NppiSize{size, size},
                        NppiPoint{size / 2, size / 2}, BORDER);
    }

    Pass large_box(int size) const
    {
        int bytes = 0;
        npp(nppiFilterBoxBorderAdvancedGetDeviceBufferSize(band(), is_gray(in) ? 1 : 3, &bytes));
        const DeviceImage buffer = device_bytes(bytes, NPP_MARGIN);
        return holding({buffer},
                       in_bands(bordered(FOR(in, FilterBoxBorderAdvanced), NppiSize{size, size},
                                         NppiPoint{size / 2, size / 2}, BORDER, buffer.data())));
    }

    Pass adaptive(int size) const
    {
        return bordered(nppiFilterThresholdAdaptiveBoxBorder_8u_C1R_Ctx, NppiSize{size, size},
                        10.0F, Npp8u{255}, Npp8u{0}, BORDER);
    }

    Pass median(int size) const
    {
        Npp32u bytes = 0;
        npp(FOR(in, FilterMedianBorderGetBufferSize)(band(), {size, size}, &bytes, BORDER,
                                                     context));
        const DeviceImage buffer = device_bytes(bytes, NPP_MARGIN);
        return holding({buffer},
                       in_bands(bordered(FOR(in, FilterMedianBorder), NppiSize{size, size},
                                         NppiPoint{size / 2, size / 2}, buffer.data(), BORDER)));
    }

    Pass unsharp() const
    {
        constexpr float RADIUS = 3, SIGMA = 1;
        int bytes = 0;
        npp((is_gray(in) ? nppiFilterUnsharpGetBufferSize_8u_C1R
                         : nppiFilterUnsharpGetBufferSize_8u_C3R)(RADIUS, SIGMA, &bytes));
        return [context = context, buffer = device_bytes(bytes, NPP_MARGIN)](Image from, Image to) {
            npp(FOR(from, FilterUnsharpBorder)(from.data(), step(from), {0, 0}, to.data(), step(to),
                                               roi(to), RADIUS, SIGMA, 1, 0, BORDER, buffer.data(),
                                               context));
        };
    }

    Pass gray_sobel() const
    {
        return [context = context, sums = like(in, IMGPIPE_GRAY16)](Image from, Image to) {
            npp(nppiGradientVectorSobelBorder_8u16s_C1R_Ctx(
                from.data(), step(from), roi(from), {0, 0}, nullptr, 0, nullptr, 0,
                samples<Npp16s>(sums), step(sums), nullptr, 0, roi(to), NPP_MASK_SIZE_3_X_3,
                nppiNormL1, BORDER, context));
            npp(nppiConvert_16s8u_C1R_Ctx(samples<Npp16s>(sums), step(sums), to.data(), step(to),
                                          roi(to), context));
        };
    }

    /* This loses the falling edges, but NPP has nothing nearer for colour. */
    Pass colour_sobel() const
    {
        return combine(nppiAdd_8u_C3RSfs_Ctx,
                       bordered(nppiFilterSobelHorizBorder_8u_C3R_Ctx, BORDER),
                       bordered(nppiFilterSobelVertBorder_8u_C3R_Ctx, BORDER));
    }

    /* Its hysteresis looks only at a pixel's neighbours, and follows no edge to its end. */
    Pass canny() const
    {
        int bytes = 0;
        npp(nppiFilterCannyBorderGetBufferSize(band(), &bytes));
        const DeviceImage buffer = device_bytes(bytes, NPP_MARGIN);
        return holding({buffer},
                       in_bands(bordered(nppiFilterCannyBorder_8u_C1R_Ctx, NPP_FILTER_SOBEL,
                                         NPP_MASK_SIZE_3_X_3, Npp16s{50}, Npp16s{150}, nppiNormL1,
                                         BORDER, buffer.data())));
    }

    /* ---- Morphology ---- */

    /* Applies `function` to the results of two passes. An empty pass stands for the input. */
    template <class Function>
    Pass combine(Function function, const Pass &first, const Pass &second) const
    {
        return [=, context = context, a = like(in), b = like(in)](Image from, Image to) {
            const auto result = [&](const Pass &pass, Image room) {
                return pass ? (pass(from, room), room.data()) : from.data();
            };
            npp(function(result(first, a), step(a), result(second, b), step(b), to.data(), step(to),
                         roi(to), 0, context));
        };
    }

    Pass extreme_3x3(bool is_max) const
    {
        return bordered(is_max ? FOR(out, Dilate3x3Border) : FOR(out, Erode3x3Border), BORDER);
    }

    Pass both_3x3(bool max_first) const
    {
        return through(like(out), extreme_3x3(max_first), extreme_3x3(!max_first));
    }

    Pass compound_3x3(const std::string &op) const
    {
        const auto second_less_first = is_gray(in) ? nppiSub_8u_C1RSfs_Ctx : nppiSub_8u_C3RSfs_Ctx;
        if (op == "gradient")
            return combine(second_less_first, extreme_3x3(false), extreme_3x3(true));
        if (op == "tophat")
            return combine(second_less_first, both_3x3(false), {});
        if (op == "blackhat")
            return combine(second_less_first, {}, both_3x3(true));
        return both_3x3(op == "close");
    }

    Pass compound(const std::string &op) const
    {
        int bytes = 0;
        npp((is_gray(in) ? nppiMorphGetBufferSize_8u_C1R : nppiMorphGetBufferSize_8u_C3R)(band(),
                                                                                          &bytes));
        const DeviceImage buffer = device_bytes(bytes, NPP_MARGIN),
                          mask = upload(cv::Mat::ones(3, 3, CV_8U));
        const auto function = op == "open"       ? FOR(in, MorphOpenBorder)
                              : op == "close"    ? FOR(in, MorphCloseBorder)
                              : op == "gradient" ? FOR(in, MorphGradientBorder)
                              : op == "tophat"   ? FOR(in, MorphTopHatBorder)
                                                 : FOR(in, MorphBlackHatBorder);
        return holding({buffer, mask}, in_bands(bordered(function, mask.data(), NppiSize{3, 3},
                                                         NppiPoint{1, 1}, buffer.data(), BORDER)));
    }

    /* Along the rows and then the columns, which spares it the window's area. */
    Pass erode_rectangle(int size) const
    {
        return through(
            like(in),
            bordered(FOR(in, FilterMinBorder), NppiSize{size, 1}, NppiPoint{size / 2, 0}, BORDER),
            bordered(FOR(in, FilterMinBorder), NppiSize{1, size}, NppiPoint{0, size / 2}, BORDER));
    }

    Pass dilate_ellipse(int size) const
    {
        const DeviceImage mask = upload(cv::getStructuringElement(cv::MORPH_ELLIPSE, {size, size}));
        return holding({mask}, bordered(FOR(in, DilateBorder), mask.data(), NppiSize{size, size},
                                        NppiPoint{size / 2, size / 2}, BORDER));
    }

    Ways ways(const std::string &chain, const std::string &op, int size) const
    {
        if (op == "box" && size > LARGEST_WINDOW)
            return {WAY("FilterBoxBorderAdvanced", large_box(size))};
        if (size > LARGEST_WINDOW && op != "canny")
            return {};
        if (op == "box")
            return {WAY("FilterBoxBorder", box(size)),
                    WAY("FilterBoxBorderAdvanced", large_box(size))};
        if (op == "blur" && size <= 9)
            return {WAY("FilterGaussBorder", fixed_gauss(size)),
                    WAY("FilterGaussAdvancedBorder", gauss(size))};
        if (op == "blur")
            return {WAY("FilterGaussAdvancedBorder", gauss(size))};
        if (op == "adaptive" || op == "sauvola")
            return {WAY("FilterThresholdAdaptiveBoxBorder", adaptive(size))};
        if (op == "bilateral")
            return {WAY("FilterBilateralGaussBorder", bilateral(chain, size))};
        if (op == "median")
            return {WAY("FilterMedianBorder", median(size))};
        if (op == "sharpen")
            return {WAY("FilterUnsharpBorder", unsharp())};
        if (op == "conv")
            return {WAY("FilterBorder", conv(chain))};
        if (op == "sobel")
            return {is_gray(in) ? WAY("GradientVectorSobel, Convert", gray_sobel())
                                : WAY("SobelHoriz, SobelVert, Add", colour_sobel())};
        if (op == "canny")
            return {WAY("FilterCannyBorder", canny())};
        if (chain == "erode:3" || chain == "dilate:3")
            return {WAY("Erode or Dilate3x3Border", extreme_3x3(op == "dilate"))};
        if (op == "erode")
            return {WAY("FilterMinBorder twice", erode_rectangle(size))};
        if (op == "dilate")
            return {WAY("DilateBorder", dilate_ellipse(size))};
        if (op == "open" || op == "close" || op == "gradient" || op == "tophat" || op == "blackhat")
            return {WAY("Erode and Dilate3x3Border", compound_3x3(op)),
                    WAY("Morph...Border", compound(op))};
        return {};
    }
};

#endif
