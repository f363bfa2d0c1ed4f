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

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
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

inline Views views_of(const Images &images)
{
    Views views;
    views.reserve(images.size());
    for (const Image &image : images)
        views.push_back(image.view);
    return views;
}

/* Makes `dst` as the library learns the shapes. An exception waits here, since it can't cross C. */
struct Outputs {
    const cv::_OutputArray &dst;
    size_t count;
    Images images;
    std::exception_ptr thrown;

    void resize() const
    {
        if (dst.isGpuMatVector())
            dst.getGpuMatVecRef().resize(count);
        else if (is_batch(dst))
            dst.create(static_cast<int>(count), 1, dst.fixedType() ? dst.getFlags() : 0);
    }

    static imgpipe_status allocate(imgpipe_view *view, size_t index, void *user)
    {
        Outputs &self = *static_cast<Outputs *>(user);
        try {
            if (!index)
                self.resize();
            const int at = is_batch(self.dst) ? static_cast<int>(index) : -1;
            self.images.push_back(create(self.dst, at, view->shape));
            *view = self.images.back().view;
            return IMGPIPE_OK;
        } catch (...) {
            self.thrown = std::current_exception();
            return IMGPIPE_ERROR_ARGUMENT;
        }
    }
};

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

/* What the copies of a Pipeline share. */
struct Chain {
    std::unique_ptr<imgpipe_context, Free> context;
    std::unique_ptr<imgpipe_pipeline, Free> pipeline;
    std::atomic<uint64_t> calls;

    Chain(const std::string &chain, const Options &options) : calls(0)
    {
        imgpipe_context *opened;
        check(imgpipe_context_new(&opened));
        context.reset(opened);
        check(imgpipe_set(opened, "order", "bgr"));
        for (const auto &option : options)
            check(imgpipe_set(opened, option.first, option.second.c_str()));
        imgpipe_pipeline *parsed;
        check(imgpipe_parse(opened, chain.c_str(), &parsed));
        pipeline.reset(parsed);
    }

    /* In long steps, so that pipelines with seeds 1 and 2 do not draw the same, one call apart. */
    uint64_t next_seed()
    {
        return calls++ * UINT64_C(0x9e3779b97f4a7c15);
    }
};

} // namespace detail

/*
 * A chain, parsed once. Copies share it, and any number of threads may call it at once. Each call
 * draws anew, in a sequence that the option "seed" decides.
 */
class Pipeline
{
  public:
    explicit Pipeline(const std::string &chain, const Options &options = Options())
        : chain_(std::make_shared<detail::Chain>(chain, options))
    {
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
        const Views views = views_of(inputs);
        Outputs outputs = {dst, inputs.size(), {}, {}};
        if (inputs.empty())
            return outputs.resize();

        imgpipe_batch batch = {};
        batch.struct_size = sizeof(batch);
        batch.count = views.size();
        batch.inputs = views.data();
        batch.allocate = Outputs::allocate;
        batch.user = &outputs;
        batch.seed = chain_->next_seed();
        batch.stream = stream;
        const imgpipe_status status =
            imgpipe_run_batch(chain_->context.get(), chain_->pipeline.get(), &batch);
        if (outputs.thrown)
            std::rethrow_exception(outputs.thrown);
        check(status);
    }

    void operator()(cv::InputArray src, cv::OutputArray dst, cv::cuda::Stream &stream) const
    {
        (*this)(src, dst, stream.cudaPtr());
    }

  private:
    std::shared_ptr<detail::Chain> chain_;
};

/* For one use. In a loop keep a Pipeline, which keeps its threads and memory, and draws anew. */
inline void apply(const std::string &chain, cv::InputArray src, cv::OutputArray dst,
                  const Options &options = Options())
{
    const Pipeline pipeline(chain, options);
    pipeline(src, dst);
}

} // namespace imgpipe

#endif
