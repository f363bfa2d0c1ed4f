#include "bench/npp.hpp"

#ifdef HAVE_NPP

#include "bench/npp/colour.hpp"
#include "bench/npp/geometry.hpp"
#include "bench/npp/levels.hpp"
#include "bench/npp/windows.hpp"

/* The chain op by op, with each of the Gaussians. */
static Ways clean_ways(const Gpu &gpu, Image in, Image out)
{
    const DeviceImage gray = like(out), blurred = like(out), mask = like(out);
    const NppWay to_gray = npp_ways(gpu, "gray", in, gray).front(),
                 otsu = npp_ways(gpu, "otsu", blurred, mask).front(),
                 open = npp_ways(gpu, "open:3", mask, out).front();
    Ways ways = npp_ways(gpu, "blur:5", gray, blurred);
    for (NppWay &way : ways)
        way = {"six calls, " + way.name, [=, blur = way]() -> Work {
                   return [steps = std::array{to_gray.prepare(), blur.prepare(), otsu.prepare(),
                                              open.prepare()}] {
                       for (const Work &step : steps)
                           step();
                   };
               }};
    return ways;
}

Ways npp_ways(const Gpu &gpu, const std::string &chain, Image in, Image out)
{
    if (chain == CLEAN)
        return clean_ways(gpu, in, out);
    const std::string op = chain.substr(0, chain.find(':'));
    const int number =
        op == chain ? 0 : static_cast<int>(strtol(&chain[op.size() + 1], nullptr, 10));
    const Maker maker = {gpu, context_of(gpu), in, out};
    for (const Ways &found :
         {LevelMaker{maker}.ways(chain, op), ColourMaker{maker}.ways(chain, op),
          GeometryMaker{maker}.ways(chain, op, number), WindowMaker{maker}.ways(chain, op, number)})
        if (!found.empty())
            return found;
    return {};
}

Work npp_histogram(const Gpu &gpu, Image in, Image counts_32bit)
{
    constexpr int EDGES = 257;
    const NppStreamContext context = context_of(gpu);
    size_t size = 0;
    npp(nppiHistogramEvenGetBufferSize_8u_C1R_Ctx(roi(in), EDGES, &size, context));
    return [=, scratch = device_bytes(size)] {
        npp(nppiHistogramEven_8u_C1R_Ctx(in.data(), step(in), roi(in),
                                         samples<Npp32s>(counts_32bit), EDGES, 0, EDGES - 1,
                                         scratch.data(), context));
    };
}

#else

std::vector<NppWay> npp_ways(const Gpu &, const std::string &, const DeviceImage &,
                             const DeviceImage &)
{
    return {};
}

Work npp_histogram(const Gpu &, const DeviceImage &, const DeviceImage &)
{
    return {};
}

#endif
