#include "src/codec/codec.h"

#include "src/core/error.h"

/* The first that takes a type gets it. The last takes them all. */
static const Codec *const codecs[] = {&opencv_codec};

static const Codec *choose(FileType type, bool writing)
{
    for (size_t i = 0; i + 1 < COUNT_OF(codecs); i++)
        if ((writing ? codecs[i]->writes : codecs[i]->reads) & 1U << type)
            return codecs[i];
    return codecs[COUNT_OF(codecs) - 1];
}

imgpipe_status codec_decode(const Probe *probe, int page, imgpipe_image *image,
                            const char **decoder)
{
    const Codec *codec = choose(probe->type, false);
    *decoder = codec->name;
    return codec->decode(probe, page, image);
}

imgpipe_status codec_encode(const Options *options, const imgpipe_image *image, FileType type,
                            Buffer *bytes, const char **encoder)
{
    const FileTraits *traits = filetype_traits(type);
    const imgpipe_shape shape = image->view.shape;
    if (imax(shape.width, shape.height) > traits->max_side)
        return fail(IMGPIPE_ERROR_UNSUPPORTED,
                    "%dx%d is too large for %s, which allows %d pixels a side", shape.width,
                    shape.height, traits->name, traits->max_side);

    const Codec *codec = choose(type, true);
    *encoder = codec->name;
    imgpipe_format format = traits->alpha ? shape.format : format_opaque(shape.format);
    format = codec->layout(traits->wide ? format : format_narrow(format));
    const Encoding encoding = {type, options->quality,
                               .bilevel = image->is_mask && format == IMGPIPE_GRAY8};
    if (format == shape.format)
        return codec->encode(image, &encoding, bytes);

    imgpipe_image fitted = {0};
    imgpipe_status status = image_convert(&fitted, image, format);
    if (!status)
        status = codec->encode(&fitted, &encoding, bytes);
    image_release(&fitted);
    return status;
}
