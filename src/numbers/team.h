/* The threads and memory that a context keeps for histograms and matrices on the CPU. */
#ifndef NUMBERS_TEAM_H
#define NUMBERS_TEAM_H

#include "src/core/buffer.h"
#include "src/core/pool.h"
#include "src/cpu/cpu.h"

typedef struct Team {
    Isa isa;
    int threads;
    Pool *pool;
    Buffer rooms;
    size_t room_size;
} Team;

/* Keeps `*team`, which may be NULL, if it has that many threads, and else replaces it. */
imgpipe_status team_hire(Team **team, int threads);
void team_free(Team *team); /* accepts NULL */

/* Makes `count` rooms, which are aligned for any vector and not cleared. */
imgpipe_status team_make_rooms(Team *team, size_t count, size_t size);
uint8_t *team_room(const Team *team, size_t index);

#endif
