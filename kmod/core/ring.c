// SPDX-License-Identifier: GPL-2.0
/* The rings that carry records to the reader. */
#include <linux/mm.h>

#include "alloc.h"
#include "compat/compat.h"
#include "ring.h"

struct ring *ring_create(u32 size, int cpu)
{
	unsigned int i, nr_data = size >> PAGE_SHIFT, nr_mapped = 1 + 2 * nr_data;
	struct ring *ring = kzalloc(sizeof(*ring), GFP_GENTLE);
	/* A CPU that is still to start may have no node with memory yet. */
	int node = cpu_online(cpu) ? cpu_to_node(cpu) : NUMA_NO_NODE;

	if (!ring)
		return NULL;
	ring->size = size;
	ring->pages = gentle_vzalloc(nr_mapped * sizeof(*ring->pages));
	if (!ring->pages)
		goto fail;
	for (; ring->nr_pages < 1 + nr_data; ring->nr_pages++) {
		ring->pages[ring->nr_pages] = alloc_pages_node(node, GFP_GENTLE | __GFP_ZERO, 0);
		if (!ring->pages[ring->nr_pages])
			goto fail;
		cond_resched();
	}
	for (i = 1; i <= nr_data; i++)
		ring->pages[nr_data + i] = ring->pages[i];
	ring->shared = vmap(ring->pages, nr_mapped, VM_MAP, PAGE_KERNEL);
	if (ring->shared)
		return ring;
fail:
	ring_destroy(ring);
	return NULL;
}

void ring_destroy(struct ring *ring)
{
	if (!ring)
		return;
	if (ring->shared)
		vunmap(ring->shared);
	while (ring->nr_pages)
		__free_page(ring->pages[--ring->nr_pages]);
	vfree(ring->pages);
	kfree(ring);
}

void ring_reset(struct ring *ring)
{
	ring->head = 0;
	memset(ring->shared, 0, sizeof(*ring->shared));
}

/* Maps PFNs, so that nobody can pin the pages. A mapping holds the file, and so the trace. */
int ring_mmap(struct ring *ring, struct vm_area_struct *vma)
{
	unsigned long i;
	int err = 0;

	if (vma->vm_end - vma->vm_start != PAGE_SIZE + 2UL * ring->size ||
	    !(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	for (i = 0; i < vma_pages(vma) && !err; i++) {
		err = remap_pfn_range(vma, vma->vm_start + i * PAGE_SIZE,
				      page_to_pfn(ring->pages[i]), PAGE_SIZE, vma->vm_page_prot);
		cond_resched();
	}
	return err;
}

bool ring_wants_reader(const struct ring *ring)
{
	return ring_bytes_used(ring) >= ring->size / 4;
}

bool ring_commit(struct ring *ring, u32 size)
{
	bool wanted = ring_wants_reader(ring);

	WRITE_ONCE(ring->head, ring->head + size);
	/* Pairs with the reader's acquire: the record is whole before the head passes it. */
	smp_store_release(&ring->shared->head, ring->head);
	return !wanted && ring_wants_reader(ring);
}
