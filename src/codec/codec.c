#include "src/codec/codec.h"

#include <inttypes.h>
#include <string.h>

#include "kernels/orientation.h"
#include "src/base/error.h"
#include "src/codec/convert.h"
#include "src/codec/exif.h"
#include "src/codec/gpu.h"
#include "src/codec/heif/boxes.h"
#include "src/codec/labels.h"
#include "src/codec/metadata/keep.h"

/* The direct codec for a type, or else OpenCV. */
static const Codec *choose(FileType type, bool writing, bool only_opencv)
{
    static const Codec *const direct[] = {&jpeg_codec, &png_codec,  &tiff_codec,
                                          &webp_codec, &gif_codec,  &pnm_codec,
                                          &bmp_codec,  &avif_codec, &heif_codec};
    if (pdf_codec.reads & 1U << type) /* which OpenCV does not know */
        return &pdf_codec;
    for (size_t i = 0; i < COUNT_OF(direct) && !only_opencv; i++)
        if ((writing ? direct[i]->writes : direct[i]->reads) & 1U << type)
            return direct[i];
    return &opencv_codec;
}

const Codec *codec_direct_reader(FileType type)
{
    const Codec *codec = choose(type, false, false);
    return codec == &opencv_codec ? NULL : codec;
}

bool gpu_suits_decoding(const CodecOptions *options, const Header *header)
{
    return !options->only_opencv && !options->labels && header->suits_gpu;
}

void header_mark_for_gpu(Header *header, LosslessLoad load)
{
    header->suits_gpu = true;
    header->decode_cost =
        ((double)load.coded_size * load.coded_cost + (double)load.plain_size * load.plain_cost) /
        (double)shape_pixels(header->shape);
    /* Inflate keeps two bytes for each, and its notes on the blocks. */
    header->gpu_scratch = (load.coded_size + load.plain_size) * (load.is_deflated ? 5 : 2) / 2;
}

bool gpu_suits_encoding(const CodecOptions *options, imgpipe_shape shape, FileType type)
{
    const Codec *codec = choose(type, true, options->only_opencv);
    const bool is_subsampled_otherwise =
        format_colours(shape.format) > 1 && options->chroma && options->chroma != 420;
    if (type == FILE_JPEG && (options->progressive || is_subsampled_otherwise))
        return false;
    return !options->labels && codec->gpu_encodes && codec->gpu_encodes(shape) &&
           imax(shape.width, shape.height) <= filetype_traits(type)->max_side;
}

const char *gpu_codec_name(FileType type)
{
    return choose(type, false, false)->gpu_name;
}

static imgpipe_status check_size(const CodecOptions *options, imgpipe_shape shape)
{
    if (shape.width < 1 || shape.height < 1)
        return fail(IMGPIPE_ERROR_DAMAGED, "its header gives it no pixels");
    if (shape_pixels(shape) > options->max_pixels)
        return fail(IMGPIPE_ERROR_LIMIT,
                    "%dx%d is more than the limit of %" PRIu64 " pixels (see --max-pixels)",
                    shape.width, shape.height, options->max_pixels);
    return shape_check(shape);
}

static Probe probe_for(const CodecOptions *options, const Probe *probe)
{
    Probe asking = *probe;
    asking.wants_ids = options->labels;
    asking.is_reference = options->is_reference;
    return asking;
}

/* OpenCV tells neither orientation nor pages, so the direct codec reads the header for it too. */
imgpipe_status codec_inspect(const CodecOptions *options, const Probe *probe, int page,
                             Header *header)
{
    *header = (Header){.orientation = 1, .pages = 1};
    if (options->labels && options->only_opencv)
        return fail(IMGPIPE_ERROR_ARGUMENT, "--labels does not go with --codec opencv");
    const Probe asking = probe_for(options, probe);
    const imgpipe_status status = choose(probe->type, false, false)->inspect(&asking, page, header);
    ((Probe *)probe)->bookmark = asking.bookmark;
    TRY(status);
    if (options->as_stored && header->orientation != 1) {
        header->orientation = 1;
        header->suits_gpu = false; /* which reads the orientation itself */
    }
    if (header->full.width) /* the codec decodes that much, and then crops */
        TRY(check_size(options, header->full));
    header->shape = shape_upright(header->shape, header->orientation);
    header->full = header->shape;
    TRY(check_size(options, header->shape));
    codec_reduce(options, probe, header);
    return IMGPIPE_OK;
}

void codec_reduce(const CodecOptions *options, const Probe *probe, Header *header)
{
    if (!choose(probe->type, false, options->only_opencv)->decode_portion)
        return;
    header->reduction = options->reduction;
    header->shape = shape_reduced(shape_as(header->full, header->shape.format), header->reduction);
}

bool profile_fits(const Buffer *profile, imgpipe_format format)
{
    enum { SPACE_OFFSET = 16, HEADER_SIZE = 128 };
    return profile->size >= HEADER_SIZE &&
           !memcmp(profile->data + SPACE_OFFSET, format_colours(format) == 1 ? "GRAY" : "RGB ", 4);
}

/*
 * malloc keeps what a decoder's library has freed for this thread alone, up to 64 MiB, and
 * malloc_trim does not reach it. So it is taken once more, in blocks, and vacated.
 */
static void vacate_scratch(void)
{
    enum { BLOCK_SIZE = 256 << 10, MOST_BLOCKS = 256 };
    Buffer blocks[MOST_BLOCKS] = {0};
    size_t count = 0;
    while (count < MOST_BLOCKS && !buffer_reserve(&blocks[count], BLOCK_SIZE))
        count++;
    while (count)
        buffer_vacate(&blocks[--count]);
}

imgpipe_status codec_decode(const CodecOptions *options, const Probe *probe, int page,
                            const Header *header, imgpipe_image *image, Remarks *remarks)
{
    const Codec *codec = choose(probe->type, false, options->only_opencv);
    *remarks = (Remarks){.decoder = codec->name};
    const Probe asking = probe_for(options, probe);
    const Portion portion = {header->reduction,
                             stored_region(options->region, header->shape, header->orientation)};
    const imgpipe_status status = codec->decode_portion
                                      ? codec->decode_portion(&asking, portion, image, remarks)
                                      : codec->decode(&asking, page, image, remarks);
    if (header->scratch > options->kept_scratch)
        vacate_scratch();
    TRY(status);
    if (options->labels)
        TRY(labels_restore(image, probe->type, remarks));
    if (!options->as_stored)
        return image_orient(image, header->orientation);
    if (probe->type == FILE_HEIF && boxes_have_orientation(probe))
        warnings_add(&remarks->warnings, "HEIC is turned upright in spite of --no-orient");
    /* The tag stays, as it is still true. */
    exif_erase_thumbnails(&image->metadata.exif);
    exif_set_size(&image->metadata.exif, image->view.shape.width, image->view.shape.height);
    return IMGPIPE_OK;
}

Encoding codec_encoding(const CodecOptions *options, const imgpipe_image *image, FileType type,
                        imgpipe_format format, Metadata *kept)
{
    *kept = image->metadata;
    if (format != IMGPIPE_GRAY8)
        kept->palette.count = 0;
    if (!profile_fits(&kept->profile, kept->palette.count ? IMGPIPE_RGB8 : format))
        kept->profile = (Buffer){0};
    kept->exif = kept->xmp = kept->extended_xmp = kept->iptc = (Buffer){0};
    keep_resolution(options, &image->metadata, &kept->x_dpi, &kept->y_dpi);
    return (Encoding){type,
                      options->quality,
                      image_is_bilevel(image, format),
                      .metadata = kept,
                      .chroma = options->chroma,
                      .progressive = options->progressive};
}

imgpipe_status codec_encode(const CodecOptions *options, const imgpipe_image *image, FileType type,
                            Buffer *bytes, const char **encoder)
{
    const FileTraits *traits = filetype_traits(type);
    const imgpipe_shape shape = image->view.shape;
    if (imax(shape.width, shape.height) > traits->max_side)
        return fail(IMGPIPE_ERROR_UNSUPPORTED,
                    "%dx%d is too large for %s, which allows %d pixels a side", shape.width,
                    shape.height, traits->name, traits->max_side);
    if (options->labels)
        TRY(labels_check_type(type, shape.format));

    const Codec *codec = choose(type, true, options->only_opencv);
    *encoder = codec->name;
    imgpipe_format format = traits->alpha ? shape.format : format_opaque(shape.format);
    format = traits->is_16bit ? format : format_narrow(format);
    format = codec->layout ? codec->layout(format) : format;
    Metadata kept;
    Encoding encoding = codec_encoding(options, image, type, format, &kept);
    encoding.encoder = encoder;
    encoding.is_reference = options->is_reference;
    palette_cover(&kept.palette, &image->view);

    imgpipe_image fitted = {0};
    imgpipe_status status = keep_metadata(options, image, type, &kept, &(Warnings){0});
    if (!status && format != shape.format)
        status = image_convert(&fitted, image, format);
    if (!status)
        status = codec->encode(format == shape.format ? image : &fitted, &encoding, bytes);
    image_release(&fitted);
    keep_release(&kept);
    return status;
}
