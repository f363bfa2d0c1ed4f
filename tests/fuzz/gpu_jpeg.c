/* Any bytes for the JPEG kernels, on the simulated GPU. What they accept, libjpeg reads alike. */
#include "src/codec/gpu.h"
#include "src/compare/compare.h"
#include "src/engine/device.h"
#include "src/plan/executor.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const CodecOptions options = {.max_pixels = 1 << 16};
    Probe probe;
    Header header;
    if (probe_bytes(data, size, &probe) || probe.type != FILE_JPEG ||
        codec_inspect(&options, &probe, 0, &header) || !gpu_suits_decoding(&options, &header))
        return 0;

    static Executor *gpu;
    REQUIRE(gpu || !executor_open((Device){DEVICE_CUDA, 0}, 1, &gpu));
    imgpipe_image actual = {0}, expected = {0};
    REQUIRE(!image_reset(&actual, header.shape));
    Decode file = {&probe, actual.view, .metadata = &actual.metadata};
    REQUIRE(!gpu->decode(gpu, &file, 1, NULL));
    if (file.is_done) {
        Remarks remarks;
        REQUIRE(!codec_decode(&options, &probe, 0, &header, &expected, &remarks));
        REQUIRE(!compare_views(&expected.view, &actual.view));
        REQUIRE(!strcmp(remarks.warnings.text, file.warnings.text));
    }
    image_release(&actual);
    image_release(&expected);
    return 0;
}
