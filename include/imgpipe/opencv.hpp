/*
 * A pipeline as an OpenCV function. Header only, for C++11 or later; link imgpipe and opencv_core.
 *
 *     const imgpipe::Pipeline binarise("gray,blur:5,otsu");
 *     binarise(frame, mask);
 *
 * Every failure is a cv::Exception. For IplImage and CvMat, see opencv_c.h.
 */
#ifndef IMGPIPE_OPENCV_HPP
#define IMGPIPE_OPENCV_HPP

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <opencv2/core.hpp>
#include <opencv2/core/cuda.hpp>
#include <string>
#include <utility>
#include <vector>

#include "imgpipe.h"

namespace imgpipe
{

/* Names and values for imgpipe_set, such as {{"device", "cuda"}, {"plugin", "mine.so"}}. */
using Options = std::vector<std::pair<const char *, std::string>>;

namespace detail
{

inline void check(imgpipe_status status)
{
    switch (status) {
    case IMGPIPE_OK:
        return;
    case IMGPIPE_ERROR_ARGUMENT:
    case IMGPIPE_ERROR_CHAIN:
        CV_Error(cv::Error::StsBadArg, imgpipe_error());
    case IMGPIPE_ERROR_MEMORY:
        CV_Error(cv::Error::StsNoMem, imgpipe_error());
    case IMGPIPE_ERROR_LIMIT:
        CV_Error(cv::Error::StsOutOfRange, imgpipe_error());
    case IMGPIPE_ERROR_DEVICE:
        CV_Error(cv::Error::GpuApiCallError, imgpipe_error());
    default:
        CV_Error(cv::Error::StsError, imgpipe_error());
    }
}

/* ---- From OpenCV's arrays to views ---- */

inline imgpipe_format format_of(int type)
{
    static const imgpipe_format formats[2][4] = {
        {IMGPIPE_GRAY8, IMGPIPE_GRAYA8, IMGPIPE_BGR8, IMGPIPE_BGRA8},
        {IMGPIPE_GRAY16, IMGPIPE_GRAYA16, IMGPIPE_BGR16, IMGPIPE_BGRA16}};
    const int depth = CV_MAT_DEPTH(type), channels = CV_MAT_CN(type);
    if ((depth != CV_8U && depth != CV_16U) || channels > 4)
        CV_Error(cv::Error::StsUnsupportedFormat,
                 "an image has 1 to 4 channels of CV_8U or CV_16U, not " + cv::typeToString(type));
    return formats[depth == CV_16U][channels - 1];
}

inline int type_of(imgpipe_format format)
{
    const int channels = format & 0x07;
    const bool is_wide = imgpipe_pixel_size(format) > static_cast<size_t>(channels);
    return CV_MAKETYPE(is_wide ? CV_16U : CV_8U, channels);
}

template <typename Matrix>
imgpipe_view view_of(const Matrix &matrix, imgpipe_memory memory)
{
    if (matrix.empty())
        CV_Error(cv::Error::StsBadArg, "an image is empty");
    const imgpipe_shape shape = {matrix.cols, matrix.rows, format_of(matrix.type())};
    const auto stride = static_cast<ptrdiff_t>(matrix.step1() * matrix.elemSize1());
    return {sizeof(imgpipe_view), matrix.data, stride, shape, memory};
}

/* A view, with a header that keeps its pixels even if the caller's matrix is allocated anew. */
struct Image {
    cv::UMat umat;
    cv::Mat mat;
    cv::cuda::GpuMat gpu_mat;
    imgpipe_view view;

    explicit Image(const cv::Mat &matrix) : mat(matrix)
    {
        if (mat.dims > 2)
            CV_Error(cv::Error::StsBadArg, "an image has two dimensions");
        view = view_of(mat, IMGPIPE_HOST);
    }
    explicit Image(const cv::UMat &matrix) : Image(matrix.getMat(cv::ACCESS_READ))
    {
        umat = matrix;
    }
    explicit Image(const cv::cuda::GpuMat &matrix)
        : gpu_mat(matrix), view(view_of(matrix, IMGPIPE_CUDA))
    {
    }
};

using Images = std::vector<Image>;
using Views = std::vector<imgpipe_view>;

inline bool is_batch(cv::InputArray array)
{
    return array.isMatVector() || array.isUMatVector() || array.isGpuMatVector() ||
           array.kind() == cv::_InputArray::STD_ARRAY_MAT;
}

/* The index is -1 for an array that is no batch. */
inline Image host_input(cv::InputArray src, int index)
{
    return src.isUMat() || src.isUMatVector() ? Image(src.getUMat(index))
                                              : Image(src.getMat(index));
}

/* An OpenCV without CUDA refuses getGpuMat, though a GpuMat can wrap the caller's memory. */
inline Images inputs_of(cv::InputArray src)
{
    using cv::cuda::GpuMat;
    Images images;
    if (src.isGpuMat())
        images.emplace_back(*static_cast<const GpuMat *>(src.getObj()));
    else if (src.isGpuMatVector())
        for (const GpuMat &matrix : *static_cast<const std::vector<GpuMat> *>(src.getObj()))
            images.emplace_back(matrix);
    else if (is_batch(src))
        for (size_t i = 0; i < src.total(); i++)
            images.push_back(host_input(src, static_cast<int>(i)));
    else
        images.push_back(host_input(src, -1));
    return images;
}

/* It refuses GpuMat::create too, even where there is nothing to do. */
inline Image create(cv::cuda::GpuMat &matrix, imgpipe_shape shape)
{
    const cv::Size size(shape.width, shape.height);
    if (matrix.empty() || matrix.size() != size || matrix.type() != type_of(shape.format))
        matrix.create(size, type_of(shape.format));
    return Image(matrix);
}

inline Image create(cv::OutputArray dst, int index, imgpipe_shape shape)
{
    if (dst.isGpuMat())
        return create(dst.getGpuMatRef(), shape);
    if (dst.isGpuMatVector())
        return create(dst.getGpuMatVecRef()[static_cast<size_t>(index)], shape);
    dst.create(shape.height, shape.width, type_of(shape.format), index);
    return Image(dst.getMat(index));
}

inline Images outputs_of(cv::OutputArray dst, const std::vector<imgpipe_shape> &shapes)
{
    if (dst.isGpuMatVector())
        dst.getGpuMatVecRef().resize(shapes.size());
    else if (is_batch(dst))
        dst.create(static_cast<int>(shapes.size()), 1, dst.fixedType() ? dst.getFlags() : 0);
    Images images;
    for (size_t i = 0; i < shapes.size(); i++)
        images.push_back(create(dst, is_batch(dst) ? static_cast<int>(i) : -1, shapes[i]));
    return images;
}

inline Views views_of(const Images &images)
{
    Views views;
    views.reserve(images.size());
    for (const Image &image : images)
        views.push_back(image.view);
    return views;
}

/* ---- Overlap ---- */

inline uintptr_t start_of(const imgpipe_view &view)
{
    return reinterpret_cast<uintptr_t>(view.data);
}

inline uintptr_t end_of(const imgpipe_view &view)
{
    return start_of(view) + static_cast<size_t>(view.stride * (view.shape.height - 1)) +
           static_cast<size_t>(view.shape.width) * imgpipe_pixel_size(view.shape.format);
}

inline bool is_same(const imgpipe_view &a, const imgpipe_view &b)
{
    return a.data == b.data && a.stride == b.stride && a.shape.width == b.shape.width &&
           a.shape.height == b.shape.height && a.shape.format == b.shape.format;
}

/* The inputs that an output may overlap. One that is exactly its own output does not count. */
inline std::vector<size_t> overwritten(const Views &inputs, const Views &outputs)
{
    std::vector<uintptr_t> starts, ends;
    for (const imgpipe_view &output : outputs) {
        starts.push_back(start_of(output));
        ends.push_back(end_of(output));
    }
    std::sort(starts.begin(), starts.end());
    std::sort(ends.begin(), ends.end());
    std::vector<size_t> found;
    for (size_t i = 0; i < inputs.size(); i++) {
        const imgpipe_view &view = inputs[i];
        const auto begun = std::lower_bound(starts.begin(), starts.end(), end_of(view));
        const auto ended = std::upper_bound(ends.begin(), ends.end(), start_of(view));
        if ((begun - starts.begin()) - (ended - ends.begin()) > is_same(view, outputs[i]))
            found.push_back(i);
    }
    return found;
}

/* Tiles that lie side by side in one matrix do not. Whole images are tried first, being fewer. */
inline bool overlap_each_other(const Views &views, bool by_rows = false)
{
    std::vector<std::pair<uintptr_t, uintptr_t>> runs;
    for (const imgpipe_view &view : views) {
        const size_t parts = by_rows ? static_cast<size_t>(view.shape.height) : 1;
        const auto step = static_cast<size_t>(view.stride);
        for (size_t i = 0; i < parts; i++)
            runs.emplace_back(start_of(view) + i * step, end_of(view) - (parts - 1 - i) * step);
    }
    std::sort(runs.begin(), runs.end());
    for (size_t i = 1; i < runs.size(); i++)
        if (runs[i].first < runs[i - 1].second)
            return by_rows || overlap_each_other(views, true);
    return false;
}

/* ---- The library's handles ---- */

struct Free {
    void operator()(imgpipe_context *context) const
    {
        imgpipe_context_free(context);
    }
    void operator()(imgpipe_pipeline *pipeline) const
    {
        imgpipe_pipeline_free(pipeline);
    }
};

using Context = std::unique_ptr<imgpipe_context, Free>;
using Chain = std::unique_ptr<imgpipe_pipeline, Free>;

inline Chain parse(const Context &context, const std::string &chain)
{
    imgpipe_pipeline *pipeline;
    check(imgpipe_parse(context.get(), chain.c_str(), &pipeline));
    return Chain(pipeline);
}

/*
 * A context serves one thread at a time, so each call borrows one and gives it back. They are kept
 * apart by where the pixels are, since one that changes its device drops its threads and memory.
 */
class Contexts
{
  public:
    explicit Contexts(const Options &options) : options_(options.begin(), options.end())
    {
    }

    Context borrow(imgpipe_memory memory)
    {
        const std::lock_guard<std::mutex> lock(mutex_);
        if (idle_[memory].empty())
            return open();
        Context context = std::move(idle_[memory].back());
        idle_[memory].pop_back();
        return context;
    }

    void give_back(imgpipe_memory memory, Context context)
    {
        const std::lock_guard<std::mutex> lock(mutex_);
        idle_[memory].push_back(std::move(context));
    }

  private:
    Context open() const
    {
        imgpipe_context *opened;
        check(imgpipe_context_new(&opened));
        Context context(opened);
        check(imgpipe_set(opened, "order", "bgr"));
        for (const auto &option : options_)
            check(imgpipe_set(opened, option.first.c_str(), option.second.c_str()));
        return context;
    }

    const std::vector<std::pair<std::string, std::string>> options_;
    std::mutex mutex_;
    std::vector<Context> idle_[2];
};

inline Image copy_of(const Context &context, const Image &image, void *stream)
{
    if (image.view.memory == IMGPIPE_HOST)
        return Image(image.mat.clone());
    cv::cuda::GpuMat matrix;
    Image copy = create(matrix, image.view.shape);
    check(imgpipe_run(context.get(), parse(context, "").get(), &image.view, &copy.view, 1, stream));
    return copy;
}

} // namespace detail

/* A chain, parsed once. Copies share it, and any number of threads may call it at once. */
class Pipeline
{
  public:
    explicit Pipeline(const std::string &chain, const Options &options = Options())
        : contexts_(std::make_shared<detail::Contexts>(options))
    {
        detail::Context context = contexts_->borrow(IMGPIPE_HOST);
        chain_ = detail::parse(context, chain);
        contexts_->give_back(IMGPIPE_HOST, std::move(context));
    }

    /*
     * `src` is a Mat, UMat or GpuMat, or a vector of them, which is one batch. Colour is BGR. `dst`
     * is allocated unless it has the right size and type, and may be or overlap `src`.
     *
     * With GpuMats on both sides and a cudaStream_t as `stream`, the call queues its work there and
     * returns. Otherwise it returns when `dst` is complete.
     */
    void operator()(cv::InputArray src, cv::OutputArray dst, void *stream = nullptr) const
    {
        using namespace detail;
        if (is_batch(src) != is_batch(dst))
            CV_Error(cv::Error::StsBadArg, "src and dst must both be vectors, or neither");
        const Images inputs = inputs_of(src);
        std::vector<imgpipe_shape> shapes(inputs.size());
        for (size_t i = 0; i < inputs.size(); i++)
            check(imgpipe_output_shape(chain_.get(), inputs[i].view.shape, &shapes[i]));
        const Images outputs = outputs_of(dst, shapes);
        if (inputs.empty())
            return;

        const imgpipe_memory memory = std::max(inputs[0].view.memory, outputs[0].view.memory);
        Context context = contexts_->borrow(memory);
        Views from = views_of(inputs), to = views_of(outputs);
        if (overlap_each_other(to))
            CV_Error(cv::Error::StsBadArg, "two images of dst overlap");
        Images copies;
        for (const size_t i : overwritten(from, to)) {
            copies.push_back(copy_of(context, inputs[i], stream));
            from[i] = copies.back().view;
        }
        check(imgpipe_run(context.get(), chain_.get(), from.data(), to.data(), to.size(), stream));
        contexts_->give_back(memory, std::move(context));
    }

    void operator()(cv::InputArray src, cv::OutputArray dst, cv::cuda::Stream &stream) const
    {
        (*this)(src, dst, stream.cudaPtr());
    }

  private:
    std::shared_ptr<detail::Contexts> contexts_;
    std::shared_ptr<const imgpipe_pipeline> chain_;
};

/* For one use. In a loop keep a Pipeline, which keeps its threads and GPU memory. */
inline void apply(const std::string &chain, cv::InputArray src, cv::OutputArray dst,
                  const Options &options = Options())
{
    const Pipeline pipeline(chain, options);
    pipeline(src, dst);
}

} // namespace imgpipe

#endif
