/* Turns one picture black and white: binarise IN OUT */
#include <imgpipe/imgpipe.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    imgpipe_image *image = NULL;
    const int failed = argc != 3 || imgpipe_read(NULL, argv[1], &image) ||
                       imgpipe_apply(NULL, "gray,thresh", image) ||
                       imgpipe_write(NULL, image, argv[2]);
    if (failed)
        (void)fprintf(stderr, "%s\n", argc != 3 ? "usage: binarise IN OUT" : imgpipe_error());
    imgpipe_image_free(image);
    return failed;
}
