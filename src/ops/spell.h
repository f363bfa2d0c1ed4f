/* From a pipeline back to text. */
#ifndef OPS_SPELL_H
#define OPS_SPELL_H

#include "src/ops/resolve.h"

/* See pipeline_text. */
imgpipe_status spell_for_journal(Buffer *text, const imgpipe_pipeline *pipeline, int output);

/* Replaces the text with a chain that neither measures nor draws, without defaults. */
imgpipe_status spell_resolved(Buffer *text, const Resolver *resolver, int output);

#endif
