#include "tests/golden.h"

#include <stdlib.h>

#include "src/compare/compare.h"

bool golden_renews(void)
{
    return getenv("RENEW_GOLDEN");
}

static void renew(const imgpipe_view *pixels, const char *path)
{
    imgpipe_image *image = NULL;
    ASSERT_OK(imgpipe_image_new(pixels->shape, &image));
    view_copy(imgpipe_image_view(image), pixels);
    ASSERT_OK(imgpipe_write(NULL, image, path));
    imgpipe_image_free(image);
}

void assert_golden(Executor *executor, Backend backend, const char *input_path, const char *chain,
                   const char *path)
{
    const imgpipe_view actual = view_after(executor, chain, test_read(input_path));
    if (backend == BACKEND_REFERENCE && golden_renews())
        renew(&actual, path);
    ck_assert_msg(!compare_views(test_read(path), &actual), "%s: %s", path, imgpipe_error());
}
