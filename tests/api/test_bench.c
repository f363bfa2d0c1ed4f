/* imgpipe bench. The verdict is tested on given timings; of measured ones, only that they exist. */
#include <stdlib.h>
#include <string.h>

#include "src/bench/bench.h"
#include "tests/harness/files.h"

static const char *report(const Timings *timings)
{
    Buffer text = {0};
    ASSERT_OK(bench_report(timings, &text));
    test_defer(free, text.data);
    return buffer_text(&text);
}

/* The GPU takes 2, 4 and 8 s with the copies, and half of that without. It starts in 10 s. */
static Timings against(const double cpu[3])
{
    return (Timings){{{64, 64, cpu[0], 0.75, 1, 0.25},
                      {400, 400, cpu[1], 1.5, 2, 0.5},
                      {1920, 1080, cpu[2], 3, 4, 1}},
                     3,
                     .start_up = 10};
}

#define NEVER "never pays, up to 1920x1080.\n  No number of images repays the start-up.\n"
#define REPAID "\n  The start-up is repaid by "

static const struct {
    double cpu[3];
    const char *with_copies, *on_device;
} verdicts[] = {
    {{0.5, 1, 2}, NEVER, NEVER},
    {{1, 2, 4}, NEVER, NEVER}, /* a tie is no gain */
    {{0.5, 3, 8},
     NEVER,
     "pays from 400x400 up." REPAID "10 images of 400x400, or 3 images of 1920x1080.\n"},
    {{0.5, 1, 11},
     "pays from 1920x1080 up." REPAID "4 images of 1920x1080.\n",
     "pays from 1920x1080 up." REPAID "2 images of 1920x1080.\n"},
    {{3, 3, 108}, /* a lone win at 64x64 */
     "pays from 1920x1080 up." REPAID "1 image of 1920x1080.\n",
     "pays at every size measured." REPAID "5 images of 64x64, or 1 image of 1920x1080.\n"},
    {{3, 3, 3},
     "pays only at 64x64." REPAID "10 images of 64x64.\n",
     "pays only at 64x64, 400x400." REPAID "10 images of 400x400.\n"},
};

TEST(says_where_the_gpu_pays, .count = COUNT_OF(verdicts))
{
    const Timings timings = against(verdicts[_i].cpu);
    const char *verdict = strstr(report(&timings), "With the copies");
    ck_assert_pstr_eq(
        verdict,
        test_printf("With the copies, the GPU %sWith the pixels already on the device, the GPU %s",
                    verdicts[_i].with_copies, verdicts[_i].on_device));
}

TEST(shows_each_part_and_explains_a_small_image)
{
    Timings timings = {{{400, 400, 20e-6, 45e-6, 10e-6, 25e-6}}, 1, .start_up = 0.35};
    const char *text = report(&timings);
    ASSERT_CONTAINS(text, " 400x400        20.0      45.0      10.0      25.0       80.0"
                          "     0.25     2.00\n");
    ASSERT_CONTAINS(text, "start-up took 350 ms");
    ASSERT_CONTAINS(text, "At 400x400 the GPU takes 4.0 times as long as the CPU: 88% of that");
    timings.sizes[0].cpu = 100e-6;
    ck_assert_ptr_null(strstr(report(&timings), "times as long"));
}

TEST(gives_no_verdict_without_a_gpu)
{
    const Timings timings = {{{400, 400, .cpu = 20e-6}}, 1, .no_gpu = "it is lost"};
    const char *text = report(&timings);
    ASSERT_CONTAINS(text, " 400x400        20.0\n\nThis is the CPU's side alone: it is lost.\n");
    ck_assert_ptr_null(strstr(text, "GPU"));
}

/* With no time to spend, a bench has only the first size that fits. */
static Bench short_race(const char *chain, Executor *gpu)
{
    return (Bench){test_parse(chain), true, backend_open(BACKEND_PORTABLE, 2), gpu, .seconds = 0};
}

TEST(leaves_out_what_does_not_fit)
{
    Timings timings = {.no_gpu = "none"};
    Bench bench = short_race("crop:300x300", NULL);
    ASSERT_OK(bench_measure(&bench, &timings));
    ck_assert_int_eq(timings.count, 1);
    ck_assert_int_eq(timings.sizes[0].width, 400);
    ASSERT_CONTAINS(report(&timings), "Smaller sizes are left out: crop");
    ASSERT_CONTAINS(report(&timings), "Larger sizes are left out: they would take too long");

    bench = short_race("crop:9000x9000", NULL);
    ASSERT_FAILS(bench_measure(&bench, &(Timings){0}), IMGPIPE_ERROR_CHAIN, "fits no size");
    bench = short_race("resize:9000x9000", NULL);
    ASSERT_FAILS(bench_measure(&bench, &(Timings){0}), IMGPIPE_ERROR_LIMIT, "would make more");
}

static const char *const chains[] = {"", "gray,thresh", "crop:100x70,depth:16,blur:5,rotate:90"};

TEST(measures_a_gpu, .needs = NEED_GPU, .count = COUNT_OF(chains))
{
    Timings timings = {0};
    const Bench bench = short_race(chains[_i], backend_open(BACKEND_CUDA, 1));
    ASSERT_OK(bench_measure(&bench, &timings));
    ck_assert_int_eq(timings.count, 1);
    ck_assert(timings.sizes[0].cpu > 0 && timings.sizes[0].kernels > 0);
}

/* A GPU that does nothing when its output is in one kind of memory. */
typedef struct Shirker {
    Executor executor, *gpu;
    imgpipe_memory shirked;
} Shirker;

static imgpipe_status shirker_run(Executor *self, const Batch *batch)
{
    const Shirker *shirker = (Shirker *)self;
    const imgpipe_view *output = batch->bindings->given; /* outputs have the first slots */
    return output->memory == shirker->shirked ? IMGPIPE_OK : shirker->gpu->run(shirker->gpu, batch);
}

static imgpipe_status shirker_reserve(Executor *self, size_t size, uint8_t **pictures)
{
    Executor *gpu = ((Shirker *)self)->gpu;
    return gpu->reserve(gpu, size, pictures);
}

TEST(fails_if_the_pixels_differ, .needs = NEED_GPU, .count = 2)
{
    Shirker shirker = {{.memory = IMGPIPE_CUDA, .run = shirker_run, .reserve = shirker_reserve},
                       backend_open(BACKEND_CUDA, 1),
                       _i ? IMGPIPE_CUDA : IMGPIPE_HOST};
    const Bench bench = short_race(_i ? "gamma:3" : "gamma:4", &shirker.executor);
    ASSERT_FAILS(bench_measure(&bench, &(Timings){0}), IMGPIPE_ERROR_MISMATCH, "at 64x64");
}

TEST(the_command_says_why_it_has_no_gpu, .needs = NEED_NO_GPU)
{
    const Result result = expect_exit(0, "imgpipe bench --jobs 3");
    ASSERT_CONTAINS(result.out, "gray,thresh on cpu (3 threads)\n");
    ASSERT_CONTAINS(result.out, "\n  64x64 ");
    ASSERT_CONTAINS(result.out, "\n 400x400 ");
    ASSERT_CONTAINS(result.out, "the CPU's side alone: no usable GPU: ");
    ASSERT_CONTAINS(expect_exit(2, "imgpipe bench --device cuda").err, "no usable GPU");
}

TEST(the_command_gives_a_verdict, .needs = NEED_REAL_GPU, .alone = true)
{
    const Result result = expect_exit(0, test_printf("imgpipe bench --device cuda:0 --ops %s",
                                                     test_is_light() ? "gray" : "gray,blur:5"));
    ASSERT_CONTAINS(result.out, " and cuda:0\n");
    ASSERT_CONTAINS(result.out, "\nWith the pixels already on the device, the GPU ");
}

TEST(the_command_wants_the_gpu_that_is_named, .needs = NEED_GPU, .alone = true)
{
    ASSERT_CONTAINS(expect_exit(2, "imgpipe bench --device cuda:63").err, "there is no cuda:63");
}

TEST(refuses_wrong_usage)
{
    ASSERT_CONTAINS(expect_exit(2, "imgpipe bench gray").err, "takes only options");
    ASSERT_CONTAINS(expect_exit(2, "imgpipe bench --ops grey,blurr").err, "blur");
    char *text = "";
    ASSERT_FAILS(imgpipe_bench(NULL, NULL, &text), IMGPIPE_ERROR_ARGUMENT, "NULL");
    ck_assert_ptr_null(text);
}
