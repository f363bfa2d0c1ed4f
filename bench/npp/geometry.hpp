/* NPP's peers for geometry. */
#ifndef BENCH_NPP_GEOMETRY_HPP
#define BENCH_NPP_GEOMETRY_HPP

#include "bench/npp/maker.hpp"

struct GeometryMaker : Maker {
    Pass crop() const
    {
        return [context = context](Image from, Image to) {
            const ptrdiff_t left = (roi(from).width - roi(to).width) / 2,
                            top = (roi(from).height - roi(to).height) / 2;
            npp(FOR(from, Copy)(from.data() + top * step(from) + left * (is_gray(from) ? 1 : 3),
                                step(from), to.data(), step(to), roi(to), context));
        };
    }

    Pass pad() const
    {
        return [context = context](Image from, Image to) {
            const Npp8u black[3] = {};
            const int left = (roi(to).width - roi(from).width) / 2,
                      top = (roi(to).height - roi(from).height) / 2;
            const auto call = [&](auto function, auto colour) {
                npp(function(from.data(), step(from), roi(from), to.data(), step(to), roi(to), top,
                             left, colour, context));
            };
            is_gray(from) ? call(nppiCopyConstBorder_8u_C1R_Ctx, black[0])
                          : call(nppiCopyConstBorder_8u_C3R_Ctx, &black[0]);
        };
    }

    Pass mirror(NppiAxis axis) const
    {
        return plain(FOR(in, Mirror), axis);
    }

    /* NPP turns the other way, about the origin, and leaves the corners as they were. */
    Pass rotate(int degrees) const
    {
        const double angle = degrees * CV_PI / 180, cos = std::cos(angle), sin = std::sin(angle);
        const double x = (roi(in).width - 1) / 2.0, y = (roi(in).height - 1) / 2.0;
        const double right = (roi(out).width - 1) / 2.0 - (x * cos - y * sin);
        const double down = (roi(out).height - 1) / 2.0 - (x * sin + y * cos);
        return [=, context = context](Image from, Image to) {
            npp(FOR(from, Rotate)(from.data(), roi(from), step(from), whole(from), to.data(),
                                  step(to), whole(to), -degrees, right, down,
                                  degrees % 90 ? NPPI_INTER_LINEAR : NPPI_INTER_NN, context));
        };
    }

    /* These too leave what the image does not cover as it was. */
    template <class Function>
    Pass warp(Function function, const std::string &chain) const
    {
        const cv::Matx33d matrix = warp_argument(chain);
        const int filter =
            chain.find("nearest") == std::string::npos ? NPPI_INTER_LINEAR : NPPI_INTER_NN;
        return [=, context = context](Image from, Image to) {
            npp(function(from.data(), roi(from), step(from), whole(from), to.data(), step(to),
                         whole(to), reinterpret_cast<const double(*)[3]>(matrix.val), filter,
                         context));
        };
    }

    Pass quarter_turn() const
    {
        return through(like(in), mirror(NPP_HORIZONTAL_AXIS), plain(FOR(in, Transpose)));
    }

    Pass resize(int filter) const
    {
        return [=, context = context](Image from, Image to) {
            npp(FOR(from, Resize)(from.data(), step(from), roi(from), whole(from), to.data(),
                                  step(to), roi(to), whole(to), filter, context));
        };
    }

    Ways ways(const std::string &chain, const std::string &op, int number) const
    {
        if (op == "crop")
            return {WAY("Copy", crop())};
        if (op == "pad")
            return {WAY("CopyConstBorder", pad())};
        if (op == "flip")
            return {
                WAY("Mirror", mirror(chain == "flip:h" ? NPP_VERTICAL_AXIS : NPP_HORIZONTAL_AXIS))};
        if (chain == "rotate:180")
            return {WAY("Mirror", mirror(NPP_BOTH_AXIS))};
        if (chain == "rotate:90")
            return {WAY("Rotate", rotate(90)), WAY("Mirror, Transpose", quarter_turn())};
        if (op == "rotate")
            return {WAY("Rotate", rotate(number))};
        if (op == "affine")
            return {WAY("WarpAffine", warp(FOR(in, WarpAffine), chain))};
        if (op == "perspective")
            return {WAY("WarpPerspective", warp(FOR(in, WarpPerspective), chain))};
        const std::string last = chain.substr(chain.rfind(':') + 1);
        if (last.rfind("pil-", 0) == 0) /* NPP's filters don't widen as they shrink */
            return {};
        const int filter = last == "linear"                ? NPPI_INTER_LINEAR
                           : last == "cubic"               ? NPPI_INTER_CUBIC
                           : last == "lanczos4"            ? NPPI_INTER_LANCZOS
                           : last.rfind("nearest", 0) == 0 ? NPPI_INTER_NN
                                                           : NPPI_INTER_SUPER;
        return op == "resize" || op == "fit" ? Ways{WAY("Resize", resize(filter))} : Ways{};
    }
};

#endif
