/*
 * What every test file uses. Tests register themselves, and test_NAME.c is the suite NAME.
 *
 *     TEST(runs_once) { ... }
 *     TEST(runs_for_each_row, .count = COUNT_OF(rows)) { ... rows[_i] ... }
 *     TEST(is_skipped_without_a_gpu, .needs = NEED_GPU) { ... }
 *     TEST(runs_on_each_backend, .backends = ALL_BACKENDS) { ... backend_open(backend, 1) ... }
 *
 * Tests start in the repository's root. Each has a process of its own, in which its rows run in
 * turn, each with an empty folder. Tests on a real GPU share a few processes, and so must leave
 * globals as they found them. A passing ck_assert costs a system call: in a loop over pixels, write
 * `if (wrong) ck_abort_msg(...)`.
 */
#ifndef TESTS_HARNESS_HARNESS_H
#define TESTS_HARNESS_HARNESS_H

/* Check has an old macro named like ours in src/base/error.h. */
#pragma push_macro("fail")
#undef fail
#include <check.h>
#pragma pop_macro("fail")

#include "src/ops/run.h"

/* ---- Tests ---- */

/* A test that lacks something is counted as skipped. */
typedef enum Need {
    NEED_GPU = 1 << 0,      /* real or simulated */
    NEED_REAL_GPU = 1 << 1, /* for what the simulator can't do, or is too slow for */
    NEED_NO_GPU = 1 << 2,
    NEED_AVX2 = 1 << 3,
    NEED_AVX512 = 1 << 4,
    NEED_SHARED = 1 << 5,         /* the public images, under shared_path("data") */
    NEED_PROMPT_SIGNALS = 1 << 6, /* ThreadSanitizer holds one back until a blocked call returns */
    NEED_BLAS = 1 << 7,
    NEED_PDF_TOOLS = 1 << 8,
    NEED_XATTR = 1 << 9, /* where the tests' files lie */
} Need;

typedef enum Backend {
    BACKEND_REFERENCE,
    BACKEND_PORTABLE,
    BACKEND_AVX2,
    BACKEND_AVX512,
    BACKEND_CUDA,
    BACKEND_COUNT
} Backend;

enum {
    ALL_BACKENDS = (1 << BACKEND_COUNT) - 1,
    FAST_BACKENDS = ALL_BACKENDS & ~(1 << BACKEND_REFERENCE),
};

typedef struct Test {
    const char *name, *file;
    int line;
    void (*body)(int index, Backend backend);
    int count;         /* runs with _i from 0 to count - 1; once by default */
    unsigned needs;    /* a set of Need */
    unsigned backends; /* a set of 1 << Backend; each brings its own needs */
    bool isolated;     /* a process for each row, where one would leave its mark on the next */
    bool alone;        /* a compute-sanitizer of its own: it starts our programs, or is very slow */
    struct Test *next;
} Test;

void test_register(Test *test);

#define TEST(id, ...)                                                                              \
    static void test_##id(int _i, Backend backend);                                                \
    __attribute__((constructor)) static void register_##id(void)                                   \
    {                                                                                              \
        static Test test = {                                                                       \
            .name = #id, .file = __FILE__, .line = __LINE__, .body = test_##id, __VA_ARGS__};      \
        test_register(&test);                                                                      \
    }                                                                                              \
    static void test_##id(__attribute__((unused)) int _i, __attribute__((unused)) Backend backend)

/* Whether this test's GPU is simulated or under compute-sanitizer: take fewer, smaller cases. */
bool test_is_light(void);

/* A test on a GPU may start the command only if it is marked `alone`. */
bool test_may_start_command(void);

#define ASSERT_OK(call) assert_status((call), IMGPIPE_OK, NULL, #call, __FILE__, __LINE__)

/* The call must fail with this status, and imgpipe_error() must contain `words`. */
#define ASSERT_FAILS(call, status, words)                                                          \
    assert_status((call), status, words, #call, __FILE__, __LINE__)

#define ASSERT_CONTAINS(text, words) assert_contains(text, words, __FILE__, __LINE__)

void assert_status(imgpipe_status got, imgpipe_status expected, const char *words, const char *call,
                   const char *file, int line);
void assert_contains(const char *text, const char *words, const char *file, int line);

/* ---- Things that are released when the test ends ---- */

void test_defer(void (*release)(void *), void *thing);
void free_buffer(void *buffer);
void free_image(void *image);
void free_pipeline(void *pipeline);
__attribute__((returns_nonnull)) void *test_alloc(size_t size); /* zeroed */
__attribute__((format(printf, 1, 2))) char *test_printf(const char *format, ...);

/* To release sooner, as in a loop: test_release(mark) frees all that came after test_mark(). */
size_t test_mark(void);
void test_release(size_t mark);

/* Absolute paths: in this test's own empty folder, in the build folder, and under $SHARED. */
char *scratch_path(const char *name);
char *build_path(const char *name);
char *shared_path(const char *name);

const char *backend_name(Backend backend);
Executor *backend_open(Backend backend, int threads);
imgpipe_context *context_with(const char *option, const char *value);
imgpipe_pipeline *test_parse(const char *chain);
const imgpipe_view *test_read(const char *path);

/* ---- Seeded random numbers ---- */

typedef struct Rng {
    uint64_t state; /* any seed will do */
} Rng;

uint64_t rng_next(Rng *rng);
int rng_int(Rng *rng, int lo, int hi); /* both ends included */
double rng_real(Rng *rng, double lo, double hi);

/* ---- Pixels, also released when the test ends ---- */

enum { FORMAT_COUNT = 12 };
extern const imgpipe_format ALL_FORMATS[FORMAT_COUNT];

/* Packed host images. */
imgpipe_view view_blank(imgpipe_shape shape);
imgpipe_view view_noise(imgpipe_shape shape, Rng *rng);
imgpipe_view view_dull(imgpipe_shape shape, Rng *rng); /* one skewed peak in part of the range */

/* Grainy slopes and a few flat discs. Unlike noise, it still shows something to a large window. */
imgpipe_view view_scene(imgpipe_shape shape, Rng *rng);

/* A Run's `place` for one image or one output. Its `user` is an array that gets the views. */
imgpipe_status place_blank(void *views, size_t image, int output, imgpipe_shape shape,
                           imgpipe_view *view);

/* The chain's result on a host view, with fusion. */
imgpipe_view view_after(Executor *executor, const char *chain, const imgpipe_view *input);

/* Host views must agree in shape and in every sample. `what` begins the message if they don't. */
void assert_same_pixels(const imgpipe_view *expected, const imgpipe_view *actual, const char *what);

/* Where an image lies in its allocation. Zeroed, it is packed, aligned and on the host. */
typedef struct Placement {
    imgpipe_memory memory;
    size_t before, between, after; /* guard bytes, around the rows; even for 16-bit samples */
    bool bottom_up;
} Placement;

/* An image among guard bytes. */
typedef struct Canvas {
    imgpipe_view view; /* in the placement's memory */
    imgpipe_view host; /* the same view, or its mirror on the host */
    uint8_t *block, *host_block;
    size_t size;
} Canvas;

/* Starts as a copy of the host view `pixels`. */
Canvas canvas_new(const imgpipe_view *pixels, Placement placement);

/* The canvas must hold these pixels, and its guard bytes must be untouched. */
void assert_canvas(const imgpipe_view *expected, const Canvas *canvas, const char *what);

#endif
