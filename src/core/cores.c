#include "src/core/cores.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/common.h"

/* The number at `position` in a cgroup's file, or 0 where there is none, as for "max". */
static long read_number(const char *folder, const char *file, int position)
{
    char path[PATH_MAX], line[64];
    if (snprintf(path, sizeof(path), "%s/%s", folder, file) >= (int)sizeof(path))
        return 0;
    FILE *stream = fopen(path, "re");
    if (!stream)
        return 0;
    char *next = fgets(line, sizeof(line), stream);
    (void)fclose(stream);
    long number = 0;
    for (int i = 0; next && i <= position; i++)
        number = strtol(next, &next, 10);
    return number;
}

static int within_quota(int cores, long quota, long period)
{
    if (quota <= 0 || period <= 0)
        return cores;
    return (int)size_min((size_t)cores, ceil_div((size_t)quota, (size_t)period));
}

/* In cgroup v2, the quota of the process's group and that of each group above it all hold. */
static int within_v2_quotas(int cores)
{
    static const char root[] = "/sys/fs/cgroup";
    char line[PATH_MAX], folder[sizeof(root) + PATH_MAX] = "";
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return cores;
    while (fgets(line, sizeof(line), groups))
        if (!strncmp(line, "0::", 3))
            (void)snprintf(folder, sizeof(folder), "%s%.*s", root, (int)strcspn(line + 3, "\n"),
                           line + 3);
    (void)fclose(groups);
    for (; strlen(folder) >= strlen(root); *strrchr(folder, '/') = '\0')
        cores = within_quota(cores, read_number(folder, "cpu.max", 0),
                             read_number(folder, "cpu.max", 1));
    return cores;
}

int usable_cores(void)
{
    static const char v1[] = "/sys/fs/cgroup/cpu";
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof(allowed), &allowed)
                          ? (int)sysconf(_SC_NPROCESSORS_ONLN)
                          : CPU_COUNT(&allowed);
    return within_quota(within_v2_quotas(imax(cores, 1)), read_number(v1, "cpu.cfs_quota_us", 0),
                        read_number(v1, "cpu.cfs_period_us", 0));
}
