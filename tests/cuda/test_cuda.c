/* What is particular to the GPU: copies, textures, streams and its memory running out. */
#include "tests/harness/cuda_spy.h"
#include "tests/harness/harness.h"

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>
#include <pthread.h>

#include "src/cuda/driver.h"
#endif

enum { BATCH = 6 };

typedef struct Views {
    const char *chain;
    imgpipe_view inputs[BATCH], outputs[BATCH], expected[BATCH];
    Canvas results[BATCH];
} Views;

static Views batch_new(const char *chain, Placement placement)
{
    Rng rng = {3};
    Views batch = {.chain = chain};
    Executor *reference = backend_open(BACKEND_REFERENCE, 1);
    for (int i = 0; i < BATCH; i++) {
        const imgpipe_view pixels = view_noise((imgpipe_shape){150 + i, 101, IMGPIPE_RGB8}, &rng);
        batch.expected[i] = view_after(reference, chain, &pixels);
        const imgpipe_view blank = view_blank(batch.expected[i].shape);
        batch.results[i] = canvas_new(&blank, placement);
        batch.inputs[i] = canvas_new(&pixels, placement).view;
        batch.outputs[i] = batch.results[i].view;
    }
    return batch;
}

static void assert_batch(const Views *batch)
{
    for (int i = 0; i < BATCH; i++)
        assert_canvas(&batch->expected[i], &batch->results[i], batch->chain);
}

static imgpipe_status batch_run(Executor *executor, const Views *batch, bool fuse)
{
    return pipeline_run(executor, &(Run){test_parse(batch->chain), batch->inputs, batch->outputs,
                                         BATCH, .fuse = fuse});
}

TEST(each_image_goes_up_once_and_comes_down_once, .needs = NEED_GPU, .count = 4)
{
    const Views batch = batch_new("bc:2,equalize,gray,normalize,otsu,invert",
                                  (Placement){IMGPIPE_HOST, .between = _i & 2});
    Executor *cuda = backend_open(BACKEND_CUDA, 1);
    const CudaSpy *spy = cuda_spy();
    ASSERT_OK(batch_run(cuda, &batch, _i & 1));
    size_t pixels = 0;
    for (int i = 0; i < BATCH; i++)
        pixels += shape_pixels(batch.inputs[i].shape);
    ck_assert_uint_eq(spy->uploads, BATCH + 1); /* the one more has the plan's jobs and tables */
    ck_assert_uint_lt(spy->uploaded_bytes - 3 * pixels, 8192);
    ck_assert_uint_eq(spy->downloads, BATCH);
    ck_assert_uint_eq(spy->downloaded_bytes, pixels);
    assert_batch(&batch);
}

TEST(device_views_are_not_copied, .needs = NEED_GPU)
{
    const Views batch = batch_new("gray,otsu", (Placement){.memory = IMGPIPE_CUDA});
    const CudaSpy *spy = cuda_spy();
    ASSERT_OK(imgpipe_run(NULL, test_parse(batch.chain), batch.inputs, batch.outputs, BATCH, NULL));
    ck_assert_uint_eq(spy->uploads, 1);
    ck_assert_uint_lt(spy->uploaded_bytes, 1024);
    ck_assert_uint_eq(spy->downloads, 0);
    assert_batch(&batch);
}

TEST(gray_reads_through_a_texture_where_one_can_be_bound, .needs = NEED_GPU, .count = 2)
{
    const bool aligned = _i == 0;
    const Views batch = batch_new("gray", (Placement){IMGPIPE_CUDA, .before = !aligned});
    Executor *cuda = backend_open(BACKEND_CUDA, 1);
    ASSERT_OK(batch_run(cuda, &batch, true)); /* binds the executor's own memory */
    const CudaSpy *spy = cuda_spy();
    ASSERT_OK(batch_run(cuda, &batch, true));
    ck_assert_uint_eq(spy->textures, aligned ? BATCH : 0);
    assert_batch(&batch);
}

TEST(short_of_memory_takes_smaller_batches, .needs = NEED_GPU)
{
    const Views batch = batch_new("otsu", (Placement){.memory = IMGPIPE_HOST});
    Executor *cuda = backend_open(BACKEND_CUDA, 1);
    CudaSpy *spy = cuda_spy();
    spy->allocation_limit = 1000;
    ASSERT_FAILS(batch_run(cuda, &batch, true), IMGPIPE_ERROR_MEMORY, "out of GPU memory");
    spy->allocation_limit = 150000;
    spy->refused_allocations = 0;
    ASSERT_OK(batch_run(cuda, &batch, true));
    ck_assert_uint_gt(spy->refused_allocations, 0);
    assert_batch(&batch);
}

TEST(a_huge_picture_reserves_only_a_slice_to_work_in, .needs = NEED_GPU)
{
    enum { PICTURE = 257 << 20, SLICE = 512 << 20 };
    Executor *cuda = backend_open(BACKEND_CUDA, 1);
    const CudaSpy *spy = cuda_spy();
    uint8_t *pictures;
    ASSERT_OK(cuda->reserve(cuda, PICTURE, &pictures));
    ck_assert_uint_le(spy->most_allocated, PICTURE + SLICE);
}

TEST(refuses_memory_that_the_device_cannot_reach, .needs = NEED_GPU)
{
    imgpipe_context *context;
    ASSERT_OK(imgpipe_context_new(&context));
    const imgpipe_pipeline *pipeline = test_parse("invert");
    const imgpipe_view host = view_blank((imgpipe_shape){4, 4, IMGPIPE_GRAY8});
    const imgpipe_view mislabelled = view_packed(host.data, host.shape, IMGPIPE_CUDA);
    const imgpipe_view device = canvas_new(&host, (Placement){.memory = IMGPIPE_CUDA}).view;
    ASSERT_FAILS(imgpipe_run(context, pipeline, &device, &mislabelled, 1, NULL),
                 IMGPIPE_ERROR_ARGUMENT, "is in host memory");
    ASSERT_OK(imgpipe_set(context, "device", "cpu"));
    ASSERT_FAILS(imgpipe_run(context, pipeline, &device, &device, 1, NULL), IMGPIPE_ERROR_ARGUMENT,
                 "can't reach CUDA memory");
    ASSERT_OK(imgpipe_set(context, "device", "cuda:99"));
    ASSERT_FAILS(imgpipe_run(context, pipeline, &host, &host, 1, NULL), IMGPIPE_ERROR_DEVICE,
                 "there is no cuda:99");
    imgpipe_context_free(context);
}

/* More runs than the executor keeps in flight, on two streams, all sharing its scratch memory. */
TEST(queues_runs_on_the_callers_streams, .needs = NEED_GPU)
{
#ifdef HAVE_CUDA
    static const char *const chains[] = {"otsu", "equalize,gray", "normalize", "invert,triangle",
                                         "gray", "bc:2,otsu:inv"};
    Views batches[COUNT_OF(chains)];
    for (size_t i = 0; i < COUNT_OF(chains); i++)
        batches[i] = batch_new(chains[i], (Placement){.memory = IMGPIPE_CUDA});
    ck_assert_int_eq(cudaStreamSynchronize(NULL), cudaSuccess);
    cudaStream_t streams[2];
    for (int i = 0; i < 2; i++)
        ck_assert_int_eq(cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking),
                         cudaSuccess);
    imgpipe_context *context;
    ASSERT_OK(imgpipe_context_new(&context));
    for (size_t i = 0; i < COUNT_OF(chains); i++)
        ASSERT_OK(imgpipe_run(context, test_parse(chains[i]), batches[i].inputs, batches[i].outputs,
                              BATCH, streams[i % 2]));
    for (int i = 0; i < 2; i++) {
        ck_assert_int_eq(cudaStreamSynchronize(streams[i]), cudaSuccess);
        ck_assert_int_eq(cudaStreamDestroy(streams[i]), cudaSuccess);
    }
    for (size_t i = 0; i < COUNT_OF(chains); i++)
        assert_batch(&batches[i]);
    imgpipe_context_free(context);
#endif
}

#ifdef HAVE_CUDA
typedef struct Call {
    const Views *batch;
    const imgpipe_pipeline *pipeline;
    imgpipe_status status;
    CUcontext context; /* the thread's, afterwards */
} Call;

static void *call_on_thread(void *argument)
{
    Call *call = argument;
    call->status =
        imgpipe_run(NULL, call->pipeline, call->batch->inputs, call->batch->outputs, BATCH, NULL);
    if (cuda_driver()->get_context(&call->context))
        call->status = IMGPIPE_ERROR_DEVICE;
    return NULL;
}
#endif

TEST(a_thread_without_a_context_is_left_without_one, .needs = NEED_GPU)
{
#ifdef HAVE_CUDA
    const Views batch = batch_new("gray,otsu", (Placement){.memory = IMGPIPE_CUDA});
    Call call = {&batch, .pipeline = test_parse(batch.chain)};
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, call_on_thread, &call), 0);
    ck_assert_int_eq(pthread_join(thread, NULL), 0);
    ck_assert_int_eq(call.status, IMGPIPE_OK);
    ck_assert_ptr_null(call.context);
    assert_batch(&batch);
#endif
}

TEST(takes_more_images_and_rows_than_a_grid_has, .needs = NEED_REAL_GPU)
{
    enum { MANY = 70000 };
    Rng rng = {4};
    const imgpipe_view column = view_noise((imgpipe_shape){1, MANY, IMGPIPE_RGB8}, &rng);
    const imgpipe_view expected = view_after(backend_open(BACKEND_REFERENCE, 1), "invert", &column);
    const Canvas canvas = canvas_new(&column, (Placement){IMGPIPE_CUDA, .between = 2});
    imgpipe_view *pixels = test_alloc(MANY * sizeof(*pixels));
    for (int y = 0; y < MANY; y++)
        pixels[y] = view_packed(view_row(&canvas.view, y), (imgpipe_shape){1, 1, IMGPIPE_RGB8},
                                IMGPIPE_CUDA);
    ASSERT_OK(imgpipe_run(NULL, test_parse("invert"), pixels, pixels, MANY, NULL));
    assert_canvas(&expected, &canvas, "a batch of single pixels");
    ASSERT_OK(imgpipe_run(NULL, test_parse("invert"), &canvas.view, &canvas.view, 1, NULL));
    assert_canvas(&column, &canvas, "one tall image");
}

TEST(a_full_grid_may_be_followed_by_another_format, .needs = NEED_GPU)
{
    enum { GRID = 65535 };
    const imgpipe_view row = view_noise((imgpipe_shape){GRID + 3, 1, IMGPIPE_GRAY8}, &(Rng){5});
    const imgpipe_view expected = view_after(backend_open(BACKEND_REFERENCE, 1), "invert", &row);
    const Canvas canvas = canvas_new(&row, (Placement){.memory = IMGPIPE_CUDA});
    imgpipe_view *pixels = test_alloc((GRID + 1) * sizeof(*pixels));
    for (int x = 0; x <= GRID; x++)
        pixels[x] = view_packed(view_row(&canvas.view, 0) + x,
                                (imgpipe_shape){1, 1, x < GRID ? IMGPIPE_GRAY8 : IMGPIPE_RGB8},
                                IMGPIPE_CUDA);
    ASSERT_OK(imgpipe_run(NULL, test_parse("invert"), pixels, pixels, GRID + 1, NULL));
    assert_canvas(&expected, &canvas, "a batch of single pixels");
}

/* So unlike a batch takes several launches, and each must find its own jobs and measured tables. */
TEST(a_tall_image_may_come_among_many_small_ones, .needs = NEED_GPU, .count = 3)
{
    enum { COUNT = 240 };
    const char *chain = "equalize,erode:3,invert";
    const int tall = (const int[]){0, COUNT / 2, COUNT - 1}[_i];
    Rng rng = {6};
    imgpipe_view inputs[COUNT], outputs[COUNT];
    for (int i = 0; i < COUNT; i++) {
        inputs[i] = view_dull((imgpipe_shape){5, i == tall ? 6400 : 7, IMGPIPE_GRAY8}, &rng);
        outputs[i] = view_blank(inputs[i].shape);
    }
    ASSERT_OK(pipeline_run(backend_open(BACKEND_CUDA, 1),
                           &(Run){test_parse(chain), inputs, outputs, COUNT, .fuse = true}));
    Executor *reference = backend_open(BACKEND_REFERENCE, 1);
    for (int i = 0; i < COUNT; i++) {
        const imgpipe_view expected = view_after(reference, chain, &inputs[i]);
        assert_same_pixels(&expected, &outputs[i], test_printf("image %d", i));
    }
}
