/* The C side of bench/python_calls.py, which hands over its own library, handles and views. */
#include "imgpipe/imgpipe.h"

IMGPIPE_API imgpipe_status call_loop(__typeof__(imgpipe_run) *run, imgpipe_context *context,
                                     const imgpipe_pipeline *pipeline, const imgpipe_view views[2],
                                     void *stream, int calls);

imgpipe_status call_loop(__typeof__(imgpipe_run) *run, imgpipe_context *context,
                         const imgpipe_pipeline *pipeline, const imgpipe_view views[2],
                         void *stream, int calls)
{
    imgpipe_status status = IMGPIPE_OK;
    while (calls-- > 0 && !status)
        status = run(context, pipeline, &views[0], &views[1], 1, stream);
    return status;
}
