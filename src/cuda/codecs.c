#include "src/cuda/codecs.h"

extern const CudaDecoder cuda_jpeg_decoder, cuda_png_decoder, cuda_tiff_decoder;
extern const CudaEncoder cuda_jpeg_encoder, cuda_png_encoder;

const CudaDecoder *const cuda_decoders[] = {&cuda_jpeg_decoder, &cuda_png_decoder,
                                            &cuda_tiff_decoder, NULL};
const CudaEncoder *const cuda_encoders[] = {&cuda_jpeg_encoder, &cuda_png_encoder, NULL};
