/* Any bytes for the PNG and TIFF kernels, against libdeflate, libpng and libtiff. */
#include <libdeflate.h>
#include <png.h>

#include "src/codec/png/read.h"
#include "tests/fuzz/gpu_decoder.h"

enum { MAGIC_SIZE = 8, FRAME_SIZE = 12 };

static void mend_adler(uint8_t *stream, size_t size)
{
    static uint8_t lines[1 << 20];
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    REQUIRE(decompressor);
    size_t got;
    if (png_has_zlib_frame(stream, size) &&
        !libdeflate_deflate_decompress(decompressor, stream + ZLIB_HEAD_SIZE,
                                       size - ZLIB_HEAD_SIZE - ADLER_SIZE, lines, sizeof(lines),
                                       &got))
        png_save_uint_32(stream + size - ADLER_SIZE, libdeflate_adler32(1, lines, got));
    libdeflate_free_decompressor(decompressor);
}

/* Otherwise hardly any change would get past the checksums. */
static void mend_sums(uint8_t *file, size_t size)
{
    for (size_t at = MAGIC_SIZE; at + FRAME_SIZE <= size;) {
        const size_t length = load_be32(file + at);
        if (length > size - at - FRAME_SIZE)
            return;
        uint8_t *name = file + at + 4, *data = name + 4;
        if (!memcmp(name, "IDAT", 4))
            mend_adler(data, length);
        png_save_uint_32(data + length, libdeflate_crc32(0, name, 4 + length));
        at += FRAME_SIZE + length;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_gpu_decoder(data, size, FILE_TIFF);
    fuzz_gpu_decoder(data, size, FILE_PNG);
    uint8_t *mended = (uint8_t *)fuzz_text(data, size);
    mend_sums(mended, size);
    if (memcmp(mended, data, size) != 0)
        fuzz_gpu_decoder(mended, size, FILE_PNG);
    free(mended);
    return 0;
}
