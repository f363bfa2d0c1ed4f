/* imgpipe_describe: the texts behind `imgpipe ops` and `imgpipe devices`. */
#include <string.h>

#include "kernels/cpu/isa.h"
#include "src/api/context.h"
#include "src/base/c_locale.h"
#include "src/cuda/cuda.h"
#include "src/ops/help.h"
#include "src/ops/names.h"

static imgpipe_status describe_devices(Buffer *text, const Options *options)
{
    TRY(buffer_printf(text, "cpu        %d thread%s, %s\n", options->jobs,
                      options->jobs == 1 ? "" : "s", isa_name(isa_best())));
    TRY(cuda_describe(text));
    return buffer_printf(text, "reference  plain C, one op at a time\n");
}

static imgpipe_status describe(Buffer *text, const imgpipe_context *context, const char *topic)
{
    const Options options = context_options(context);
    if (!strcmp(topic, "devices"))
        return describe_devices(text, &options);
    if (!strcmp(topic, "ops"))
        return help_list_ops(text, context_plugins(context));
    const OpType *type;
    TRY(op_type_find(context_plugins(context), (Span){topic, (int)strnlen(topic, ERROR_SIZE)},
                     &type));
    return help_describe_op(text, type);
}

imgpipe_status imgpipe_describe(const imgpipe_context *context, const char *topic, char **text)
{
    if (text)
        *text = NULL;
    if (!topic || !text)
        return fail_null();
    locale_t saved;
    TRY(c_locale_enter(&saved));
    Buffer buffer = {0};
    const imgpipe_status status = describe(&buffer, context, topic);
    c_locale_leave(saved);
    return buffer_hand_over(&buffer, status, text);
}
