/* Outputs that are much larger than their inputs, for no gain. */
#ifndef ENGINE_GROWTH_H
#define ENGINE_GROWTH_H

#include "src/engine/item.h"

/*
 * Names the flag that would have avoided that for an encoded output, if there is one.
 * `is_chosen` says that the user asked for its format.
 */
void growth_warn(const Item *item, const Output *output, bool is_chosen, Warnings *warnings);

#endif
