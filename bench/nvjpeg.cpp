#include "bench/codec.hpp"

#ifdef HAVE_NVJPEG

#include <map>

#include <nvjpeg.h>

namespace
{

void check_call(nvjpegStatus_t status, const std::string &call)
{
    if (status != NVJPEG_STATUS_SUCCESS)
        throw std::runtime_error(call.substr(0, call.find('(')) + " gave status " +
                                 std::to_string(status));
}

#define NVJPEG(call) check_call(call, #call)

using Handle = std::shared_ptr<nvjpegHandle>;

/* Threads share a handle, as nvJPEG's manual advises. */
Handle shared_handle(nvjpegBackend_t backend)
{
    static std::map<nvjpegBackend_t, std::weak_ptr<nvjpegHandle>> handles;
    Handle handle = handles[backend].lock();
    if (!handle) {
        nvjpegHandle_t created = nullptr;
        NVJPEG(nvjpegCreateEx(backend, nullptr, nullptr, 0, &created));
        handles[backend] = handle = {created, nvjpegDestroy};
    }
    return handle;
}

nvjpegImage_t image_of(const imgpipe_view &view)
{
    return {{static_cast<uint8_t *>(view.data)}, {static_cast<size_t>(view.stride)}};
}

Coder open_decoder(nvjpegBackend_t backend, Corpus &corpus, size_t batch)
{
    const Handle handle = shared_handle(backend);
    nvjpegJpegState_t new_state = nullptr;
    NVJPEG(nvjpegJpegStateCreate(handle.get(), &new_state));
    const std::shared_ptr<nvjpegJpegState> state(
        new_state, [handle](nvjpegJpegState_t old) { nvjpegJpegStateDestroy(old); });
    NVJPEG(nvjpegDecodeBatchedInitialize(handle.get(), new_state, static_cast<int>(batch), 1,
                                         NVJPEG_OUTPUT_RGBI));
    return [=, &corpus, stream = new_stream()](size_t first) {
        std::vector<nvjpegImage_t> images(batch);
        for (size_t i = 0; i < batch; i++)
            images[i] = image_of(corpus.images[first + i]);
        NVJPEG(nvjpegDecodeBatched(handle.get(), state.get(),
                                   reinterpret_cast<const uint8_t *const *>(&corpus.files[first]),
                                   &corpus.sizes[first], images.data(), stream.get()));
        cuda(cudaStreamSynchronize(stream.get()));
    };
}

Coder open_encoder(Corpus &corpus, size_t /* batch: it takes one image at a time */)
{
    const Handle handle = shared_handle(NVJPEG_BACKEND_DEFAULT);
    const auto stream = new_stream();
    nvjpegEncoderState_t new_state = nullptr;
    NVJPEG(nvjpegEncoderStateCreate(handle.get(), &new_state, stream.get()));
    const std::shared_ptr<nvjpegEncoderState> state(
        new_state, [handle](nvjpegEncoderState_t old) { nvjpegEncoderStateDestroy(old); });
    nvjpegEncoderParams_t new_params = nullptr;
    NVJPEG(nvjpegEncoderParamsCreate(handle.get(), &new_params, stream.get()));
    const std::shared_ptr<nvjpegEncoderParams> params(
        new_params, [handle](nvjpegEncoderParams_t old) { nvjpegEncoderParamsDestroy(old); });
    NVJPEG(nvjpegEncoderParamsSetQuality(new_params, ENCODING_QUALITY, stream.get()));
    NVJPEG(nvjpegEncoderParamsSetSamplingFactors(new_params, NVJPEG_CSS_420, stream.get()));
    NVJPEG(nvjpegEncoderParamsSetOptimizedHuffman(new_params, 0, stream.get()));

    return [=, &corpus](size_t index) {
        const imgpipe_view &view = corpus.images[index];
        const nvjpegImage_t image = image_of(view);
        NVJPEG(nvjpegEncodeImage(handle.get(), state.get(), params.get(), &image, NVJPEG_INPUT_RGBI,
                                 view.shape.width, view.shape.height, stream.get()));
        size_t size = 0;
        NVJPEG(
            nvjpegEncodeRetrieveBitstream(handle.get(), state.get(), nullptr, &size, stream.get()));
        Encoded &file = corpus.encoded[index];
        if (file.size != size) /* it may keep its buffer from pass to pass */
            file = {{new uint8_t[size], std::default_delete<uint8_t[]>()}, size};
        NVJPEG(nvjpegEncodeRetrieveBitstream(handle.get(), state.get(), file.data.get(), &size,
                                             stream.get()));
        cuda(cudaStreamSynchronize(stream.get()));
    };
}

} // namespace

std::vector<Contender> nvjpeg_decoders()
{
    const auto on = [](nvjpegBackend_t backend) {
        return [=](Corpus &corpus, size_t batch) { return open_decoder(backend, corpus, batch); };
    };
    return {{"nvJPEG hardware", 1, 256, on(NVJPEG_BACKEND_HARDWARE)},
            {"nvJPEG hardware", 1, 32, on(NVJPEG_BACKEND_HARDWARE)},
            {"nvJPEG hardware", 4, 64, on(NVJPEG_BACKEND_HARDWARE)},
            {"nvJPEG CUDA", 1, 256, on(NVJPEG_BACKEND_GPU_HYBRID)},
            {"nvJPEG CUDA", 8, 128, on(NVJPEG_BACKEND_GPU_HYBRID)},
            {"nvJPEG hybrid", 16, 8, on(NVJPEG_BACKEND_HYBRID)}};
}

std::vector<Contender> nvjpeg_encoders()
{
    return {{"nvJPEG", 1, 1, open_encoder},
            {"nvJPEG", 8, 1, open_encoder},
            {"nvJPEG", 16, 1, open_encoder}};
}

#else

std::vector<Contender> nvjpeg_decoders()
{
    return {};
}

std::vector<Contender> nvjpeg_encoders()
{
    return {};
}

#endif
