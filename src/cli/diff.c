#include "src/cli/commands.h"
#include "src/cli/messages.h"

int command_diff(imgpipe_context *context, const Arguments *arguments)
{
    (void)context, (void)arguments;
    message("diff is not written yet");
    return EXIT_USAGE;
}
