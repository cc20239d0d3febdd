/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's ring. Only that CPU writes to it, with interrupts off, so writers
 * never nest. The reader can write to every page: nothing is read back but the
 * tail, and that is checked.
 */
#ifndef OFFCPU_CORE_RING_H
#define OFFCPU_CORE_RING_H

#include <linux/mm_types.h>

#include "fields.h"

struct ring {
	struct offcpu_ring *shared; /* followed by the data, twice */
	u64 head;
	u32 size;
	unsigned int nr_pages;
	struct page **pages;
	struct workspace space;
};

struct ring *ring_create(u32 size, int cpu);
void ring_destroy(struct ring *ring);
/* Empties a ring that nothing uses. */
void ring_reset(struct ring *ring);
int ring_mmap(struct ring *ring, struct vm_area_struct *vma);
bool ring_wants_reader(const struct ring *ring);

/* A tail that makes no sense reads as a full ring. */
static inline u32 ring_bytes_used(const struct ring *ring)
{
	/* Pairs with the reader's release: it has finished with the bytes before the tail. */
	u64 used = READ_ONCE(ring->head) - smp_load_acquire(&ring->shared->tail);

	return min_t(u64, used, ring->size);
}

/* Returns where the next record goes, and how many bytes are free there. */
static inline void *ring_reserve(struct ring *ring, u32 *room)
{
	*room = round_down(ring->size - ring_bytes_used(ring), 8);
	return (void *)ring->shared + PAGE_SIZE + (ring->head & (ring->size - 1));
}

/* Publishes a record. Returns whether the reader should be woken. */
bool ring_commit(struct ring *ring, u32 size);

#endif
