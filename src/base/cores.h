#ifndef BASE_CORES_H
#define BASE_CORES_H

/* The cores that this process can keep busy, given its affinity and its cgroups' CPU quotas. */
int usable_cores(void);

/* Lowers `cores` to what the quotas allow, as /proc and /sys under the folder `root` tell them. */
int cores_within_quotas(int cores, const char *root);

#endif
