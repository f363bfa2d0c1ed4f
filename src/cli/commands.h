#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "src/cli/arguments.h"

/* Returns the exit status. */
typedef int Command(imgpipe_context *context, const Arguments *arguments);

Command command_run, command_diff, command_hist, command_info, command_bench;

#endif
