/* SPDX-License-Identifier: GPL-2.0 */
/* Divides each disk's time among its requests. "Disks" in offcpu.h says what this folder is for. */
#ifndef OFFCPU_DISKS_DISKS_H
#define OFFCPU_DISKS_DISKS_H

#include "notes.h"
#include "owners.h"

#define DISK_SET_BITS 8
#define DISKS_IN_SET 4

struct disk {
	const void *key; /* only compared */
	u64 completed_ns; /* its last request */
	struct offcpu_disk_load load;
};

struct disk_set {
	raw_spinlock_t lock; /* with interrupts off, and innermost */
	struct disk disks[DISKS_IN_SET];
} ____cacheline_aligned;

/* A series owns this, so that a request can span two intervals. */
struct disks {
	struct notes requests; /* of those in flight */
	struct notes files; /* by their mapping: who made them dirty */
	struct notes pages; /* who sent them to a stacked device */
	struct owners owners;
	struct disk_set sets[1 << DISK_SET_BITS];
};

/* Returns NULL on failure. vfree() frees them. */
struct disks *disks_create(void);

/* These run with interrupts off. The first is under the set's lock, and adds a disk that is new. */
struct disk *disks_find(struct disk_set *set, const void *key);
/* Writes the record of a request that was served from @from_ns on. */
void disks_report(struct trace *trace, struct disk_set *set, const void *key, const char *name,
		  struct fact request, u64 from_ns, u64 now);

/* An instant counts from its own time on, even if no CPU has passed it yet. */
static __always_inline bool covers_instant(const struct trace *trace, u64 from_ns, u64 now)
{
	u64 next_ns = READ_ONCE(trace->instants.next_ns);

	return READ_ONCE(trace->instants.last_ns) > from_ns ||
	       (next_ns <= now && next_ns > from_ns);
}

/*
 * No device tells which of its requests it is working on. So the time between two completions counts for the
 * request that ends it. For a queue that is served in turn that is exact, and otherwise it is a fair share.
 *
 * @name has as many bytes as in struct offcpu_disk. The time of @request is 0 if its arrival was not seen.
 */
static __always_inline void disks_complete(struct trace *trace, const void *key, const char *name,
					   struct fact request, u32 size, u64 now)
{
	u64 index = mix_word(0, (unsigned long)key) >> (64 - DISK_SET_BITS), from_ns;
	struct disk_set *set = &trace->disks->sets[index];
	struct disk *disk;

	raw_spin_lock(&set->lock);
	disk = likely(set->disks->key == key) ? set->disks : disks_find(set, key);
	from_ns = max(request.time_ns, disk->completed_ns);
	/* Another CPU may have read the clock later, and taken the lock first. */
	disk->completed_ns = max(from_ns, now);
	if (likely(request.time_ns)) {
		disk->load.requests++;
		disk->load.bytes += size;
		disk->load.latency_ns += disk->completed_ns - request.time_ns;
		disk->load.busy_ns += disk->completed_ns - from_ns;
	}
	raw_spin_unlock(&set->lock);
	if (unlikely(covers_instant(trace, from_ns, now)) && from_ns < now)
		disks_report(trace, set, key, name, request, from_ns, now);
}

#endif
