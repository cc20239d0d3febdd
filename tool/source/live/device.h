/* SPDX-License-Identifier: GPL-2.0 */
/* The reader's side of /dev/offcpu. */
#ifndef SOURCE_LIVE_DEVICE_H
#define SOURCE_LIVE_DEVICE_H

#include "offcpu.h"
#include "source/live/feedback.h"
#include "util/util.h"

#define DEVICE_PATH "/dev/offcpu"
#define NOT_YOURS \
	"is not yours: it has other IDs, more capabilities or another user namespace, or is not dumpable; run offcpu-read with sudo"

struct device {
	int fd;
	struct offcpu_info info;
	uint32_t ring_size;
	struct offcpu_ring **rings; /* by CPU; NULL where there is none */
	struct feedback *feedback; /* what its trace is given, or NULL */
};

/* The reader uses the private parts of offcpu.h, so it works only with the module of its own release. */
bool device_is_this_release(const struct offcpu_info *info);

/* Either way, device_close() follows. */
int device_open(struct device *device);
void device_close(struct device *device);

static inline bool device_is_restricted(const struct device *device)
{
	return device->info.flags & OFFCPU_INFO_RESTRICTED;
}

/* Chooses the sizes that @config leaves at 0. */
int device_start(struct device *device, struct offcpu_config *config);
/* Starts a trace that takes over from @earlier at @start_ns. Returns 1 if that came too soon. */
int device_follow(struct device *device, const struct device *earlier, uint64_t start_ns);
/* Samples the CPUs that are online now. Takes 0 for no samples. */
int device_sample(const struct device *device, uint64_t period_ns);
/* Maps the rings that are not mapped yet. */
int device_map_rings(struct device *device);
void device_drain(struct device *device, struct buffer *out);
int device_status(const struct device *device, struct offcpu_status *status);
int device_stop(const struct device *device);
/* Replaces @out by the next records of a stopped trace, or of overdue sleeps. Empty when there are no more. */
int device_read_rest(const struct device *device, struct buffer *out);

/* Returns false if the thread has run or exited. */
bool device_describe(const struct device *device, struct offcpu_describe *describe);

/* For struct kernel_symbols. */
bool device_look_up(void *device, struct offcpu_symbol *symbol);

#endif
