/* Machines that only the simulator can be: with two GPUs, an old driver, or an old GPU. */
#include <string.h>

#include "src/engine/options.h"
#include "src/engine/streams.h"
#include "tests/harness/files.h"

#ifdef CUDA_SIM
#include <cuda_runtime_api.h>

#include "src/engine/device.h"
#include "tests/cudasim/machine.h"

static void restore_machine(void *saved)
{
    memcpy(&sim_machine, saved, sizeof(sim_machine));
}

static void be_machine(int driver_version, int gpu_count, int arch)
{
    test_defer(restore_machine,
               memcpy(test_alloc(sizeof(sim_machine)), &sim_machine, sizeof(sim_machine)));
    sim_machine = (SimMachine){driver_version, gpu_count, {{.arch = arch}, {.arch = arch}}};
}

TEST(work_on_the_second_gpu_leaves_the_first_alone, .needs = NEED_GPU)
{
    be_machine(CUDART_VERSION, 2, 86);
    put_picture("in/a.png");
    put_picture("in/b.png");
    imgpipe_context *context = context_with("device", "cuda:1");
    ASSERT_OK(imgpipe_set(context, "jobs", "2"));
    ASSERT_OK(imgpipe_process(context, test_parse("gray"), scratch_path("in"), scratch_path("out"),
                              NULL, NULL));

    Executor *second;
    imgpipe_view view = {.shape = {4, 4, IMGPIPE_GRAY8}};
    uint8_t *pixels;
    ASSERT_OK(executor_open((Device){DEVICE_CUDA, 1}, 1, &second));
    ASSERT_OK(second->reserve(second, shape_size(view.shape), &pixels));
    view = view_packed(pixels, view.shape, IMGPIPE_CUDA);
    ASSERT_OK(imgpipe_run(NULL, test_parse("invert"), &view, &view, 1, NULL));
    ASSERT_FAILS(
        imgpipe_run(context_with("device", "cuda:0"), test_parse("invert"), &view, &view, 1, NULL),
        IMGPIPE_ERROR_ARGUMENT, "a view is on cuda:1");
    executor_close(second);
    char *text;
    ASSERT_OK(imgpipe_describe(NULL, "devices", &text));
    imgpipe_free(text);
    ck_assert(sim_machine.gpus[1].has_context);
    ck_assert(!sim_machine.gpus[0].has_context);
}

static int opened_gpu(int index)
{
    Executor *executor;
    ASSERT_OK(executor_open((Device){DEVICE_CUDA, index}, 1, &executor));
    index = executor->gpu;
    executor_close(executor);
    return index;
}

TEST(the_threads_current_gpu_stays_the_default, .needs = NEED_GPU)
{
    be_machine(CUDART_VERSION, 2, 86);
    ck_assert_int_eq(opened_gpu(1), 1);
    ck_assert_int_eq(opened_gpu(-1), 0);
    ck_assert_int_eq(cudaSetDevice(1), cudaSuccess);
    ck_assert_int_eq(opened_gpu(0), 0);
    ck_assert_int_eq(opened_gpu(-1), 1);
}

/* The simulated build is of CUDA 12.4, with cubins for 7.5 and 8.6, and PTX for 7.5. */
static const struct {
    int driver_version, gpu_count, arch;
    GpuState state;
    const char *warning;
} machines[] = {
    {12040, 1, 90, GPU_READY, NULL},
    {12000, 1, 89, GPU_READY, NULL},
    {0, 0, 0, GPU_UNWANTED, NULL},
    {12040, 0, 0, GPU_UNWANTED, NULL},
    {11080, 1, 86, GPU_UNWANTED, "driver is for CUDA 11.8, and too old for this build's CUDA 12.4"},
    {12020, 1, 80, GPU_UNWANTED, "driver is for CUDA 12.2, and too old to compile"},
    {12040, 1, 70, GPU_UNWANTED, "capability is 7.0, and this build has code only for 7.5"},
};

TEST(only_an_unusable_gpu_gets_a_warning, .needs = NEED_GPU, .count = COUNT_OF(machines),
     .isolated = true)
{
    be_machine(machines[_i].driver_version, machines[_i].gpu_count, machines[_i].arch);
    Options options = options_default();
    options.jobs = 1;
    const atomic_size_t files_left = 1000;
    Streams streams = {0};
    ASSERT_OK(streams_open(&streams, &options, &files_left));
    for (int i = 0; i < 10; i++)
        streams_weigh(&streams, 100);
    ck_assert_ptr_null(warnings_text(&streams.warnings)); /* a small job would not have used it */
    streams_weigh(&streams, 500000000);
    streams_close(&streams);
    ck_assert_int_eq(streams.state, machines[_i].state);

    char *devices;
    ASSERT_OK(imgpipe_describe(NULL, "devices", &devices));
    test_defer(imgpipe_free, devices);
    ck_assert_int_eq(!strstr(devices, "warning"), !machines[_i].warning);
    ck_assert_int_eq(!warnings_text(&streams.warnings), !machines[_i].warning);
    if (machines[_i].warning) {
        ASSERT_CONTAINS(devices, machines[_i].warning);
        ASSERT_CONTAINS(streams.warnings.text, machines[_i].warning);
    }
}
#endif
