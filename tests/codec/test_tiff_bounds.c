/* What TIFF may take of time and memory, and of libtiff's global state. */
#include <pthread.h>
#include <string.h>

#include "src/codec/tiff/tiff.h"
#include "src/engine/options.h"
#include "tests/codec/tiff_files.h"

static uint64_t blank(int x, int y, int sample, int bits)
{
    (void)x, (void)y, (void)sample, (void)bits;
    return 0;
}

static Buffer blank_file(int side, int tile)
{
    return tiff_file("wl", (TiffLayout){PHOTOMETRIC_MINISBLACK, 1, 8,
                                        .compression = COMPRESSION_ADOBE_DEFLATE, .tile = tile,
                                        .width = side, .height = side, .stored = blank});
}

/* Copies of the only directory, which all use the same data. */
static Buffer repeated(Buffer file, int pages)
{
    const size_t first = tiff_get32(file.data + 4);
    const size_t size = (size_t)(tiff_link(file, 0) + 4 - file.data) - first;
    Buffer all = {memcpy(test_alloc(file.size + pages * size), file.data, file.size), file.size, 0};
    for (uint8_t *link = tiff_link(all, 0); --pages; link = all.data + all.size - 4) {
        memcpy(all.data + all.size, file.data + first, size);
        tiff_set32(link, all.size);
        all.size += size;
    }
    return all;
}

TEST(refuses_pages_that_share_much_work, .count = 3)
{
    enum { SIDE = 2048 };
    /* Small pages in a large tile, large pages, and a strip that goes on below the page. */
    const Buffer file = blank_file(_i ? SIDE : 16, _i < 2 ? SIDE : 0);
    if (_i == 2)
        tiff_set32(tiff_value(file, TIFFTAG_IMAGELENGTH), 1);
    Header header;
    ASSERT_OK(coding_inspect(repeated(file, 20), &header));
    ck_assert_int_eq(header.pages, 20);
    ASSERT_FAILS(coding_inspect(repeated(file, 2000), &header), IMGPIPE_ERROR_LIMIT,
                 "limit on work");
}

TEST(refuses_a_page_of_many_tiles_that_lie_mostly_outside)
{
    const Buffer file = blank_file(16, 16);
    tiff_set32(tiff_value(file, TIFFTAG_IMAGEWIDTH), 65520);
    tiff_set32(tiff_value(file, TIFFTAG_TILELENGTH), 65520);
    ASSERT_FAILS(coding_inspect(file, &(Header){0}), IMGPIPE_ERROR_LIMIT, "limit on work");
}

TEST(counts_a_large_tile_as_scratch)
{
    Header header;
    ASSERT_OK(coding_inspect(blank_file(16, 1024), &header));
    ck_assert_uint_ge(header.scratch, 1024 * 1024);
    ASSERT_OK(coding_inspect(blank_file(1024, 16), &header));
    ck_assert_uint_le(header.scratch, 1024);
}

static void add_page(Buffer *file, int width)
{
    const CodecOptions options = options_default().codec;
    const imgpipe_image page = {.view = view_blank((imgpipe_shape){width, 1, IMGPIPE_GRAY8})};
    const char *encoder;
    ASSERT_OK(codec_encode(&options, &page, FILE_TIFF, file, &encoder));
}

/* The chain is broken behind the writer and the reader, which would notice if they walked it. */
TEST(goes_from_page_to_page_without_walking_the_chain)
{
    enum { PAGES = 6 };
    Buffer file = {0};
    for (int i = 1; i <= 3; i++)
        add_page(&file, i);
    const uint32_t third = tiff_get32(tiff_link(file, 1));
    tiff_set32(tiff_link(file, 1), 0);
    for (int i = 4; i <= PAGES; i++)
        add_page(&file, i);
    tiff_set32(tiff_link(file, 1), third);

    const CodecOptions options = options_default().codec;
    Probe probe;
    Header header;
    ASSERT_OK(probe_bytes(file.data, file.size, &probe));
    static const int order[] = {4, 1, 1, 0, 2, 3, 4, 5};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        if (order[i] == 3)
            tiff_set32(tiff_link(file, 0), 0);
        ASSERT_OK(codec_inspect(&options, &probe, order[i], &header));
        ck_assert_int_eq(header.shape.width, order[i] + 1);
        ck_assert_int_eq(header.pages, PAGES);
    }
    buffer_free(&file);
}

static int heard;

static void hear(const char *module, const char *format, va_list args)
{
    (void)module, (void)format, (void)args;
    heard++;
}

static void *complain(void *unused)
{
    TIFFError("another user", "of libtiff");
    return unused;
}

TEST(leaves_other_users_of_libtiff_their_handlers)
{
    Buffer bytes = blank_file(16, 0);
    tiff_set32(tiff_value(bytes, TIFFTAG_IMAGEWIDTH), 0);
    heard = 0;
    const TIFFErrorHandler before = TIFFSetErrorHandler(hear);
    ASSERT_FAILS(coding_read("auto", bytes, 0)->status, IMGPIPE_ERROR_DAMAGED, "scanline size");
    ck_assert_int_eq(heard, 0);

    TiffFile file;
    pthread_t thread;
    ASSERT_OK(tiff_open(&file, &bytes, "rh"));
    ck_assert(!pthread_create(&thread, NULL, complain, NULL) && !pthread_join(thread, NULL));
    tiff_close(&file);
    ck_assert(heard == 1 && !*file.complaint);
    ck_assert(TIFFSetErrorHandler(before) == hear && !TIFFSetErrorHandlerExt(NULL));
}
