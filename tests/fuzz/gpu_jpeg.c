/* Any bytes for the JPEG kernels, against libjpeg. */
#include "tests/fuzz/gpu_decoder.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_gpu_decoder(data, size, FILE_JPEG);
    return 0;
}
