/* Gray through texture memory, with the copies timed apart: gray_texture [WIDTH] */
#include "sample.h"

#ifdef HAVE_CUDA
/*
 * The library's gray kernel reads through a texture object wherever the pixels are aligned for one,
 * as those from cudaMalloc are. Binding it is part of the call, and so of the kernel's time.
 */
static void run_on_gpu(imgpipe_context *gpu, const imgpipe_pipeline *to_gray,
                       const imgpipe_view *colour, const imgpipe_view *gray)
{
    const imgpipe_view gpu_colour = device_view(colour), gpu_gray = device_view(gray);
    TIME("GPU, upload", upload(&gpu_colour, colour));
    TIME("GPU, kernel", check(imgpipe_run(gpu, to_gray, &gpu_colour, &gpu_gray, 1, NULL)));
    TIME("GPU, download", download(gray, &gpu_gray));
    check_cuda(cudaFree(gpu_colour.data));
    check_cuda(cudaFree(gpu_gray.data));
}
#endif

int main(int argc, char **argv)
{
    const imgpipe_view colour = draw_picture(size_argument(argc, argv, USUAL_WIDTH, MOST_WIDTH));
    const int width = colour.shape.width, height = colour.shape.height;
    const imgpipe_view expected = host_view(width, height, IMGPIPE_GRAY8);
    const imgpipe_view actual = host_view(width, height, IMGPIPE_GRAY8);
    imgpipe_pipeline *to_gray;
    check(imgpipe_parse(NULL, "gray", &to_gray));
    imgpipe_context *gpu = open_gpu();

    printf("Gray from %dx%d RGB pixels\n", width, height);
    run_on("cpu", "CPU", to_gray, &colour, &expected);
    if (gpu)
        WITH_CUDA(run_on_gpu(gpu, to_gray, &colour, &actual));
    else
        run_on("reference", "reference", to_gray, &colour, &actual);
    const int mismatch = compare_pixels(&expected, &actual, NULL);

    imgpipe_context_free(gpu);
    imgpipe_pipeline_free(to_gray);
    free(colour.data);
    free(expected.data);
    free(actual.data);
    return mismatch;
}
