/* Only NPP's functions that handle the border do the same job. They all replicate it. */
#include "bench/npp.hpp"

#ifdef HAVE_NPP

#include <array>

#include <npp.h>
#include <opencv2/imgproc.hpp>

/* The function for as many channels as the image has. */
#define FOR(image, name) (is_gray(image) ? nppi##name##_8u_C1R_Ctx : nppi##name##_8u_C3R_Ctx)

namespace
{

using Image = const DeviceImage &;
using Pass = std::function<void(Image from, Image to)>;
using Ways = std::vector<NppWay>;

constexpr NppiBorderType BORDER = NPP_BORDER_REPLICATE;

/* NPP's cost grows with the window's area, and beyond this it would take many seconds. */
constexpr int LARGEST_WINDOW = 31;

/* NPP counts the memory that it works in with an int, so such functions take bands of rows. */
constexpr int BAND_ROWS = 4096;

/* A status above 0 is a warning. */
void npp(NppStatus status)
{
    if (status < NPP_SUCCESS)
        throw std::runtime_error("NPP status " + std::to_string(status));
}

NppStreamContext context_of(const Gpu &gpu)
{
    NppStreamContext context = {};
    context.hStream = gpu.stream;
    cuda(cudaGetDevice(&context.nCudaDeviceId));
    context.nMultiProcessorCount = gpu.properties.multiProcessorCount;
    context.nMaxThreadsPerMultiProcessor = gpu.properties.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = gpu.properties.maxThreadsPerBlock;
    context.nSharedMemPerBlock = gpu.properties.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = gpu.properties.major;
    context.nCudaDevAttrComputeCapabilityMinor = gpu.properties.minor;
    cuda(cudaStreamGetFlags(gpu.stream, &context.nStreamFlags));
    return context;
}

NppiSize roi(Image image)
{
    return {image.view.shape.width, image.view.shape.height};
}

NppiRect whole(Image image)
{
    return {0, 0, image.view.shape.width, image.view.shape.height};
}

int step(Image image)
{
    return static_cast<int>(image.view.stride);
}

bool is_gray(Image image)
{
    return image.view.shape.format == IMGPIPE_GRAY8;
}

template <class Sample>
Sample *samples(Image image)
{
    return static_cast<Sample *>(image.view.data);
}

DeviceImage like(Image image, imgpipe_format format)
{
    return DeviceImage(imgpipe_shape{roi(image).width, roi(image).height, format}, NPP_MARGIN);
}

DeviceImage like(Image image)
{
    return like(image, image.view.shape.format);
}

DeviceImage upload(const cv::Mat &numbers)
{
    const int size = static_cast<int>(numbers.total() * numbers.elemSize());
    return DeviceImage(cv::Mat(1, size, CV_8U, numbers.data), NPP_MARGIN);
}

Pass in_bands(const Pass &pass)
{
    return [=](Image from, Image to) {
        for (int y = 0; y < roi(from).height; y += BAND_ROWS)
            pass(from.rows(y, BAND_ROWS), to.rows(y, BAND_ROWS));
    };
}

Pass through(Image between, const Pass &first, const Pass &second)
{
    return [=](Image from, Image to) {
        first(from, between);
        second(between, to);
    };
}

int otsu_level(const std::array<Npp32s, 256> &counts)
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

/* Makes passes for one input and output. They keep what they need, and may outlive it. */
class Maker
{
  public:
    Maker(const Gpu &device, Image input, Image output)
        : gpu(device), context(context_of(device)), in(input), out(output)
    {
    }

    Ways ways(const std::string &chain) const;

  private:
    /* The two orders of arguments that most of NPP has. */
    template <class Function, class... Rest>
    Pass plain(Function function, Rest... rest) const
    {
        return [=, context = context](Image from, Image to) {
            npp(function(from.data(), step(from), to.data(), step(to), roi(to), rest..., context));
        };
    }

    template <class Function, class... Rest>
    Pass bordered(Function function, Rest... rest) const
    {
        return [=, context = context](Image from, Image to) {
            npp(function(from.data(), step(from), roi(from), NppiPoint{0, 0}, to.data(), step(to),
                         roi(to), rest..., context));
        };
    }

    static Pass holding(const std::vector<DeviceImage> &memory, const Pass &pass)
    {
        return [memory, pass](Image from, Image to) { pass(from, to); };
    }

    NppWay way(const std::string &name, const std::function<Pass(const Maker &)> &make) const
    {
        return {name, [make, maker = *this]() -> Work {
                    return [maker, pass = make(maker)] { pass(maker.in, maker.out); };
                }};
    }

    NppiSize band() const
    {
        return roi(in.rows(0, BAND_ROWS));
    }

    /* ---- Levels and layout ---- */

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

    /* ---- Geometry ---- */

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

    /* ---- Filters ---- */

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

    Pass clean(const Pass &blur) const
    {
        return through(like(out), through(like(out), to_gray(), blur),
                       through(like(out), otsu(), both_3x3(false)));
    }

    Ways point_ways(const std::string &chain, const std::string &op) const;
    Ways geometry_ways(const std::string &chain, const std::string &op, int number) const;
    Ways window_ways(const std::string &chain, const std::string &op, int size) const;

    Gpu gpu;
    NppStreamContext context;
    DeviceImage in, out;
};

/* `call` is made only when the way is prepared, so that its failure is that way's alone. */
#define WAY(name, call) way(name, [=](const Maker &m) { return m.call; })

Ways Maker::point_ways(const std::string &chain, const std::string &op) const
{
    if (chain == "gray,thresh")
        return {way("RGBToGray, CompareC", [](const Maker &m) {
            return through(like(m.out), m.to_gray(), m.above(127));
        })};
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

Ways Maker::geometry_ways(const std::string &chain, const std::string &op, int number) const
{
    if (op == "crop")
        return {WAY("Copy", crop())};
    if (op == "pad")
        return {WAY("CopyConstBorder", pad())};
    if (op == "flip")
        return {WAY("Mirror", mirror(chain == "flip:h" ? NPP_VERTICAL_AXIS : NPP_HORIZONTAL_AXIS))};
    if (chain == "rotate:180")
        return {WAY("Mirror", mirror(NPP_BOTH_AXIS))};
    if (chain == "rotate:90")
        return {WAY("Rotate", rotate(90)), WAY("Mirror, Transpose", quarter_turn())};
    if (op == "rotate")
        return {WAY("Rotate", rotate(number))};
    const std::string last = chain.substr(chain.rfind(':') + 1);
    const int filter = last == "linear"    ? NPPI_INTER_LINEAR
                       : last == "nearest" ? NPPI_INTER_NN
                                           : NPPI_INTER_SUPER;
    return op == "resize" || op == "fit" ? Ways{WAY("Resize", resize(filter))} : Ways{};
}

Ways Maker::window_ways(const std::string &chain, const std::string &op, int size) const
{
    if (op == "box" && size > LARGEST_WINDOW)
        return {WAY("FilterBoxBorderAdvanced", large_box(size))};
    if (size > LARGEST_WINDOW && op != "canny")
        return {};
    if (op == "box")
        return {WAY("FilterBoxBorder", box(size)), WAY("FilterBoxBorderAdvanced", large_box(size))};
    if (op == "blur" && size <= 9)
        return {WAY("FilterGaussBorder", fixed_gauss(size)),
                WAY("FilterGaussAdvancedBorder", gauss(size))};
    if (op == "blur")
        return {WAY("FilterGaussAdvancedBorder", gauss(size))};
    if (op == "adaptive" || op == "sauvola")
        return {WAY("FilterThresholdAdaptiveBoxBorder", adaptive(size))};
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

Ways Maker::ways(const std::string &chain) const
{
    if (chain == CLEAN)
        return {WAY("six calls, GaussBorder", clean(m.fixed_gauss(5))),
                WAY("six calls, GaussAdvancedBorder", clean(m.gauss(5)))};
    const std::string op = chain.substr(0, chain.find(':'));
    const int number =
        op == chain ? 0 : static_cast<int>(strtol(&chain[op.size() + 1], nullptr, 10));
    for (const Ways &found :
         {point_ways(chain, op), geometry_ways(chain, op, number), window_ways(chain, op, number)})
        if (!found.empty())
            return found;
    return {};
}

} // namespace

Ways npp_ways(const Gpu &gpu, const std::string &chain, Image in, Image out)
{
    return Maker(gpu, in, out).ways(chain);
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
