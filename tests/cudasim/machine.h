/* The simulated machine. A test may change it, and look at what was done to it. */
#ifndef CUDASIM_MACHINE_H
#define CUDASIM_MACHINE_H

#include <stdatomic.h>

typedef struct SimGpu {
    int arch; /* 86 for compute capability 8.6 */
    atomic_bool has_context;
} SimGpu;

typedef struct SimMachine {
    int driver_version; /* 0 for no driver */
    int gpu_count;
    SimGpu gpus[2];
} SimMachine;

extern SimMachine sim_machine;

#endif
