/* WebP through libwebp. */
#include <string.h>
#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include "src/base/error.h"
#include "src/codec/codec.h"
#include "src/codec/exif.h"

#define refuse(status, ...) fail(status, "can't read this WebP: " __VA_ARGS__)

/* ---- Reading ---- */

/* The parts of a file that matter. They point into its bytes. */
typedef struct WebpFile {
    imgpipe_shape canvas;
    WebPIterator frame; /* the first */
    WebPData profile, exif, xmp;
} WebpFile;

static WebPData find_chunk(const WebPDemuxer *demuxer, const char *name)
{
    WebPChunkIterator found;
    if (!WebPDemuxGetChunk(demuxer, name, 1, &found))
        return (WebPData){0};
    const WebPData chunk = found.chunk;
    WebPDemuxReleaseChunkIterator(&found);
    return chunk;
}

static bool fills_canvas(const WebpFile *file)
{
    return file->frame.width == file->canvas.width && file->frame.height == file->canvas.height;
}

static imgpipe_status parse(const Probe *probe, WebpFile *file)
{
    enum { RIFF_SIZE = 4, RIFF_CONTENT = 8 };
    if (probe_field(probe, RIFF_SIZE, 4, false) > probe->size - RIFF_CONTENT)
        return refuse(IMGPIPE_ERROR_DAMAGED, "the file is cut short");
    WebPDemuxer *demuxer = WebPDemux(&(WebPData){probe->bytes, probe->size});
    const bool has_frame = demuxer && WebPDemuxGetFrame(demuxer, 1, &file->frame);
    if (has_frame) {
        file->canvas.width = (int)WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_WIDTH);
        file->canvas.height = (int)WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_HEIGHT);
        file->canvas.format =
            file->frame.has_alpha || !fills_canvas(file) ? IMGPIPE_RGBA8 : IMGPIPE_RGB8;
        file->profile = find_chunk(demuxer, "ICCP");
        file->xmp = find_chunk(demuxer, "XMP ");
        file->exif = find_chunk(demuxer, "EXIF");
        const size_t prefix = exif_prefix_size(file->exif.bytes, file->exif.size);
        if (prefix)
            file->exif = (WebPData){file->exif.bytes + prefix, file->exif.size - prefix};
        WebPDemuxReleaseIterator(&file->frame);
    }
    WebPDemuxDelete(demuxer);
    return has_frame ? IMGPIPE_OK : refuse(IMGPIPE_ERROR_DAMAGED, "its chunks are damaged");
}

static bool is_lossy(const WebPIterator *frame)
{
    enum { LOSSY = 1 };
    WebPBitstreamFeatures features = {0};
    (void)WebPGetFeatures(frame->fragment.bytes, frame->fragment.size, &features);
    return features.format == LOSSY;
}

/* Lossless data is decoded to 32 bits a pixel first, and so may be the alpha of lossy data. */
static uint64_t scratch_size(const WebPIterator *frame)
{
    const uint64_t pixels = (uint64_t)frame->width * (uint64_t)frame->height;
    return !is_lossy(frame) ? 4 * pixels : frame->has_alpha ? 5 * pixels : 0;
}

static imgpipe_status inspect(const Probe *probe, int page, Header *header)
{
    (void)page;
    WebpFile file;
    TRY(parse(probe, &file));
    header->shape = file.canvas;
    header->scratch = scratch_size(&file.frame);
    header->is_lossy = is_lossy(&file.frame);
    header->orientation = exif_orientation(file.exif.bytes, file.exif.size);
    return IMGPIPE_OK;
}

/* The demuxer has checked that the frame lies within the canvas. */
static imgpipe_status draw_frame(const WebPIterator *frame, const imgpipe_view *canvas)
{
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        return refuse(IMGPIPE_ERROR_UNSUPPORTED, "libwebp is of another version");
    const size_t start = (size_t)frame->y_offset * view_pitch(canvas) +
                         (size_t)frame->x_offset * format_pixel_size(canvas->shape.format);
    config.output.colorspace = format_has_alpha(canvas->shape.format) ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = true;
    config.output.u.RGBA = (WebPRGBABuffer){view_row(canvas, 0) + start, (int)canvas->stride,
                                            shape_size(canvas->shape) - start};
    const VP8StatusCode code = WebPDecode(frame->fragment.bytes, frame->fragment.size, &config);
    WebPFreeDecBuffer(&config.output);
    if (code == VP8_STATUS_OUT_OF_MEMORY)
        return fail_memory();
    return code ? refuse(IMGPIPE_ERROR_DAMAGED, "its compressed data is damaged") : IMGPIPE_OK;
}

static imgpipe_status decode(const Probe *probe, int page, imgpipe_image *image, Remarks *remarks)
{
    (void)page;
    WebpFile file;
    TRY(parse(probe, &file));
    TRY(image_reset(image, file.canvas));
    TRY(buffer_append(&image->metadata.profile, file.profile.bytes, file.profile.size));
    TRY(buffer_append(&image->metadata.exif, file.exif.bytes, file.exif.size));
    TRY(buffer_append(&image->metadata.xmp, file.xmp.bytes, file.xmp.size));
    remarks->is_partial = file.frame.num_frames > 1;
    if (remarks->is_partial)
        warnings_add(&remarks->warnings, "only the first frame of the animation was read");
    if (!fills_canvas(&file))
        memset(image->pixels.data, 0, image->pixels.size);
    return draw_frame(&file.frame, &image->view);
}

/* ---- Writing ---- */

static imgpipe_format layout(imgpipe_format format)
{
    return format_colours(format) == 3 ? format : format_make(3 + format_has_alpha(format), false);
}

static bool import(WebPPicture *picture, const imgpipe_view *view)
{
    static __typeof__(WebPPictureImportRGB) *const by_order_and_alpha[2][2] = {
        {WebPPictureImportRGB, WebPPictureImportRGBA},
        {WebPPictureImportBGR, WebPPictureImportBGRA}};
    const imgpipe_format format = view->shape.format;
    picture->width = view->shape.width;
    picture->height = view->shape.height;
    return by_order_and_alpha[format_is_bgr(format)][format_has_alpha(format)](picture, view->data,
                                                                               (int)view->stride);
}

static int append(const uint8_t *data, size_t size, const WebPPicture *picture)
{
    return !buffer_append(picture->custom_ptr, data, size);
}

/* The settings are those of libwebp's simple calls, which OpenCV uses, except for `exact`. */
static imgpipe_status compress(const imgpipe_view *view, int quality, Buffer *bytes)
{
    enum { LOSSLESS_EFFORT = 70 };
    WebPConfig config;
    WebPPicture picture;
    if (!WebPConfigPreset(&config, WEBP_PRESET_DEFAULT, quality ? quality : LOSSLESS_EFFORT) ||
        !WebPPictureInit(&picture))
        return fail(IMGPIPE_ERROR_UNSUPPORTED, "libwebp is of another version");
    config.lossless = config.exact = picture.use_argb = !quality;
    picture.writer = append;
    picture.custom_ptr = bytes;
    const bool done = import(&picture, view) && WebPEncode(&config, &picture);
    const WebPEncodingError code = picture.error_code;
    WebPPictureFree(&picture);
    if (code == VP8_ENC_ERROR_PARTITION0_OVERFLOW || code == VP8_ENC_ERROR_PARTITION_OVERFLOW)
        return fail(IMGPIPE_ERROR_UNSUPPORTED,
                    "the image has more detail than lossy WebP can hold at quality %d", quality);
    return done ? IMGPIPE_OK : fail_memory();
}

static bool set_chunk(WebPMux *mux, const char *name, const Buffer *content)
{
    return !content->size || WebPMuxSetChunk(mux, name, &(WebPData){content->data, content->size},
                                             false) == WEBP_MUX_OK;
}

static imgpipe_status add_metadata(const Metadata *metadata, Buffer *bytes)
{
    WebPMux *mux = WebPMuxCreate(&(WebPData){bytes->data, bytes->size}, false);
    WebPData whole = {0};
    const bool done = mux && set_chunk(mux, "ICCP", &metadata->profile) &&
                      set_chunk(mux, "EXIF", &metadata->exif) &&
                      set_chunk(mux, "XMP ", &metadata->xmp) &&
                      WebPMuxAssemble(mux, &whole) == WEBP_MUX_OK;
    WebPMuxDelete(mux);
    bytes->size = 0;
    const imgpipe_status status =
        done ? buffer_append(bytes, whole.bytes, whole.size) : fail_memory();
    WebPDataClear(&whole);
    return status;
}

static imgpipe_status encode(const imgpipe_image *image, const Encoding *encoding, Buffer *bytes)
{
    const Metadata *metadata = encoding->metadata;
    TRY(compress(&image->view, encoding->quality, bytes));
    return metadata->profile.size || metadata->exif.size || metadata->xmp.size
               ? add_metadata(metadata, bytes)
               : IMGPIPE_OK;
}

const Codec webp_codec = {
    .name = "libwebp",
    .reads = 1U << FILE_WEBP,
    .writes = 1U << FILE_WEBP,
    .inspect = inspect,
    .decode = decode,
    .layout = layout,
    .encode = encode,
};
