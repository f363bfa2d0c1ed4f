/* Any text as a chain. One that parses must give the reference's pixels on the CPU. */
#include "src/base/error.h"
#include "src/base/image.h"
#include "src/compare/compare.h"
#include "tests/fuzz/fuzz.h"

/* A chain may ask for any size and any amount of work. These keep each try quick. */
enum { MAX_PIXELS = 1 << 12, MAX_LENGTH_TO_RUN = 256 };

static imgpipe_context *context_for(const char *device)
{
    imgpipe_context *context;
    REQUIRE(!imgpipe_context_new(&context) && !imgpipe_set(context, "device", device) &&
            !imgpipe_set(context, "jobs", "1") && !imgpipe_set(context, "max-pixels", "4K"));
    return context;
}

/* The seed picks the input's shape and samples. */
static void make_input(imgpipe_image *image, uint32_t seed)
{
    const int channels = 1 + (int)(seed >> 8 & 3);
    const int order = channels >= 3 && seed >> 10 & 1 ? FORMAT_BGR : 0;
    const imgpipe_shape shape = {1 + (int)(seed >> 12 & 15), 1 + (int)(seed >> 16 & 3),
                                 format_make(channels | order, seed >> 11 & 1)};
    REQUIRE(!image_reset(image, shape));
    for (size_t i = 0; i < image->pixels.size; i++) {
        seed = seed * 1664525 + 1013904223;
        image->pixels.data[i] = (uint8_t)(seed >> 24);
    }
}

static void run(const imgpipe_pipeline *pipeline, const imgpipe_image *input)
{
    static imgpipe_context *reference, *cpu;
    static imgpipe_image expected, actual;
    if (!cpu) {
        reference = context_for("reference");
        cpu = context_for("cpu");
    }
    imgpipe_shape shape;
    if (imgpipe_output_shape(pipeline, input->view.shape, &shape) ||
        shape_pixels(shape) > MAX_PIXELS)
        return;
    char *plan = NULL;
    REQUIRE(!imgpipe_explain(cpu, pipeline, input->view.shape, IMGPIPE_HOST, &plan));
    imgpipe_free(plan);

    /* Released, so that the sanitizer knows where their pixels end. */
    image_release(&expected);
    image_release(&actual);
    REQUIRE(!image_reset(&expected, shape) && !image_reset(&actual, shape));
    REQUIRE(!imgpipe_run(reference, pipeline, &input->view, &expected.view, 1, NULL));
    REQUIRE(!imgpipe_run(cpu, pipeline, &input->view, &actual.view, 1, NULL));
    REQUIRE(!compare_views(&expected.view, &actual.view));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *chain = fuzz_text(data, size);
    imgpipe_pipeline *pipeline = NULL;
    error_set("%s", "");
    if (imgpipe_parse(NULL, chain, &pipeline)) {
        REQUIRE(!pipeline && *imgpipe_error());
    } else if (size <= MAX_LENGTH_TO_RUN) {
        uint32_t hash = 0;
        for (size_t i = 0; i < size; i++)
            hash = (hash ^ data[i]) * 2654435761U;
        imgpipe_image input = {0};
        make_input(&input, hash >> 8);
        run(pipeline, &input);
        image_release(&input);
    }
    imgpipe_pipeline_free(pipeline);
    free(chain);
    return 0;
}
