/* imgpipe_info: from a tree to each file's figures, and those of the set. */
#ifndef INFO_INFO_H
#define INFO_INFO_H

#include "src/engine/process.h"

imgpipe_status info_tree(Job *job, const char *in);

#endif
