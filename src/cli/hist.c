#include "src/cli/commands.h"
#include "src/cli/messages.h"

int command_hist(imgpipe_context *context, const Arguments *arguments)
{
    (void)context, (void)arguments;
    message("hist is not written yet");
    return EXIT_USAGE;
}
