#include "src/numbers/team.h"

#include <stdlib.h>

#include "src/core/error.h"

enum { ALIGNMENT = 64 };

imgpipe_status team_hire(Team **team, int threads)
{
    if (*team && (*team)->pool && (*team)->threads == threads)
        return IMGPIPE_OK;
    team_free(*team);
    *team = malloc(sizeof(**team));
    if (!*team)
        return fail_memory();
    **team = (Team){isa_best(), .threads = threads};
    return pool_new(threads, &(*team)->pool);
}

void team_free(Team *team)
{
    if (!team)
        return;
    pool_free(team->pool);
    buffer_free(&team->rooms);
    free(team);
}

imgpipe_status team_make_rooms(Team *team, size_t count, size_t size)
{
    if (size > SIZE_MAX / 2 / count)
        return fail_memory();
    team->room_size = round_up(size, ALIGNMENT);
    return buffer_reset(&team->rooms, count * team->room_size + ALIGNMENT);
}

uint8_t *team_room(const Team *team, size_t index)
{
    return team->rooms.data + -(uintptr_t)team->rooms.data % ALIGNMENT + index * team->room_size;
}
