#include "tests/harness/golden.h"

#include <stdlib.h>

#include "src/compare/picture.h"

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

imgpipe_status golden_check(const char *path, const imgpipe_view *actual, const char *folder)
{
    const Comparison comparison = comparison_of(test_read(path), actual, NULL);
    Difference found;
    const imgpipe_status status = compare(&comparison, &found);
    if (status)
        pictures_leave(&comparison, folder, path);
    return status;
}

void assert_golden(Executor *executor, Backend backend, const char *input_path, const char *chain,
                   const char *path)
{
    const imgpipe_view actual = view_after(executor, chain, test_read(input_path));
    if (backend == BACKEND_REFERENCE && golden_renews())
        renew(&actual, path);
    const char *folder = build_path(test_printf("golden-failures/%s", backend_name(backend)));
    ck_assert_msg(!golden_check(path, &actual, folder), "%s: %s", path, imgpipe_error());
}
