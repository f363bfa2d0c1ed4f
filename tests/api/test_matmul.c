/* imgpipe_matmul, held to a plain loop and to cv::gemm; and the formats of numbers elsewhere. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "src/numbers/matmul.h"
#include "tests/harness/cuda_spy.h"
#include "tests/harness/numbers.h"
#include "tests/oracle/oracle.h"

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

static const imgpipe_format FORMATS[] = {IMGPIPE_INT32, IMGPIPE_FLOAT, IMGPIPE_DOUBLE};

static double number_at(const imgpipe_view *matrix, int x, int y)
{
    const void *at = view_pixel(matrix, x, y);
    if (matrix->shape.format == IMGPIPE_INT32)
        return *(const int32_t *)at;
    return matrix->shape.format == IMGPIPE_FLOAT ? *(const float *)at : *(const double *)at;
}

static void number_set(const imgpipe_view *matrix, int x, int y, double value)
{
    void *at = view_pixel(matrix, x, y);
    if (matrix->shape.format == IMGPIPE_FLOAT)
        *(float *)at = (float)value;
    else
        *(double *)at = value;
}

/* Any int32, or floats so small and whole that any order of summing is exact. */
static imgpipe_view exact_matrix(int rows, int columns, imgpipe_format format, Rng *rng)
{
    const imgpipe_view matrix = view_noise((imgpipe_shape){columns, rows, format}, rng);
    for (int y = 0; format != IMGPIPE_INT32 && y < rows; y++)
        for (int x = 0; x < columns; x++)
            number_set(&matrix, x, y, rng_int(rng, 1, 60));
    return matrix;
}

/* Of packed matrices. cv::gemm takes no integers. */
static imgpipe_view expected_product(const imgpipe_view *a, const imgpipe_view *b)
{
    const int width = b->shape.width, depth = a->shape.width;
    const imgpipe_view product =
        view_blank((imgpipe_shape){width, a->shape.height, a->shape.format});
    if (a->shape.format != IMGPIPE_INT32) {
        ck_assert_pstr_eq(oracle_matmul(a, b, &product), NULL);
        return product;
    }
    const uint32_t *left = a->data, *right = b->data;
    uint32_t *sums = product.data;
    for (int y = 0; y < a->shape.height; y++)
        for (int k = 0; k < depth; k++)
            for (int x = 0; x < width; x++)
                sums[y * width + x] += left[y * depth + k] * right[k * width + x];
    return product;
}

static imgpipe_view as_bytes(imgpipe_view view)
{
    view.shape = (imgpipe_shape){(int)shape_row_size(view.shape), view.shape.height, IMGPIPE_GRAY8};
    return view;
}

static void assert_product(const imgpipe_view *a, const imgpipe_view *b, Canvas product)
{
    const imgpipe_view expected = as_bytes(expected_product(a, b));
    product.host = as_bytes(product.host);
    assert_canvas(&expected, &product,
                  test_printf("the bytes of %s, %d by %d by %d", format_name(a->shape.format),
                              a->shape.height, a->shape.width, b->shape.width));
}

/* It starts as NaN, which must not leak into the result. */
static Canvas product_canvas(const imgpipe_view *a, const imgpipe_view *b, Placement placement)
{
    const imgpipe_view junk =
        view_blank((imgpipe_shape){b->shape.width, a->shape.height, a->shape.format});
    memset(junk.data, 0xff, shape_size(junk.shape));
    placement.after = 64;
    return canvas_new(&junk, placement);
}

typedef struct Size {
    int rows, depth, columns;
} Size;

static void assert_multiplies(imgpipe_context *context, Size size, imgpipe_format format,
                              const Placement places[3], Rng *rng)
{
    const size_t mark = test_mark();
    const imgpipe_view a = exact_matrix(size.rows, size.depth, format, rng);
    const imgpipe_view b = exact_matrix(size.depth, size.columns, format, rng);
    const Canvas left = canvas_new(&a, places[0]), right = canvas_new(&b, places[1]);
    const Canvas product = product_canvas(&a, &b, places[2]);
    ASSERT_OK(imgpipe_matmul(context, &left.view, &right.view, &product.view, NULL));
    assert_product(&a, &b, product);
    test_release(mark);
}

TEST(takes_any_shape_and_placement, .backends = ALL_BACKENDS)
{
    static const Size sizes[] = {{1, 1, 1},    {1, 300, 1},   {70, 1, 90},   {1, 33, 270},
                                 {200, 20, 1}, {13, 530, 67}, {197, 19, 261}};
    Rng rng = {1};
    imgpipe_context *context = context_on(backend, 3);
    for (size_t i = 0; i < 3 * (COUNT_OF(sizes) + 8); i++) {
        const imgpipe_format format = FORMATS[i % 3];
        const Size random = {rng_int(&rng, 1, 70), rng_int(&rng, 1, 70), rng_int(&rng, 1, 70)};
        Placement places[3];
        for (int p = 0; p < 3; p++)
            places[p] = any_placement(backend, format, &rng);
        assert_multiplies(context, i / 3 < COUNT_OF(sizes) ? sizes[i / 3] : random, format, places,
                          &rng);
    }
}

/* Rows that run upwards keep floats from the BLAS, and aligned ones take the GPU's wide loads. */
TEST(fills_whole_tiles_and_their_edges, .backends = FAST_BACKENDS)
{
    Rng rng = {2};
    imgpipe_context *context = context_on(backend, 2);
    const Placement place = {backend == BACKEND_CUDA ? IMGPIPE_CUDA : IMGPIPE_HOST, .between = 16,
                             .bottom_up = true};
    const Placement places[] = {place, place, place};
    for (size_t f = 0; f < COUNT_OF(FORMATS); f++) {
        assert_multiplies(context, (Size){70, 276, 68}, FORMATS[f], places, &rng);
        assert_multiplies(context, (Size){200, 52, 260}, FORMATS[f], places, &rng);
    }
}

TEST(has_enough_large_tiles_for_any_gpu, .needs = NEED_REAL_GPU)
{
    Rng rng = {3};
    const Placement places[] = {
        {.memory = IMGPIPE_CUDA}, {.memory = IMGPIPE_CUDA}, {.memory = IMGPIPE_CUDA}};
    for (size_t f = 0; f < COUNT_OF(FORMATS); f++)
        assert_multiplies(NULL, (Size){2100, test_is_light() ? 16 : 52, 2060}, FORMATS[f], places,
                          &rng);
}

TEST(rounds_about_as_opencv_does, .backends = ALL_BACKENDS, .count = 2)
{
    enum { SIDE = 40, DEPTH = 300 };
    const imgpipe_format format = FORMATS[1 + _i];
    Rng rng = {4};
    const imgpipe_view a = view_blank((imgpipe_shape){DEPTH, SIDE, format});
    const imgpipe_view b = view_blank((imgpipe_shape){SIDE, DEPTH, format});
    for (int i = 0; i < SIDE * DEPTH; i++) {
        number_set(&a, i, 0, rng_real(&rng, -1, 1));
        number_set(&b, i, 0, rng_real(&rng, -1, 1));
    }
    number_set(&a, 0, 3, INFINITY);
    number_set(&b, 5, DEPTH - 1, NAN);
    const imgpipe_view expected = expected_product(&a, &b);
    const double slack = DEPTH * (format == IMGPIPE_FLOAT ? FLT_EPSILON : DBL_EPSILON);
    imgpipe_context *context = context_on(backend, 1);
    for (int upwards = 0; upwards < 2; upwards++) {
        const Canvas got = product_canvas(&a, &b, (Placement){.bottom_up = upwards});
        ASSERT_OK(imgpipe_matmul(context, &a, &b, &got.view, NULL));
        for (int i = 0; i < SIDE * SIDE; i++) {
            const double want = number_at(&expected, i, 0);
            const double is = number_at(&got.view, i % SIDE, i / SIDE);
            if (!(fabs(is - want) <= slack || is == want || (isnan(is) && isnan(want))))
                ck_abort_msg("number %d is %a, not %a", i, is, want);
        }
    }
}

TEST(floats_go_to_the_blas, .count = 2, .needs = NEED_BLAS)
{
    Rng rng = {5};
    const imgpipe_view a = exact_matrix(9, 7, FORMATS[1 + _i], &rng);
    const imgpipe_view b = exact_matrix(7, 5, FORMATS[1 + _i], &rng);
    const Canvas product = product_canvas(&a, &b, (Placement){.between = 8});
    ck_assert(matmul_by_blas(&(Matmul){a, b, product.view}));
    assert_product(&a, &b, product);
}

TEST(queues_on_the_callers_stream_without_copies, .needs = NEED_GPU)
{
#ifdef HAVE_CUDA
    Rng rng = {6};
    const Placement place = {.memory = IMGPIPE_CUDA};
    const imgpipe_view a = exact_matrix(50, 50, IMGPIPE_INT32, &rng);
    const imgpipe_view square = expected_product(&a, &a);
    const Canvas first = canvas_new(&a, place), second = product_canvas(&a, &a, place);
    const Canvas third = product_canvas(&a, &a, place);
    cudaStream_t stream;
    ck_assert_int_eq(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    const CudaSpy *spy = cuda_spy();
    ASSERT_OK(imgpipe_matmul(NULL, &first.view, &first.view, &second.view, stream));
    ASSERT_OK(imgpipe_matmul(NULL, &second.view, &first.view, &third.view, stream));
    ck_assert_uint_eq(spy->uploads + spy->downloads, 0);
    ck_assert_int_eq(cudaStreamSynchronize(stream), cudaSuccess);
    ck_assert_int_eq(cudaStreamDestroy(stream), cudaSuccess);
    assert_product(&square, &a, third);
#endif
}

static imgpipe_view block_of(const imgpipe_view *matrix, int x, int y, bool upwards)
{
    return (imgpipe_view){sizeof(*matrix),
                          view_pixel(matrix, x, upwards ? y + 2 : y),
                          upwards ? -matrix->stride : matrix->stride,
                          {3, 3, matrix->shape.format},
                          IMGPIPE_HOST};
}

TEST(tells_overlapping_blocks_from_neighbouring_ones)
{
    const imgpipe_view whole = view_blank((imgpipe_shape){9, 9, IMGPIPE_INT32});
    const imgpipe_view apart = view_blank((imgpipe_shape){3, 3, IMGPIPE_INT32});
    imgpipe_context *context = context_on(BACKEND_REFERENCE, 1);
    for (int i = 0; i < 7 * 7 * 4; i++) {
        const int x = i / 4 % 7, y = i / 4 / 7;
        const imgpipe_view middle = block_of(&whole, 3, 3, i & 1);
        const imgpipe_view product = block_of(&whole, x, y, i & 2);
        if (x % 6 && y % 6) {
            ASSERT_FAILS(imgpipe_matmul(context, &middle, &apart, &product, NULL),
                         IMGPIPE_ERROR_ARGUMENT, "overlaps matrix a");
            ASSERT_FAILS(imgpipe_matmul(context, &apart, &middle, &product, NULL),
                         IMGPIPE_ERROR_ARGUMENT, "overlaps matrix b");
        } else {
            ASSERT_OK(imgpipe_matmul(context, &middle, &middle, &product, NULL));
        }
    }
}

TEST(refuses_matrices_that_do_not_fit)
{
    const imgpipe_status wrong = IMGPIPE_ERROR_ARGUMENT;
    const imgpipe_view wide = view_blank((imgpipe_shape){3, 2, IMGPIPE_DOUBLE});
    const imgpipe_view tall = view_blank((imgpipe_shape){2, 3, IMGPIPE_DOUBLE});
    const imgpipe_view floats = view_blank((imgpipe_shape){2, 2, IMGPIPE_FLOAT});
    const imgpipe_view gray = view_blank((imgpipe_shape){2, 2, IMGPIPE_GRAY8});
    imgpipe_view square = view_blank((imgpipe_shape){2, 2, IMGPIPE_DOUBLE});
    ASSERT_OK(imgpipe_matmul(NULL, &wide, &tall, &square, NULL));
    ASSERT_FAILS(imgpipe_matmul(NULL, &wide, NULL, &square, NULL), wrong, "NULL");
    ASSERT_FAILS(imgpipe_matmul(NULL, &wide, &wide, &square, NULL), wrong, "a has 3 columns");
    ASSERT_FAILS(imgpipe_matmul(NULL, &tall, &wide, &square, NULL), wrong, "must have 3 rows");
    ASSERT_FAILS(imgpipe_matmul(NULL, &wide, &tall, &floats, NULL), wrong, "one format");
    ASSERT_FAILS(imgpipe_matmul(NULL, &gray, &gray, &square, NULL), wrong, "a is GRAY8");
    square.stride += 4;
    ASSERT_FAILS(imgpipe_matmul(NULL, &wide, &tall, &square, NULL), wrong, "multiples of 8");
}

TEST(no_call_for_pixels_takes_numbers, .count = COUNT_OF(FORMATS))
{
    const imgpipe_status wrong = IMGPIPE_ERROR_ARGUMENT;
    const imgpipe_view view = view_blank((imgpipe_shape){2, 2, FORMATS[_i]});
    const char *words = test_printf("%s is not a pixel format", format_name(FORMATS[_i]));
    ck_assert_uint_eq(imgpipe_pixel_size(FORMATS[_i]), FORMATS[_i] == IMGPIPE_DOUBLE ? 8 : 4);

    const imgpipe_pipeline *copy = test_parse("");
    imgpipe_context *context = context_on(BACKEND_REFERENCE, 1);
    ASSERT_OK(imgpipe_set(context, "format", "png"));
    imgpipe_shape shape;
    imgpipe_image *image;
    char *text;
    void *file;
    size_t size = 1;
    ASSERT_FAILS(imgpipe_output_shape(copy, view.shape, &shape), wrong, words);
    ASSERT_FAILS(imgpipe_explain(NULL, copy, view.shape, IMGPIPE_HOST, &text), wrong, words);
    ASSERT_FAILS(imgpipe_run(NULL, copy, &view, &view, 1, NULL), wrong, words);
    ASSERT_FAILS(imgpipe_image_new(view.shape, &image), wrong, words);
    ASSERT_FAILS(imgpipe_compare(NULL, &view, &view, NULL), wrong, words);
    ASSERT_FAILS(imgpipe_decode(NULL, (const void *[]){""}, &size, &view, 1, NULL, NULL), wrong,
                 words);
    ASSERT_FAILS(imgpipe_encode(context, &view, &file, &size, 1, NULL), wrong, words);
}
