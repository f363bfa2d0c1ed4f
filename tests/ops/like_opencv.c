#include "tests/ops/like_opencv.h"

#include <stdlib.h>

#include "tests/oracle/oracle.h"

/* Gives the answer the actual sample wherever that is near enough. */
static void take_up_slack(const Answer *answer, const imgpipe_view *actual)
{
    for (int y = 0; y < actual->shape.height; y++) {
        for (int x = 0; x < actual->shape.width; x++) {
            for (int c = 0; c < format_channels(actual->shape.format); c++) {
                const int level = view_get(actual, x, y, c);
                if (abs(level - view_get(&answer->pixels, x, y, c)) <=
                    view_get(&answer->slack, x, y, 0))
                    view_set(&answer->pixels, x, y, c, level);
            }
        }
    }
}

void assert_like_opencv(Executor *executor, const char *op, const imgpipe_view *input)
{
    const size_t mark = test_mark();
    const char *what = test_printf("%.200s on %dx%d %s", op, input->shape.width,
                                   input->shape.height, format_name(input->shape.format));
    Answer answer;
    const char *failure = oracle_apply(op, input, view_blank, &answer);
    if (failure)
        ck_abort_msg("OpenCV could not do %s: %s", what, failure);
    const imgpipe_view actual = view_after(executor, op, input);
    if (answer.slack.data && shape_equal(answer.pixels.shape, actual.shape)) {
        const imgpipe_view plain = view_after(backend_open(BACKEND_REFERENCE, 1), op, input);
        assert_same_pixels(&plain, &actual, test_printf("%s, against the reference", what));
        take_up_slack(&answer, &actual);
    }
    assert_same_pixels(&answer.pixels, &actual, what);
    test_release(mark);
}
