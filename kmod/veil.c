// SPDX-License-Identifier: GPL-2.0
/*
 * Addresses are numbered as they first come, because any function of the address
 * itself would give the kernel's layout away. Entries are only ever added.
 */
#include <linux/hash.h>
#include <linux/spinlock.h>
#include <linux/vmalloc.h>

#include "compat/compat.h"
#include "veil.h"

#define SLOT_BITS 16
#define NR_SLOTS (1U << SLOT_BITS)
/* So there is always an empty slot to end a search. */
#define NR_ADDRESSES (NR_SLOTS / 2)

struct veil {
	raw_spinlock_t lock; /* for adding; the innermost of all */
	u32 last;
	u32 slots[NR_SLOTS]; /* numbers, from 1 */
	unsigned long addresses[NR_ADDRESSES];
};

struct veil *veil_create(void)
{
	struct veil *veil = vzalloc(sizeof(*veil));

	if (veil)
		raw_spin_lock_init(&veil->lock);
	return veil;
}

void veil_destroy(struct veil *veil)
{
	vfree(veil);
}

/* Returns the address's number, or 0 with *@slot at the empty one that it would take. */
static u32 find(const struct veil *veil, unsigned long address, u32 *slot)
{
	u32 number;

	for (*slot = hash_long(address, SLOT_BITS);; *slot = (*slot + 1) % NR_SLOTS) {
		/* Pairs with add(). */
		number = smp_load_acquire(&veil->slots[*slot]);
		if (!number || veil->addresses[number] == address)
			return number;
	}
}

static u32 add(struct veil *veil, unsigned long address)
{
	u32 number, slot;

	raw_spin_lock(&veil->lock);
	number = find(veil, address, &slot);
	if (!number && veil->last + 1 < NR_ADDRESSES) {
		number = ++veil->last;
		WRITE_ONCE(veil->addresses[number], address);
		/* Pairs with find(). */
		smp_store_release(&veil->slots[slot], number);
	}
	raw_spin_unlock(&veil->lock);
	return number;
}

/* Tokens are odd, because a reader names a return address by the byte before it. */
void veil_cover(struct veil *veil, unsigned long *addresses, unsigned int count)
{
	u32 number, slot;

	while (count--) {
		number = find(veil, addresses[count], &slot) ?: add(veil, addresses[count]);
		addresses[count] = number ? 2 * number + 1 : 0;
	}
}

unsigned long veil_lift(const struct veil *veil, u64 token)
{
	unsigned long address;

	if (token / 2 >= NR_ADDRESSES)
		return 0;
	/* The mask is for a CPU that guesses the test above wrong. */
	OPTIMIZER_HIDE_VAR(token);
	address = READ_ONCE(veil->addresses[token / 2 % NR_ADDRESSES]);
	return address ? address - !(token & 1) : 0;
}
