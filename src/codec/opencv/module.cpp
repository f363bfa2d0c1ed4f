#include "src/codec/opencv/module.h"

#include <cstdio>
#include <cstring>
#include <exception>
#include <new>
#include <string>
#include <vector>

#include <opencv2/core.hpp>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>

namespace
{

void *allocate_in(OpenCvOutput *output, size_t size)
{
    void *memory = output->allocate(output->owner, size);
    if (!memory)
        throw std::bad_alloc();
    return memory;
}

/* Sets the shape of a Mat, and gives memory for its pixels. */
void *allocate_image(OpenCvOutput *output, int rows, int columns, int type, imgpipe_shape *shape)
{
    const int depth = CV_MAT_DEPTH(type), channels = CV_MAT_CN(type);
    if ((depth != CV_8U && depth != CV_16U) || channels > 4)
        CV_Error(cv::Error::StsUnsupportedFormat,
                 "its pixels are not 1 to 4 unsigned integers of up to 16 bits");
    *shape = {columns, rows,
              format_make(channels | (channels >= 3 ? FORMAT_BGR : 0), depth == CV_16U)};
    return allocate_in(output, static_cast<size_t>(rows) * columns * CV_ELEM_SIZE(type));
}

/*
 * Lets a Mat's first allocation be the caller's buffer, which spares a copy and fresh pages.
 * A Mat made beforehand would not do: 4.6 hands it back untouched when a header is bad.
 */
class Lender : public cv::MatAllocator
{
  public:
    Lender(OpenCvOutput *to, imgpipe_shape *asked) : output(to), shape(asked)
    {
    }

    cv::UMatData *allocate(int dims, const int *sizes, int type, void *data, size_t *steps,
                           cv::AccessFlag access, cv::UMatUsageFlags usage) const override
    try {
        if (!given && !data && dims == 2) {
            data = given = allocate_image(output, sizes[0], sizes[1], type, shape);
            steps[1] = CV_ELEM_SIZE(type);
            steps[0] = steps[1] * sizes[1];
        }
        return standard->allocate(dims, sizes, type, data, steps, access, usage);
    } catch (...) {
        /* A Mat answers an exception by allocating for itself, but gives up on a wrong step. */
        denial = std::current_exception();
        steps[dims - 1] = 0;
        return &nothing;
    }

    bool allocate(cv::UMatData *data, cv::AccessFlag access,
                  cv::UMatUsageFlags usage) const override
    {
        return standard->allocate(data, access, usage);
    }

    void deallocate(cv::UMatData *data) const override
    {
        standard->deallocate(data);
    }

    /* Leaves the pixels in the output. */
    bool decode(const cv::_InputArray &bytes)
    try {
        cv::Mat image;
        image.allocator = this;
        if (cv::imdecode(bytes, cv::IMREAD_UNCHANGED, &image).empty())
            return false;
        if (image.data != given) {
            void *pixels = allocate_image(output, image.rows, image.cols, image.type(), shape);
            image.copyTo(cv::Mat(image.rows, image.cols, image.type(), pixels));
        }
        return true;
    } catch (...) {
        std::rethrow_exception(denial ? denial : std::current_exception());
    }

  private:
    cv::MatAllocator *standard = cv::Mat::getStdAllocator();
    OpenCvOutput *output;
    imgpipe_shape *shape;
    mutable void *given = nullptr;
    mutable std::exception_ptr denial;
    mutable cv::UMatData nothing{this};
};

imgpipe_status refuse(OpenCvOutput *output, imgpipe_status status, const char *reason)
{
    (void)std::snprintf(output->reason, sizeof(output->reason), "%.*s",
                        static_cast<int>(std::strcspn(reason, "\n")), reason);
    return status;
}

/* Turns the exception that is being handled into a status. */
imgpipe_status refuse_exception(OpenCvOutput *output)
{
    try {
        throw;
    } catch (const std::bad_alloc &) {
        return IMGPIPE_ERROR_MEMORY;
    } catch (const cv::Exception &error) {
        if (error.code == cv::Error::StsNoMem)
            return IMGPIPE_ERROR_MEMORY;
        if (error.err.find("CV_IO_MAX_IMAGE") != std::string::npos)
            return refuse(output, IMGPIPE_ERROR_LIMIT,
                          "it has more than 2^30 pixels, or 2^20 on a side");
        return refuse(output, IMGPIPE_ERROR_UNSUPPORTED, error.err.c_str());
    } catch (...) {
        return refuse(output, IMGPIPE_ERROR_UNSUPPORTED, "OpenCV gave no reason");
    }
}

/* haveImageReader would need a file, and each reader in question comes with a writer. */
bool knows(const char *extension)
try {
    return cv::haveImageWriter(std::string(".") + extension);
} catch (...) {
    return false;
}

imgpipe_status decode(const uint8_t *bytes, int size, imgpipe_shape *shape, OpenCvOutput *output)
try {
    if (!Lender(output, shape).decode(cv::_InputArray(bytes, size)))
        return refuse(output, IMGPIPE_ERROR_DAMAGED,
                      "it is damaged, or of a kind that OpenCV " CV_VERSION " does not know");
    return IMGPIPE_OK;
} catch (...) {
    return refuse_exception(output);
}

imgpipe_status encode(const imgpipe_view *view, const char *extension, int quality, bool bilevel,
                      OpenCvOutput *output)
try {
    const imgpipe_shape shape = view->shape;
    const int depth = format_is_16bit(shape.format) ? CV_16U : CV_8U;
    const cv::Mat image(shape.height, shape.width,
                        CV_MAKETYPE(depth, format_channels(shape.format)), view->data);
    const std::string suffix = std::string(".") + extension;
    std::vector<int> parameters;
    if (suffix == ".jpg" && quality)
        parameters = {cv::IMWRITE_JPEG_QUALITY, quality};
    if (suffix == ".webp" && quality)
        parameters = {cv::IMWRITE_WEBP_QUALITY, quality};
    if (suffix == ".png" && bilevel)
        parameters = {cv::IMWRITE_PNG_BILEVEL, 1};

    std::vector<uint8_t> bytes;
    if (!cv::imencode(suffix, image, bytes, parameters) || bytes.empty())
        return refuse(output, IMGPIPE_ERROR_UNSUPPORTED, "OpenCV's encoder refused");
    std::memcpy(allocate_in(output, bytes.size()), bytes.data(), bytes.size());
    return IMGPIPE_OK;
} catch (...) {
    return refuse_exception(output);
}

} // namespace

const void *imgpipe_opencv_open(void)
try {
    static const OpenCvModule functions = {IMGPIPE_VERSION, knows, decode, encode};
    cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
    return &functions;
} catch (...) {
    return nullptr;
}
