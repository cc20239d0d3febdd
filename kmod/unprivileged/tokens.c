// SPDX-License-Identifier: GPL-2.0
/*
 * Addresses are numbered as they first come, because any function of the address
 * itself would give the kernel's layout away. Entries are only ever added.
 */
#include <linux/hash.h>
#include <linux/spinlock.h>

#include "compat/compat.h"
#include "core/alloc.h"
#include "tokens.h"

#define SLOT_BITS 16
#define NR_SLOTS (1U << SLOT_BITS)
/* Half of the slots stay empty, so every search ends. */
#define NR_ADDRESSES (NR_SLOTS / 2)

struct token_table {
	raw_spinlock_t lock; /* for adding; the innermost of all */
	u32 last;
	u32 slots[NR_SLOTS]; /* numbers, from 1 */
	unsigned long addresses[NR_ADDRESSES];
};

struct token_table *tokens_create(void)
{
	struct token_table *tokens = gentle_vzalloc(sizeof(*tokens));

	if (tokens)
		raw_spin_lock_init(&tokens->lock);
	return tokens;
}

void tokens_destroy(struct token_table *tokens)
{
	vfree(tokens);
}

/* Returns the address's number, or 0 with *@slot at the empty one that it would take. */
static u32 find(const struct token_table *tokens, unsigned long address, u32 *slot)
{
	u32 number;

	for (*slot = hash_long(address, SLOT_BITS);; *slot = (*slot + 1) % NR_SLOTS) {
		/* Pairs with add(). */
		number = smp_load_acquire(&tokens->slots[*slot]);
		if (!number || tokens->addresses[number] == address)
			return number;
	}
}

static u32 add(struct token_table *tokens, unsigned long address)
{
	u32 number, slot;

	raw_spin_lock(&tokens->lock);
	number = find(tokens, address, &slot);
	if (!number && tokens->last + 1 < NR_ADDRESSES) {
		number = ++tokens->last;
		WRITE_ONCE(tokens->addresses[number], address);
		/* Pairs with find(). */
		smp_store_release(&tokens->slots[slot], number);
	}
	raw_spin_unlock(&tokens->lock);
	return number;
}

/* Tokens are odd, because a reader names a return address by the byte before it. */
void tokens_replace(struct token_table *tokens, unsigned long *addresses, unsigned int count)
{
	u32 number, slot;

	while (count--) {
		number = find(tokens, addresses[count], &slot) ?: add(tokens, addresses[count]);
		addresses[count] = number ? 2 * number + 1 : 0;
	}
}

unsigned long tokens_resolve(const struct token_table *tokens, u64 token)
{
	unsigned long address;

	if (token / 2 >= NR_ADDRESSES)
		return 0;
	/* The mask keeps a speculative read within the array. */
	OPTIMIZER_HIDE_VAR(token);
	address = READ_ONCE(tokens->addresses[token / 2 % NR_ADDRESSES]);
	return address ? address - !(token & 1) : 0;
}
