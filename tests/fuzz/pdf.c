/* Any bytes as a PDF. A page that is read must have the shape foretold, and survive a new file. */
#include "src/codec/pdf/pdf.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_PAGES = 4 };

static const CodecOptions options = {.max_pixels = 1 << 16, .kept_scratch = UINT64_MAX};

static bool decode(const Probe *probe, imgpipe_image *image)
{
    Header header;
    Remarks remarks;
    if (codec_inspect(&options, probe, 0, &header) || header.scratch > 1 << 24 ||
        codec_decode(&options, probe, 0, &header, image, &remarks))
        return false;
    REQUIRE(image->view.shape.width == header.shape.width);
    REQUIRE(image->view.shape.height == header.shape.height);
    return true;
}

static void write_and_read(imgpipe_image *image)
{
    Buffer file = {0};
    imgpipe_image again = {0};
    const char *encoder;
    image->metadata.x_dpi = image->metadata.y_dpi = 300;
    REQUIRE(!codec_encode(&options, image, FILE_PDF, &file, &encoder));
    REQUIRE(decode(&(Probe){file.data, file.size, .type = FILE_PDF}, &again));
    REQUIRE(shape_equal(image->view.shape, again.view.shape));
    REQUIRE(!memcmp(image->view.data, again.view.data, shape_size(again.view.shape)));
    image_release(&again);
    buffer_free(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    PdfReader *reader;
    Buffer info = {0}, bytes = {0};
    imgpipe_image image = {0};
    const bool is_scan = !pdf_open(NULL, &(Probe){data, size, .type = FILE_PDF}, &reader) &&
                         !pdf_survey(reader, &(Warnings){0}, &info);
    for (int page = 0; is_scan && page < imin(pdf_page_count(reader), MOST_PAGES); page++) {
        Probe probe;
        if (!pdf_extract(reader, page, &bytes, &probe, &(Margins){0}) && decode(&probe, &image))
            write_and_read(&image);
    }
    pdf_close(reader);
    image_release(&image);
    buffer_free(&info);
    buffer_free(&bytes);
    return 0;
}
