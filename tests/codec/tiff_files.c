#include "tests/codec/tiff_files.h"

#include <string.h>

uint64_t tiff_noise(int x, int y, int sample, int bits)
{
    Rng rng = {(uint64_t)y << 32 | (uint64_t)x << 8 | sample};
    return rng_next(&rng) >> (64 - bits);
}

TIFF *tiff_begin(const char *mode)
{
    TIFFSetWarningHandler(NULL);
    TIFF *tiff = TIFFOpen(scratch_path("made.tif"), mode);
    ck_assert_ptr_nonnull(tiff);
    return tiff;
}

static TiffLayout completed(TiffLayout layout)
{
    layout.width = layout.width ? layout.width : 37;
    layout.height = layout.height ? layout.height : 23;
    layout.strip_rows = layout.strip_rows ? layout.strip_rows : layout.height;
    layout.stored = layout.stored ? layout.stored : tiff_noise;
    return layout;
}

void tiff_set_layout(TIFF *tiff, TiffLayout layout)
{
    layout = completed(layout);
    const int tags[][2] = {
        {TIFFTAG_SUBFILETYPE, layout.subfile_type},
        {TIFFTAG_IMAGEWIDTH, layout.width},
        {TIFFTAG_IMAGELENGTH, layout.height},
        {TIFFTAG_SAMPLESPERPIXEL, layout.samples},
        {TIFFTAG_BITSPERSAMPLE, layout.bits},
        {TIFFTAG_SAMPLEFORMAT, layout.sample_format},
        {TIFFTAG_PLANARCONFIG, layout.planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG},
        {TIFFTAG_COMPRESSION, layout.compression},
        {TIFFTAG_PREDICTOR, layout.predictor},
        {TIFFTAG_FILLORDER, layout.fill_order},
        {TIFFTAG_ORIENTATION, layout.orientation},
        {TIFFTAG_TILEWIDTH, layout.tile},
        {TIFFTAG_TILELENGTH, layout.tile},
        {TIFFTAG_ROWSPERSTRIP, layout.tile ? 0 : layout.strip_rows},
    };
    bool set = TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, layout.photometric);
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        set &= !tags[i][1] || TIFFSetField(tiff, tags[i][0], tags[i][1]);
    const uint16_t kinds[] = {layout.extra_kinds[0], layout.extra_kinds[1]};
    if (layout.extras)
        set &= TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, layout.extras, kinds);
    if (layout.map)
        set &= TIFFSetField(tiff, TIFFTAG_COLORMAP, layout.map, layout.map + (1 << layout.bits),
                            layout.map + (2 << layout.bits));
    if (layout.photometric == PHOTOMETRIC_YCBCR && layout.compression == COMPRESSION_JPEG)
        set &= TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    else if (layout.photometric == PHOTOMETRIC_YCBCR)
        set &= TIFFSetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, 1, 1);
    ck_assert(set);
}

static void pack(uint8_t *row, size_t index, int bits, uint64_t value)
{
    if (bits % 8 == 0)
        memcpy(row + index * bits / 8, &value, bits / 8);
    else
        for (size_t i = 0, at = index * bits; i < (size_t)bits; i++, at++)
            row[at / 8] |= (value >> (bits - 1 - i) & 1) << (7 - at % 8);
}

void tiff_add_page(TIFF *tiff, TiffLayout layout)
{
    layout = completed(layout);
    tiff_set_layout(tiff, layout);
    const int across = layout.tile ? layout.tile : layout.width;
    const int down = layout.tile ? layout.tile : layout.strip_rows;
    const int together = layout.planar ? 1 : layout.samples;
    const size_t row_size = ceil_div((size_t)across * together * layout.bits, 8);
    uint8_t *block = test_alloc(row_size * down);
    for (int plane = 0, number = 0; plane < layout.samples; plane += together)
        for (int top = 0; top < layout.height; top += down)
            for (int left = 0; left < layout.width; left += across) {
                const int rows = layout.tile ? down : imin(down, layout.height - top);
                memset(block, 0, row_size * rows);
                for (int y = 0; y < rows; y++)
                    for (int i = 0; i < across * together; i++)
                        pack(block + y * row_size, i, layout.bits,
                             layout.stored(left + i / together, top + y, plane + i % together,
                                           layout.bits));
                if ((layout.tile ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(
                        tiff, number++, block, (tmsize_t)row_size * rows) < 0)
                    ck_abort_msg("libtiff can't write this layout");
            }
    ck_assert(TIFFWriteDirectory(tiff));
}

Buffer tiff_end(TIFF *tiff)
{
    TIFFClose(tiff);
    return get_bytes("made.tif");
}

Buffer tiff_file(const char *mode, TiffLayout layout)
{
    TIFF *tiff = tiff_begin(mode);
    tiff_add_page(tiff, layout);
    return tiff_end(tiff);
}

uint32_t tiff_get32(const uint8_t *at)
{
    return at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
}

void tiff_set32(uint8_t *at, uint32_t value)
{
    for (int i = 0; i < 4; i++)
        at[i] = (uint8_t)(value >> 8 * i);
}

uint8_t *tiff_link(Buffer file, int directory)
{
    uint8_t *link = file.data + 4;
    for (int i = 0; i <= directory; i++) {
        uint8_t *start = file.data + tiff_get32(link);
        link = start + 2 + 12 * *start;
    }
    return link;
}

uint8_t *tiff_value(Buffer file, int tag)
{
    uint8_t *entry = file.data + tiff_get32(file.data + 4) + 2;
    while ((int)(tiff_get32(entry) & 0xffff) != tag) {
        entry += 12;
        ck_assert(entry < tiff_link(file, 0));
    }
    return entry + 8;
}
