#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "src/cli/arguments.h"

/* The arguments' words are those after the command's name. Returns the exit status. */
typedef int Command(imgpipe_context *context, const Arguments *arguments);

Command command_run;

#endif
