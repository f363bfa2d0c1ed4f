/* What a plan costs a core. It is only good enough to choose a device by. */
#ifndef PLAN_COST_H
#define PLAN_COST_H

#include "src/plan/binding.h"

/* Roughly the nanoseconds for one image, in all phases. */
uint64_t binding_cost(const Binding *binding);

#endif
