/* CPU quotas, in trees that stand in for /proc and /sys. */
#include <string.h>

#include "src/base/cores.h"
#include "tests/harness/files.h"

static void put(const char *name, const char *text)
{
    put_bytes(name, text, strlen(text));
}

static void put_v1_quota(const char *group, const char *quota)
{
    put(test_printf("sys/fs/cgroup/cpu%s/cpu.cfs_quota_us", group), quota);
    put(test_printf("sys/fs/cgroup/cpu%s/cpu.cfs_period_us", group), "100000\n");
}

static int cores_in(const char *groups)
{
    put("proc/self/cgroup", groups);
    return cores_within_quotas(16, scratch_path("."));
}

TEST(the_least_v1_quota_on_the_way_up_holds)
{
    put_v1_quota("", "-1\n");
    put_v1_quota("/slurm", "800000\n");
    put_v1_quota("/slurm/job", "250000\n");
    put_v1_quota("/slurm/job/step", "-1\n");
    put_v1_quota("/other", "100000\n");
    put_v1_quota("/ample", "6400000\n");
    ck_assert_int_eq(cores_in("4:cpu,cpuacct:/slurm/job/step\n0::/\n"), 3);
    ck_assert_int_eq(cores_in("5:cpuset:/other\n4:cpuacct,cpu:/slurm\n"), 8);
    ck_assert_int_eq(cores_in("4:cpu:/\n3:cpuacct:/other\n"), 16);
    ck_assert_int_eq(cores_in("4:cpu:/ample\n"), 16);
}

TEST(a_container_may_mount_only_its_own_group)
{
    put_v1_quota("", "400000\n");
    put_v1_quota("/inner", "200000\n");
    ck_assert_int_eq(cores_in("4:cpu,cpuacct:/docker/1f2e\n"), 4);
    ck_assert_int_eq(cores_in("4:cpu,cpuacct:/docker/1f2e/inner\n"), 2);
}

TEST(the_least_v2_quota_on_the_way_up_holds)
{
    put("sys/fs/cgroup/pod/cpu.max", "250000 50000\n");
    put("sys/fs/cgroup/pod/a:b/cpu.max", "1000 100000\n");
    put("sys/fs/cgroup/pod/free/cpu.max", "max 100000\n");
    ck_assert_int_eq(cores_in("0::/pod/free\n"), 5);
    ck_assert_int_eq(cores_in("0::/pod/a:b\n"), 1);
    ck_assert_int_eq(cores_in("0::/\n"), 16);
}

TEST(without_cgroups_there_is_no_quota)
{
    ck_assert_int_eq(cores_within_quotas(16, scratch_path(".")), 16);
    ck_assert_int_eq(cores_in("\nnonsense\n1:cpu\n2:cpu:\n0::/gone\n"), 16);
}
