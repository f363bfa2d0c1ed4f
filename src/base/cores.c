#include "src/base/cores.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/common.h"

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

static int within_quota(int cores, const char *group, bool is_v2)
{
    const long quota = read_number(group, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota <= 0)
        return cores;
    const long period = read_number(group, is_v2 ? "cpu.max" : "cpu.cfs_period_us", is_v2);
    if (period <= 0)
        return cores;
    return (int)size_min((size_t)cores, ceil_div((size_t)quota, (size_t)period));
}

/* The quota of the process's group and that of each group above it all hold. */
static int within_hierarchy(int cores, const char *root, const char *path, bool is_v2)
{
    const char *mount = is_v2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
    char group[PATH_MAX];
    /* A container may mount only its own part of the hierarchy, and yet be told the whole path. */
    for (;; path = strchrnul(path + 1, '/')) {
        if (snprintf(group, sizeof(group), "%s%s%s", root, mount, path) < (int)sizeof(group) &&
            !access(group, F_OK))
            break;
        if (!*path)
            return cores;
    }
    for (; strlen(group) >= strlen(root) + strlen(mount); *strrchr(group, '/') = '\0')
        cores = within_quota(cores, group, is_v2);
    return cores;
}

static bool has_cpu(char *controllers)
{
    while (controllers)
        if (!strcmp(strsep(&controllers, ","), "cpu"))
            return true;
    return false;
}

int cores_within_quotas(int cores, const char *root)
{
    char line[PATH_MAX];
    (void)snprintf(line, sizeof(line), "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    if (!groups)
        return cores;
    /* A line is ID:CONTROLLERS:PATH, and that of v2 names no controllers. */
    while (fgets(line, sizeof(line), groups)) {
        char *rest = line;
        (void)strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *path = strsep(&rest, "\n");
        if (path && (!*controllers || has_cpu(controllers)))
            cores = within_hierarchy(cores, root, path, !*controllers);
    }
    (void)fclose(groups);
    return cores;
}

int usable_cores(void)
{
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof(allowed), &allowed)
                          ? (int)sysconf(_SC_NPROCESSORS_ONLN)
                          : CPU_COUNT(&allowed);
    return cores_within_quotas(imax(cores, 1), "");
}
