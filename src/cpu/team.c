#include "src/cpu/team.h"

#include <stdlib.h>

#include "src/base/error.h"

enum { ALIGNMENT = 64 };

imgpipe_status team_open(Team *team, Isa isa, int threads)
{
    *team = (Team){isa, threads, .rooms = calloc((size_t)threads, sizeof(Buffer))};
    return team->rooms ? pool_new(threads, &team->pool) : fail_memory();
}

void team_rest(Team *team)
{
    for (int i = 0; team->rooms && i < team->threads; i++)
        buffer_vacate(&team->rooms[i]);
}

void team_close(Team *team)
{
    pool_free(team->pool);
    team_rest(team);
    free(team->rooms);
}

imgpipe_status team_make_rooms(Team *team, size_t count, size_t size)
{
    if (size > SIZE_MAX - ALIGNMENT)
        return fail_memory();
    for (size_t i = 0; i < count; i++)
        TRY(buffer_reset(&team->rooms[i], size + ALIGNMENT));
    return IMGPIPE_OK;
}

uint8_t *team_room(const Team *team, size_t index)
{
    uint8_t *start = team->rooms[index].data;
    return start + -(uintptr_t)start % ALIGNMENT;
}
