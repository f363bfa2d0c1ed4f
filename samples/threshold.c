/* Marks the levels 0 to 60 of a gray image, in device memory that we own: threshold [WIDTH] */
#include "sample.h"

#ifdef HAVE_CUDA
/* Given CUDA views and a stream, the library copies nothing: it queues a kernel and returns. */
static void run_on_gpu(imgpipe_context *gpu, const imgpipe_pipeline *band, const imgpipe_view *gray,
                       const imgpipe_view *mask)
{
    const imgpipe_view gpu_gray = device_view(gray), gpu_mask = device_view(mask);
    cudaStream_t stream;
    check_cuda(cudaStreamCreate(&stream));
    upload(&gpu_gray, gray);
    TIME("GPU, in device memory", {
        check(imgpipe_run(gpu, band, &gpu_gray, &gpu_mask, 1, stream));
        check_cuda(cudaStreamSynchronize(stream));
    });
    download(mask, &gpu_mask);
    check_cuda(cudaStreamDestroy(stream));
    check_cuda(cudaFree(gpu_gray.data));
    check_cuda(cudaFree(gpu_mask.data));
}
#endif

static imgpipe_view draw_gray_picture(int width)
{
    const imgpipe_view colour = draw_picture(width);
    const imgpipe_view gray = host_view(width, colour.shape.height, IMGPIPE_GRAY8);
    imgpipe_pipeline *to_gray;
    check(imgpipe_parse(NULL, "gray", &to_gray));
    check(imgpipe_run(NULL, to_gray, &colour, &gray, 1, NULL));
    imgpipe_pipeline_free(to_gray);
    free(colour.data);
    return gray;
}

int main(int argc, char **argv)
{
    const imgpipe_view gray = draw_gray_picture(size_argument(argc, argv, USUAL_WIDTH, MOST_WIDTH));
    const int width = gray.shape.width, height = gray.shape.height;
    const imgpipe_view expected = host_view(width, height, IMGPIPE_GRAY8);
    const imgpipe_view actual = host_view(width, height, IMGPIPE_GRAY8);
    imgpipe_pipeline *band;
    check(imgpipe_parse(NULL, "inrange:0:60", &band));
    imgpipe_context *gpu = open_gpu();

    printf("The band 0 to 60 of %dx%d gray pixels\n", width, height);
    run_on("cpu", "CPU", band, &gray, &expected);
    if (gpu)
        WITH_CUDA(run_on_gpu(gpu, band, &gray, &actual));
    else
        run_on("reference", "reference", band, &gray, &actual);
    const int mismatch = compare_pixels(&expected, &actual, NULL);

    imgpipe_context_free(gpu);
    imgpipe_pipeline_free(band);
    free(gray.data);
    free(expected.data);
    free(actual.data);
    return mismatch;
}
