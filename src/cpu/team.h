/* A CPU executor's threads, each with a room to work in. Histograms and matrices use them too. */
#ifndef CPU_TEAM_H
#define CPU_TEAM_H

#include "kernels/cpu/rows.h"
#include "src/base/buffer.h"
#include "src/base/pool.h"
#include "src/cpu/cpu.h"

typedef struct Team {
    Isa isa;
    int threads;
    Pool *pool;
    Buffer *rooms;
} Team;

/* Even after a failure, the team is to be closed. */
imgpipe_status team_open(Team *team, Isa isa, int threads);
void team_rest(Team *team); /* frees the rooms */
void team_close(Team *team);

/* Makes the first `count` rooms, which are aligned for any vector and not cleared. */
imgpipe_status team_make_rooms(Team *team, size_t count, size_t size);
uint8_t *team_room(const Team *team, size_t index);

/* Of an executor from cpu_open. */
Team *cpu_team(Executor *executor);

#endif
