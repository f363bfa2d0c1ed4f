/* 2x + 30 on an image in host memory, which the library copies for the GPU: brightness [WIDTH] */
#include "sample.h"

int main(int argc, char **argv)
{
    const imgpipe_view input = draw_picture(size_argument(argc, argv, USUAL_WIDTH, MOST_WIDTH));
    const int width = input.shape.width, height = input.shape.height;
    const imgpipe_view expected = host_view(width, height, IMGPIPE_RGB8);
    const imgpipe_view actual = host_view(width, height, IMGPIPE_RGB8);
    imgpipe_pipeline *brighten;
    check(imgpipe_parse(NULL, "bc:gain=2:offset=30", &brighten));
    imgpipe_context *gpu = open_gpu();

    printf("2x + 30 on %dx%d RGB pixels\n", width, height);
    run_on("cpu", "CPU", brighten, &input, &expected);
    if (gpu)
        TIME("GPU, with the copies", check(imgpipe_run(gpu, brighten, &input, &actual, 1, NULL)));
    else
        run_on("reference", "reference", brighten, &input, &actual);
    const int mismatch = compare_pixels(&expected, &actual, NULL);

    imgpipe_context_free(gpu);
    imgpipe_pipeline_free(brighten);
    free(input.data);
    free(expected.data);
    free(actual.data);
    return mismatch;
}
