#include "tests/ops/trials.h"

void try_on(TrialRun *run, Extent extent, imgpipe_format format, Painter *paint)
{
    const Trial *trial = &run->trial;
    const imgpipe_shape shape = {extent.width, extent.height,
                                 trial->narrow_only ? format_narrow(format) : format};
    if (trial->most_samples && shape_size(shape) > trial->most_samples)
        return;
    const size_t mark = test_mark();
    const imgpipe_view input = paint(shape, &run->rng);
    assert_like_opencv(run->executor, trial->op ? trial->op : trial->draw(&run->rng, shape),
                       &input);
    test_release(mark);
}

static const Extent TINY[] = {{1, 1}, {1, 9}, {13, 1}, {2, 2}, {5, 4}};

/* Beyond a GPU's small tiles, of 512x32 pixels, and exactly on their edges. */
static const Extent LARGE[] = {{1061, 67}, {75, 263}, {512, 64}};
static const Extent LARGE_IF_LIGHT[] = {{1061, 3}, {9, 70}, {528, 34}};

void run_trial(Backend backend, Trial trial, int turn)
{
    const bool light = test_is_light();
    if (light && backend == BACKEND_CUDA && trial.lighter)
        trial.op = trial.lighter;
    TrialRun run = {backend_open(backend, turn % 2 ? 3 : 1), trial, {(uint64_t)turn}};
    for (int f = light ? turn % 3 : 0; f < FORMAT_COUNT; f += light ? 3 : 1) {
        for (size_t i = 0; i < COUNT_OF(TINY); i++)
            if (!light || i == (f + turn) % COUNT_OF(TINY))
                try_on(&run, TINY[i], ALL_FORMATS[f], view_noise);
        if (!light)
            try_on(&run, (Extent){37, 23}, ALL_FORMATS[f],
                   (f + turn) % 2 ? view_noise : view_scene);
    }
    const Extent *large = light || backend == BACKEND_REFERENCE ? LARGE_IF_LIGHT : LARGE;
    for (int i = 0; i < (int)COUNT_OF(LARGE); i++) {
        const imgpipe_format formats[] = {IMGPIPE_GRAY8, IMGPIPE_RGB8,
                                          ALL_FORMATS[(turn + 5 * i + 3) % FORMAT_COUNT]};
        for (int f = 0; f < (int)COUNT_OF(formats); f++)
            if (!light || f == (i + turn) % 3)
                try_on(&run, large[i], formats[f], view_scene);
    }
}
