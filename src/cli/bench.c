/* imgpipe bench */
#include <stdio.h>
#include <stdlib.h>

#include "src/cli/commands.h"
#include "src/cli/messages.h"

int command_bench(imgpipe_context *context, const Arguments *arguments)
{
    if (arguments->word_count) {
        message("bench takes only options, as in: imgpipe bench --ops gray,blur:5");
        return EXIT_USAGE;
    }
    imgpipe_pipeline *pipeline;
    char *text = NULL;
    imgpipe_status status =
        imgpipe_parse(context, arguments->chain ? arguments->chain : "gray,thresh", &pipeline);
    if (!status)
        status = imgpipe_bench(context, pipeline, &text);
    if (status)
        message("%s", imgpipe_error());
    else
        printf("%s", text);
    imgpipe_free(text);
    imgpipe_pipeline_free(pipeline);
    return !status ? EXIT_SUCCESS : status == IMGPIPE_ERROR_MISMATCH ? EXIT_FAILURE : EXIT_USAGE;
}
