/* NPP's peers for the colour spaces and for arithmetic, whose two images are one and the same. */
#ifndef BENCH_NPP_COLOUR_HPP
#define BENCH_NPP_COLOUR_HPP

#include "bench/npp/maker.hpp"

struct ColourMaker : Maker {
    template <class Function, class... Rest>
    Pass on_both(Function function, Rest... rest) const
    {
        return [=, context = context](Image from, Image to) {
            npp(function(from.data(), step(from), from.data(), step(from), to.data(), step(to),
                         roi(to), rest..., context));
        };
    }

    /* NPP has these only in place, and is not charged for the copy that it would need first. */
    template <class Function>
    Pass onto_result(Function function) const
    {
        cuda(cudaMemcpyAsync(out.data(), in.data(), in.size(), cudaMemcpyDeviceToDevice,
                             gpu.stream));
        return plain(function);
    }

    Pass blend() const
    {
        return [context = context](Image from, Image to) {
            npp(FOR(from, AlphaCompC)(from.data(), step(from), 128, from.data(), step(from), 127,
                                      to.data(), step(to), roi(to), NPPI_OP_ALPHA_PLUS, context));
        };
    }

    /* NPP's hue has 256 steps, its Lab takes blue first, and its Cb comes before Cr. */
    Ways spaces(const std::string &chain) const
    {
        static const std::map<std::string,
                              std::pair<const char *, decltype(&nppiRGBToHSV_8u_C3R_Ctx)>>
            calls = {{"to:hsv", {"RGBToHSV", nppiRGBToHSV_8u_C3R_Ctx}},
                     {"from:hsv", {"HSVToRGB", nppiHSVToRGB_8u_C3R_Ctx}},
                     {"to:lab", {"BGRToLab", nppiBGRToLab_8u_C3R_Ctx}},
                     {"from:lab", {"LabToBGR", nppiLabToBGR_8u_C3R_Ctx}},
                     {"to:ycrcb", {"RGBToYCbCr", nppiRGBToYCbCr_8u_C3R_Ctx}},
                     {"from:ycrcb", {"YCbCrToRGB", nppiYCbCrToRGB_8u_C3R_Ctx}}};
        const auto call = calls.at(chain);
        return {WAY(call.first, plain(call.second))};
    }

    Ways ways(const std::string &chain, const std::string &op) const
    {
#define SCALED(name) (is_gray(in) ? nppi##name##_8u_C1RSfs_Ctx : nppi##name##_8u_C3RSfs_Ctx)
#define IN_PLACE(name) (is_gray(in) ? nppi##name##_8u_C1IR_Ctx : nppi##name##_8u_C3IR_Ctx)
        if (op == "to" || op == "from")
            return spaces(chain);
        if (op == "add")
            return {WAY("Add", on_both(SCALED(Add), 0))};
        if (op == "subtract")
            return {WAY("Sub", on_both(SCALED(Sub), 0))};
        if (op == "absdiff")
            return {WAY("AbsDiff", on_both(FOR(in, AbsDiff)))};
        if (op == "min")
            return {WAY("MinEvery", onto_result(IN_PLACE(MinEvery)))};
        if (op == "max")
            return {WAY("MaxEvery", onto_result(IN_PLACE(MaxEvery)))};
        if (op == "multiply")
            return {WAY("MulScale", on_both(FOR(in, MulScale)))};
        if (op == "divide")
            return {WAY("Div", on_both(SCALED(Div), -8))};
        return op == "blend" ? Ways{WAY("AlphaCompC", blend())} : Ways{};
    }
};

#endif
