#ifndef CORE_CORES_H
#define CORE_CORES_H

/* The cores that this process can keep busy, given its affinity and its cgroups' CPU quotas. */
int usable_cores(void);

#endif
