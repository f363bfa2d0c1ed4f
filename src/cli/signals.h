/* Ctrl-C and its kin. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include "imgpipe/imgpipe.h"

/* Makes SIGINT and SIGTERM interrupt the context's run, until this is called with NULL. */
void signals_interrupt(imgpipe_context *context);

#endif
