/* SPDX-License-Identifier: GPL-2.0 */
/* What the machine around a thread was like: its limits, its memory, its CPUs and its disks. */
#ifndef MODEL_CONDITIONS_H
#define MODEL_CONDITIONS_H

#include "offcpu.h"
#include "util/util.h"

/* Recordings and json hold these words. */
#define THROTTLE_IO_MAX "io.max"
#define THROTTLE_IO_LATENCY "io.latency"
#define THROTTLE_IOCOST "iocost"
#define THROTTLE_WRITEBACK "writeback-throttling"
#define THROTTLE_DIRTY "dirty-pages"
#define PAGING_RECLAIM "reclaim"
#define PAGING_SWAP "swap"
#define PAGING_EVICTED "evicted"

/* Of one event. Each is NULL if it does not apply, or is not known. */
struct conditions {
	/* Of a sleep. */
	const char *throttle; /* a THROTTLE_* */
	const char *throttle_setting; /* "io.max of riops=2 on vda" */
	const char *throttle_cgroup;
	const char *paging; /* a PAGING_*, if the sleep is for lack of memory */
	const char *memory_cgroup; /* the one that has the event's memory_limit */
	const char *shortage; /* the whole machine was short of memory: "12 MB free of 980 MB" */
	const char *grower; /* "leak (210) grew by 300 MB" */

	/* Of a wait for a CPU, while a CPU that the thread may not use was idle. */
	const char *affinity; /* the CPUs that it may use: "0-3" */
	const char *cpuset; /* the cgroup that set them */
	const char *idle_cpu; /* "CPU 4 was 90% idle" */

	const char *policy; /* of a running thread, if that is real-time: "SCHED_FIFO" */
	const char *steal; /* what the hypervisor took of the CPU: "30%" */
};

/* The request that a disk was serving at an instant. See "Disks" in offcpu.h. */
struct disk_turn {
	const char *name;
	const char *volumes; /* the devices that lie on the disk, and itself: " vda vda1 dm-0 " */
	uint64_t served_ns;
	uint64_t latency_ns; /* 0 if it is not known */
	uint32_t flags; /* OFFCPU_DISK_* */
	struct offcpu_disk_load load;
};

static inline bool volumes_have(const char *volumes, const char *device)
{
	size_t size = strlen(device);
	const char *found = volumes;

	while (size && *found && (found = strstr(found + 1, device)))
		if (found[-1] == ' ' && found[size] == ' ')
			return true;
	return false;
}

#endif
