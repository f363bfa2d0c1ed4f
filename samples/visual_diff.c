/*
 * Writes visual_diff.png, with pictures side by side and their difference last.
 *
 *     visual_diff [WIDTH]            the input, the CPU's result and the GPU's
 *     visual_diff EXPECTED ACTUAL    any two files
 */
#include <sys/stat.h>

#include "sample.h"

#define CHAIN "gray,blur:5,otsu"
#define OUTPUT "visual_diff.png"

enum { GAP = 8, BACKGROUND = 0x80 };

/* A chain converts each picture, straight into a view of its place on the sheet. */
static void write_sheet(const imgpipe_view *const *pictures, int count)
{
    imgpipe_shape shape = {GAP, 0, IMGPIPE_RGB8};
    for (int i = 0; i < count; i++) {
        shape.width += pictures[i]->shape.width + GAP;
        if (shape.height < pictures[i]->shape.height + 2 * GAP)
            shape.height = pictures[i]->shape.height + 2 * GAP;
    }
    imgpipe_image *sheet;
    imgpipe_pipeline *to_rgb8;
    check(imgpipe_image_new(shape, &sheet));
    check(imgpipe_parse(NULL, "flatten,depth:8,rgb", &to_rgb8));

    imgpipe_view place = *imgpipe_image_view(sheet);
    memset(place.data, BACKGROUND, size_of(&place));
    place.data = (uint8_t *)place.data + GAP * place.stride + 3 * GAP;
    for (int i = 0; i < count; i++) {
        check(imgpipe_output_shape(to_rgb8, pictures[i]->shape, &place.shape));
        check(imgpipe_run(NULL, to_rgb8, pictures[i], &place, 1, NULL));
        place.data = (uint8_t *)place.data + 3 * (place.shape.width + GAP);
    }
    check(imgpipe_write(NULL, sheet, OUTPUT));
    imgpipe_pipeline_free(to_rgb8);
    imgpipe_image_free(sheet);
}

static int compare_devices(int width)
{
    const imgpipe_view input = draw_picture(width);
    const imgpipe_view expected = host_view(width, input.shape.height, IMGPIPE_GRAY8);
    const imgpipe_view actual = host_view(width, input.shape.height, IMGPIPE_GRAY8);
    imgpipe_pipeline *chain;
    check(imgpipe_parse(NULL, CHAIN, &chain));
    imgpipe_context *gpu = open_gpu();

    printf(CHAIN " on %dx%d RGB pixels\n", width, input.shape.height);
    run_on("cpu", "CPU", chain, &input, &expected);
    if (gpu)
        TIME("GPU, with the copies", check(imgpipe_run(gpu, chain, &input, &actual, 1, NULL)));
    else
        run_on("reference", "reference", chain, &input, &actual);
    imgpipe_image *marks;
    const int mismatch = compare_pixels(&expected, &actual, &marks);
    write_sheet((const imgpipe_view *[]){&input, &expected, &actual, imgpipe_image_view(marks)}, 4);
    printf(OUTPUT " shows the input, the CPU's result, the %s's and their difference.\n",
           gpu ? "GPU" : "reference");

    imgpipe_image_free(marks);
    imgpipe_context_free(gpu);
    imgpipe_pipeline_free(chain);
    free(input.data);
    free(expected.data);
    free(actual.data);
    return mismatch;
}

static imgpipe_image *read_input(const char *path)
{
    struct stat input, output;
    if (!stat(path, &input) && !stat(OUTPUT, &output) && input.st_dev == output.st_dev &&
        input.st_ino == output.st_ino)
        die(OUTPUT " is an input, and would be overwritten");
    imgpipe_image *image;
    check(imgpipe_read(NULL, path, &image));
    return image;
}

static int compare_files(const char *expected_path, const char *actual_path)
{
    imgpipe_image *first = read_input(expected_path), *second = read_input(actual_path), *marks;
    const imgpipe_view *expected = imgpipe_image_view(first), *actual = imgpipe_image_view(second);
    const int mismatch = compare_pixels(expected, actual, &marks);
    write_sheet((const imgpipe_view *[]){expected, actual, imgpipe_image_view(marks)}, 3);
    puts(OUTPUT " shows the two files and their difference.");
    imgpipe_image_free(marks);
    imgpipe_image_free(first);
    imgpipe_image_free(second);
    return mismatch;
}

int main(int argc, char **argv)
{
    return argc == 3 ? compare_files(argv[1], argv[2])
                     : compare_devices(size_argument(argc, argv, 640, MOST_WIDTH));
}
