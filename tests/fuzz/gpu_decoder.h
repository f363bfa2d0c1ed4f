/* A file for a decoder on the simulated GPU. What that accepts, the CPU's codec reads alike. */
#ifndef TESTS_FUZZ_GPU_DECODER_H
#define TESTS_FUZZ_GPU_DECODER_H

#include "src/codec/gpu.h"
#include "src/compare/compare.h"
#include "src/engine/device.h"
#include "src/plan/executor.h"
#include "tests/fuzz/fuzz.h"

/* Passes over a file that is not of this type. */
static inline void fuzz_gpu_decoder(const uint8_t *data, size_t size, FileType type)
{
    /* The size chooses the hints, so that an input is a whole file. */
    const CodecOptions options = {.is_reference = true,
                                  .max_pixels = 1 << 16,
                                  .reduction = (int)(size % (MAX_REDUCTION + 1))};
    const Box region = type == FILE_JPEG && size % 3 == 0 ? (Box){0, 0, 1, 1} : (Box){0};
    Probe probe;
    Header header;
    if (probe_bytes(data, size, &probe) || probe.type != type ||
        codec_inspect(&options, &probe, 0, &header) || !gpu_suits_decoding(&options, &header))
        return;

    static Executor *gpu;
    REQUIRE(gpu || !executor_open((Device){DEVICE_CUDA, 0}, 1, &gpu));
    imgpipe_image actual = {0}, expected = {0};
    REQUIRE(!image_reset(&actual, header.shape));
    Decode file = {&probe, actual.view, .metadata = &actual.metadata, .reduction = header.reduction,
                   .region = region};
    REQUIRE(!gpu->decode(gpu, &file, 1, NULL));
    if (file.is_done) {
        Remarks remarks;
        REQUIRE(!codec_decode(&options, &probe, 0, &header, &expected, &remarks));
        REQUIRE(region.width || !compare_views(&expected.view, &actual.view));
        REQUIRE(!strcmp(remarks.warnings.text, file.warnings.text));
        REQUIRE(expected.is_mask == file.is_mask && !remarks.is_partial);
    }
    image_release(&actual);
    image_release(&expected);
}

#endif
