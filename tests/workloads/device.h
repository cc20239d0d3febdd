/* SPDX-License-Identifier: GPL-2.0 */
/* For the programs that use /dev/offcpu themselves. */
#ifndef WORKLOAD_DEVICE_H
#define WORKLOAD_DEVICE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "offcpu.h"
#include "workload.h"

static inline int open_device(void)
{
	return open("/dev/offcpu", O_RDWR | O_CLOEXEC);
}

/* Every wait of the whole system, with all that can be recorded of it. */
static inline struct offcpu_config full_config(uint32_t ring_size)
{
	return (struct offcpu_config){
		.abi_version = OFFCPU_ABI_VERSION,
		.flags = OFFCPU_WAKER_STACKS | OFFCPU_PARALLELISM,
		.states = (1U << OFFCPU_NR_STATES) - 1,
		.ring_size = ring_size,
		.max_threads = 512,
		.user_stack = OFFCPU_USER_COPY,
		.stack_size = 2048,
		.context = (1U << OFFCPU_NR_CONTEXTS) - 1,
	};
}

/* What --why, --trigger and the recorder add to that. */
static inline void add_recorder(struct offcpu_config *config)
{
	config->flags |= OFFCPU_CONFIG_FLAGS & (OFFCPU_REPEATS - 1) & ~(OFFCPU_OBJECTS - 1);
	config->flags |= OFFCPU_REQUESTS | OFFCPU_DISKS;
	config->threshold_ns = 100 * US;
	config->max_rate = 100;
	config->instant_period_ns = 4 * OFFCPU_MIN_INSTANT_PERIOD_NS;
	config->instant_rate = 100;
	config->overdue_ns = MS;
}

/* Repeats do not go with all of the rest. */
static inline void use_repeats(struct offcpu_config *config, uint32_t sums)
{
	config->flags = OFFCPU_PARALLELISM | OFFCPU_OBJECTS | OFFCPU_KEEP_SPARE | OFFCPU_REPEATS |
			sums;
	config->user_stack = OFFCPU_USER_FP;
	config->context = 0;
}

static inline size_t ring_mapping_size(uint32_t ring_size)
{
	return getpagesize() + 2UL * ring_size;
}

static inline void *map_ring(int fd, long cpu, uint32_t ring_size)
{
	return mmap(NULL, ring_mapping_size(ring_size), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		    cpu * getpagesize());
}

#endif
