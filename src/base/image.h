/* Pixels that the library owns. A zeroed image is empty, and an image can be used again. */
#ifndef BASE_IMAGE_H
#define BASE_IMAGE_H

#include "src/base/buffer.h"
#include "src/base/view.h"

/* PNG's chunks that describe colour, as they are stored. */
typedef enum ColourTag {
    COLOUR_CICP,
    COLOUR_SRGB,
    COLOUR_GAMA,
    COLOUR_CHRM,
    COLOUR_MDCV,
    COLOUR_CLLI,
    COLOUR_TAG_COUNT
} ColourTag;

typedef struct ColourTags {
    bool has[COLOUR_TAG_COUNT];
    uint8_t data[COLOUR_TAG_COUNT][32];
} ColourTags;

enum { PALETTE_SIZE = 256 };

/* The colours in which class ids are shown. */
typedef struct Palette {
    int count;
    uint8_t rgb[PALETTE_SIZE][3];
    int alpha_count; /* the entries after these are opaque */
    uint8_t alpha[PALETTE_SIZE];
} Palette;

static inline void palette_add(Palette *palette, uint8_t red, uint8_t green, uint8_t blue)
{
    if (palette->count == PALETTE_SIZE)
        return;
    uint8_t *entry = palette->rgb[palette->count++];
    entry[0] = red;
    entry[1] = green;
    entry[2] = blue;
}

/* What goes from an input file to its output, beside the pixels. */
typedef struct Metadata {
    double x_dpi, y_dpi; /* 0 if not known */
    Buffer profile;      /* ICC; empty if there is none */
    Buffer exif; /* from its TIFF header on, with the image's own size and no thumbnail; or empty */
    Buffer xmp, iptc;      /* a packet in UTF-8, and IIM's datasets: as they were read */
    Buffer extended_xmp;   /* a second packet, for what one of JPEG's segments could not hold */
    double x_zoom, y_zoom; /* how many pixels stand for one of the file's; 0 for 1 */
    ColourTags colour;
    Palette palette; /* empty unless the pixels are its indices */
} Metadata;

struct imgpipe_image {
    imgpipe_view view; /* packed, and in `pixels` unless it is in CUDA memory */
    Buffer pixels;
    Metadata metadata;
    bool is_mask; /* every sample is 0 or 255 */
};

/* Gives the image a shape, pixels that are not yet set, and no metadata. */
imgpipe_status image_reset(imgpipe_image *image, imgpipe_shape shape);

/* The same for an image whose `pixels` were filled before its shape was known. */
imgpipe_status image_adopt_pixels(imgpipe_image *image, imgpipe_shape shape);

/* The same for one whose pixels are in CUDA memory at `reserved`, unless that is NULL. */
imgpipe_status image_reset_at(imgpipe_image *image, imgpipe_shape shape, uint8_t *reserved);

/* To an image that has just been reset. The size in its Exif stays that of `from`. */
imgpipe_status image_copy_metadata(imgpipe_image *to, const imgpipe_image *from);

/* Whether it takes one bit a pixel, once it is in this format. */
static inline bool image_is_bilevel(const imgpipe_image *image, imgpipe_format format)
{
    return image->is_mask && format == IMGPIPE_GRAY8;
}

/* Frees what the image holds, and leaves it empty. */
void image_release(imgpipe_image *image);

/* Puts `result` in the image's place if `status` is good, and frees whichever is left over. */
imgpipe_status image_replace(imgpipe_image *image, imgpipe_image *result, imgpipe_status status);

/* For an image on the heap, or NULL. */
void image_free(imgpipe_image *image);

#endif
