#include "src/cli/commands.h"
#include "src/cli/messages.h"

int command_bench(imgpipe_context *context, const Arguments *arguments)
{
    (void)context, (void)arguments;
    message("bench is not written yet");
    return EXIT_USAGE;
}
