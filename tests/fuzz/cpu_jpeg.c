/* Any bytes for the CPU's JPEG kernels. They must read, refuse and write as libjpeg does. */
#include "src/codec/jpeg/jpeg.h"
#include "src/compare/compare.h"
#include "tests/fuzz/fuzz.h"

static void require_same_bytes(Isa isa, const imgpipe_view *view, int quality)
{
    const Encoding encoding = {FILE_JPEG, quality, .metadata = &(Metadata){0}};
    Buffer expected = {0}, actual = {0};
    REQUIRE(!jpeg_encode_with(ISA_PORTABLE, view, &encoding, &expected));
    REQUIRE(!jpeg_encode_with(isa, view, &encoding, &actual));
    REQUIRE(actual.size == expected.size && !memcmp(actual.data, expected.data, actual.size));
    buffer_free(&expected);
    buffer_free(&actual);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const CodecOptions options = {.max_pixels = 1 << 16, .reduction = size % (MAX_REDUCTION + 1)};
    Probe probe;
    Header header;
    if (probe_bytes(data, size, &probe) || probe.type != FILE_JPEG ||
        codec_inspect(&options, &probe, 0, &header) || !header.suits_gpu)
        return 0;

    const Portion portion = {header.reduction,
                             stored_region((Box){0}, header.shape, header.orientation)};
    imgpipe_image expected = {0}, actual = {0};
    Remarks libjpegs = {0};
    const imgpipe_status status =
        jpeg_decode_with(ISA_PORTABLE, &probe, portion, &expected, &libjpegs);
    for (Isa isa = ISA_AVX2; isa <= isa_best(); isa++) {
        Remarks remarks = {0};
        REQUIRE(jpeg_decode_with(isa, &probe, portion, &actual, &remarks) == status);
        REQUIRE(!strcmp(remarks.warnings.text, libjpegs.warnings.text));
        if (!status) {
            REQUIRE(!compare_views(&expected.view, &actual.view));
            require_same_bytes(isa, &actual.view, (int)(size % 101));
        }
    }
    image_release(&expected);
    image_release(&actual);
    return 0;
}
