/* Pipelines: parsing, and what can be known without pixels. */
#include "src/api/context.h"
#include "src/base/error.h"
#include "src/engine/colour.h"
#include "src/ops/explain.h"
#include "src/ops/labels.h"
#include "src/ops/resolve.h"

static imgpipe_status read_file(const void *context, const char *path, imgpipe_image **image)
{
    return imgpipe_read((imgpipe_context *)context, path, image);
}

imgpipe_status imgpipe_parse(const imgpipe_context *context, const char *chain,
                             imgpipe_pipeline **pipeline)
{
    if (pipeline)
        *pipeline = NULL;
    if (!chain || !pipeline)
        return fail_null();
    const ParseOptions options = {context_plugins(context), context && context->options.gray_to_bgr,
                                  read_file, context};
    TRY(pipeline_parse(&options, chain, pipeline));
    const imgpipe_status status = context && context->options.codec.labels
                                      ? pipeline_take_labels(*pipeline)
                                      : operands_note_colours(*pipeline);
    if (status) {
        pipeline_free(*pipeline);
        *pipeline = NULL;
    }
    return status;
}

void imgpipe_pipeline_free(imgpipe_pipeline *pipeline)
{
    pipeline_free(pipeline);
}

imgpipe_status imgpipe_output_shape(const imgpipe_pipeline *pipeline, imgpipe_shape input,
                                    imgpipe_shape *output)
{
    return pipeline && output ? pipeline_output_shape(pipeline, input, output) : fail_null();
}

imgpipe_status imgpipe_explain(const imgpipe_context *context, const imgpipe_pipeline *pipeline,
                               imgpipe_shape input, imgpipe_memory memory, char **text)
{
    if (text)
        *text = NULL;
    if (!text || !pipeline)
        return fail_null();
    const Options options = context_options(context);
    Buffer buffer = {0};
    return buffer_hand_over(&buffer,
                            plan_explain(&buffer, options.device, options.fuse, pipeline, input,
                                         memory, (CodedEnds){0}),
                            text);
}
