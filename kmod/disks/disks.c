// SPDX-License-Identifier: GPL-2.0
/* What is not done for each request: the tables' life, and the records. */
#include "capture/capture.h"
#include "core/alloc.h"
#include "disks.h"
#include "reduce/rate.h"

struct disks *disks_create(void)
{
	struct disks *disks = gentle_vzalloc(sizeof(*disks));
	unsigned int i;

	BUILD_BUG_ON(sizeof(raw_spinlock_t) <= 8 && sizeof(*disks) > OFFCPU_DISKS_SIZE);
	if (!disks)
		return NULL;
	owners_init(&disks->owners);
	for (i = 0; i < ARRAY_SIZE(disks->sets); i++)
		raw_spin_lock_init(&disks->sets[i].lock);
	return disks;
}

/* A new disk replaces the one that has been idle for longest. */
struct disk *disks_find(struct disk_set *set, const void *key)
{
	struct disk *disk, *oldest = set->disks;

	for (disk = set->disks; disk < set->disks + DISKS_IN_SET; disk++) {
		if (disk->key == key)
			return disk;
		if (disk->completed_ns < oldest->completed_ns)
			oldest = disk;
	}
	*oldest = (struct disk){ key };
	return oldest;
}

/* A first request that is older than the trace has been served since the trace began. */
void disks_report(struct trace *trace, struct disk_set *set, const void *key, const char *name,
		  struct fact request, u64 from_ns, u64 now)
{
	struct offcpu_disk body = { .served_ns = now - (from_ns ?: trace->start_ns),
				    .latency_ns = request.time_ns ? now - request.time_ns : 0,
				    .flags = request.flags };
	struct owner owner;
	struct disk *disk;

	raw_spin_lock(&set->lock);
	disk = disks_find(set, key);
	swap(body.load, disk->load);
	raw_spin_unlock(&set->lock);
	if (!owners_get(&trace->disks->owners, request.owner, &owner)) {
		owner = (struct owner){ 0 };
		body.flags |= OFFCPU_DISK_NO_OWNER;
	}
	if (owner.process.thread.tid) {
		body.inode = request.inode;
		body.device = request.device;
	}
	memcpy(body.name, name, strnlen(name, sizeof(body.name) - 1));
	rate_count_for_chains(trace);
	capture_disk(trace, &owner.process, owner.is_kernel, &body, now);
}
