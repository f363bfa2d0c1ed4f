/* The ops that scale and move, on every backend, against OpenCV itself. */
#include "tests/ops/trials.h"

FAMILY(resize, OP("resize:50%:auto"), OP("resize:25%:area"), OP("resize:37%:area"),
       OP("resize:93%:auto"), OP("resize:100%:linear"), OP("resize:50%:linear"),
       OP("resize:61%:linear"), OP("resize:200%:auto", SLOW), OP("resize:117%:linear"),
       OP("resize:150%:area", SLOW), OP("resize:33%:nearest"), OP("resize:130%:nearest"),
       OP("resize:1x1:area"), OP("resize:3x100:auto"), OP("resize:300x2:area"),
       OP("resize:20x:auto"), OP("resize:x3:linear"), OP("resize:37%:area:weighted"),
       OP("resize:100%:linear:weighted"), OP("resize:140%:linear:weighted", SLOW), OP("fit:30x20"),
       OP("fit:200x200"))

FAMILY(sizes, OP("resize:37%:pil-lanczos"), OP("resize:100%:pil-bicubic"), OP("resize:100%:cubic"),
       OP("resize:1x1:pil-bicubic"), OP("resize:60%:pil-bilinear:separate"),
       OP("resize:110%:cubic:weighted"), OP("resize:9%:lanczos4"), OP("fit:30x20:pil-lanczos"),
       OP("fit:30x20:nearest-exact"), OP("cover:9x7:pil-lanczos"), OP("cover:5x8:cubic"),
       OP("shorter:3:pil-bilinear"), OP("letterbox:41x30:114"), OP("letterbox:8x8:255/0/9"),
       OP("centercrop:6x3"), OP("centercrop:40x20"))

typedef struct Lengths {
    int from, to;
} Lengths;

/* Whole ratios have code of their own, and rounding decides which are whole. */
static Lengths draw_lengths(Rng *rng, int kind, int most)
{
    const int a = rng_int(rng, 1, most), b = rng_int(rng, 1, most);
    const int factor = kind == 0 ? 2 : rng_int(rng, 1, rng_int(rng, 0, 5) ? 5 : imin(most, 100));
    const int part = imax(a / factor, 1);
    if (kind <= 1)
        return (Lengths){part * factor, part};
    return kind == 2 ? (Lengths){imax(a, b), imin(a, b)} : (Lengths){a, b};
}

static const char *const filters[] = {"area",        "linear",        "nearest",     "cubic",
                                      "lanczos4",    "nearest-exact", "pil-nearest", "pil-bilinear",
                                      "pil-bicubic", "pil-lanczos"};

TEST(resize_between_many_sizes, .count = COUNT_OF(filters), .backends = ALL_BACKENDS)
{
    TrialRun run = {backend_open(backend, _i % 3 + 1), .rng = {(uint64_t)_i}};
    for (int i = 0; i < (test_is_light() ? 24 : _i < 3 ? 720 : 160); i++) {
        const int kind = i % 4, shape = rng_int(&run.rng, 0, 9);
        const Lengths x = draw_lengths(&run.rng, kind, shape == 0 ? 1300 : shape == 1 ? 6 : 60);
        const Lengths y = draw_lengths(&run.rng, kind, shape == 0 ? 6 : shape == 1 ? 700 : 40);
        const int format = i / 4 % 2 ? rng_int(&run.rng, 0, FORMAT_COUNT - 1) : i / 8 % 2 * 2;
        run.trial.op = test_printf("resize:%dx%d:%s", x.to, y.to, filters[_i]);
        try_on(&run, (Extent){x.from, y.from}, ALL_FORMATS[format], view_noise);
    }
}

static const char *draw_crop(Rng *rng, imgpipe_shape shape)
{
    const int width = rng_int(rng, 1, shape.width), height = rng_int(rng, 1, shape.height);
    if (rng_int(rng, 0, 1))
        return test_printf("crop:%dx%d:centre:centre", width, height);
    const int x = rng_int(rng, 0, shape.width - width), y = rng_int(rng, 0, shape.height - height);
    return test_printf("crop:%dx%d:%d:%d", width, height, x, y);
}

static const char *draw_pad(Rng *rng, imgpipe_shape shape)
{
    static const char *const colours[] = {"clear", "white", "black", "10/200/77.5"};
    const int width = shape.width + rng_int(rng, 0, 70), height = shape.height + rng_int(rng, 0, 9);
    return test_printf("pad:%dx%d:%s", width, height, colours[rng_int(rng, 0, 3)]);
}

FAMILY(moves, DRAWN(draw_crop), DRAWN(draw_crop), DRAWN(draw_pad), DRAWN(draw_pad), OP("trim:60"),
       OP("flip:h"), OP("flip:v"), OP("rotate:90:clear"), OP("rotate:180:white"),
       OP("rotate:270:clear"), OP("rotate:-90:clear"), OP("rotate:0:clear"),
       OP("rotate:-360:clear"))

FAMILY(turns, OP("rotate:1.5:white"), OP("rotate:-0.01:clear", SLOW),
       OP("rotate:45:clear", .most_samples = 3000), OP("rotate:100:255/128/0", SLOW),
       OP("rotate:-187.3:black", SLOW), OP("rotate:-7:white:same"), OP("rotate:90:white:same"),
       OP("rotate:180:white:same"))

/* Half have round numbers, whose spots are often ties. */
static const char *draw_warp(Rng *rng, imgpipe_shape shape, bool is_affine)
{
    static const char *const colours[] = {"clear", "white", "10/200/77.5"};
    const double grain = rng_int(rng, 0, 1) ? 1e-9 : rng_int(rng, 0, 1) ? 0.05 : 1.0 / 64;
    const double spread = rng_int(rng, 0, 1) ? 0.1 : 0.45, scale = rng_int(rng, 0, 3) ? 1 : -0.55;
    const char *op = is_affine ? "affine" : "perspective";
    for (int i = 0; i < 6; i++) {
        const double side = i < 3 ? shape.width : shape.height, x = rng_real(rng, -spread, spread);
        const double entry = i % 3 == 2 ? side * (x + (scale < 0)) : scale * (x + (i % 4 == 0));
        op = test_printf("%s%c%.9g", op, i ? '/' : ':', rint(entry / grain) * grain);
    }
    for (int i = 0; i < 2 && !is_affine; i++)
        op = test_printf("%s/%.1g%s", op,
                         rng_real(rng, -2, 2) * spread / (i ? shape.height : shape.width),
                         i ? "/1" : "");
    const int width = rng_int(rng, 1, 300), height = rng_int(rng, 1, 30);
    op =
        test_printf("%s:%s", op, rng_int(rng, 0, 2) ? "same" : test_printf("%dx%d", width, height));
    op = test_printf("%s:%s", op, rng_int(rng, 0, 2) ? "linear" : "nearest");
    return test_printf("%s:%s", op, colours[rng_int(rng, 0, 2)]);
}

static const char *draw_affine(Rng *rng, imgpipe_shape shape)
{
    return draw_warp(rng, shape, true);
}

static const char *draw_perspective(Rng *rng, imgpipe_shape shape)
{
    return draw_warp(rng, shape, false);
}

/* The last two have the horizon in sight, and a row of pixels just on it. */
FAMILY(warps, DRAWN(draw_affine), DRAWN(draw_affine), DRAWN(draw_perspective),
       DRAWN(draw_perspective), OP("affine:1/0/0.5/0/1/-0.5:same:nearest:white"),
       OP("affine:0.001/0/0/0/900/0:same:linear:white"),
       OP("perspective:1/0/0/0/1/0/0/0.5/1:same:linear:white"),
       OP("perspective:1e-9/0/0/0/1/0/0.25/0/1:same:nearest:white"))

/* Large enough for tiles that lie well within the source. */
static const char *const LARGE_WARPS[] = {
    "rotate:10:clear",
    "rotate:45:white",
    "rotate:-0.3:black",
    "rotate:207:clear",
    "affine:0.98/-0.3/40/0.31/1.1/-60:same:linear:white",
    "affine:0.6/0.01/5/0/0.7/9:same:linear:clear",
    "affine:0.1/1.5/-50/-2/0/500:same:nearest:clear",
    "perspective:1.1/0.2/-20/0.05/1.2/-9/0.0004/0.0006/1:same:linear:white",
    "perspective:-1.5/0/0/0/-1.5/0/0/-0.001/-1:same:nearest:clear"};

TEST(warps_a_large_image, .count = COUNT_OF(LARGE_WARPS), .backends = FAST_BACKENDS)
{
    TrialRun run = {backend_open(backend, 3), OP(LARGE_WARPS[_i]), {(uint64_t)_i}};
    const imgpipe_format formats[] = {IMGPIPE_GRAY8, ALL_FORMATS[(_i + 3) % FORMAT_COUNT],
                                      IMGPIPE_RGB8, ALL_FORMATS[(_i + 6) % FORMAT_COUNT]};
    for (size_t f = 0; f < (test_is_light() ? 2 : COUNT_OF(formats)); f++)
        try_on(&run, (Extent){331, 200}, formats[f], view_noise);
}
