/* Numbers are read and written with a point, whatever locale the calling program has set. */
#ifndef BASE_C_LOCALE_H
#define BASE_C_LOCALE_H

#include <locale.h>

#include "src/base/error.h"

static inline imgpipe_status c_locale_enter(locale_t *saved)
{
    const locale_t c = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c)
        return fail_memory();
    *saved = uselocale(c);
    return IMGPIPE_OK;
}

static inline void c_locale_leave(locale_t saved)
{
    freelocale(uselocale(saved));
}

#endif
