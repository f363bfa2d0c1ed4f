/* Holds ops in which a pixel's place matters to OpenCV, on images of many sizes and formats. */
#ifndef TESTS_OPS_TRIALS_H
#define TESTS_OPS_TRIALS_H

#include "tests/ops/like_opencv.h"

/* One op, or one drawn to suit each image. */
typedef struct Trial {
    const char *op;
    const char *(*draw)(Rng *rng, imgpipe_shape shape);
    size_t most_samples; /* of an image, if the op is slow; at 16 bits a sample counts twice */
    bool narrow_only;
    const char *lighter; /* for a light run on a GPU, where a whole warp reads every window */
} Trial;

typedef struct TrialRun {
    Executor *executor;
    Trial trial;
    Rng rng;
} TrialRun;

typedef struct Extent {
    int width, height;
} Extent;

typedef imgpipe_view Painter(imgpipe_shape shape, Rng *rng);

void try_on(TrialRun *run, Extent extent, imgpipe_format format, Painter *paint);

/* Small images take every format. Large ones take the usual two, and the others in turn. */
void run_trial(Backend backend, Trial trial, int turn);

#define FAMILY(name, ...)                                                                          \
    static const Trial name##_trials[] = {__VA_ARGS__};                                            \
    TEST(name, .count = COUNT_OF(name##_trials), .backends = ALL_BACKENDS)                         \
    {                                                                                              \
        run_trial(backend, name##_trials[_i], _i);                                                 \
    }

#define OP(text, ...)                                                                              \
    {                                                                                              \
        .op = text, __VA_ARGS__                                                                    \
    }
#define DRAWN(function)                                                                            \
    {                                                                                              \
        .draw = (function)                                                                         \
    }
#define SLOW .most_samples = 20000
#define SLOWER .most_samples = 3400
#define SLOWEST .most_samples = 20

#endif
