/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A table of fixed size that says whose a kernel object is. It holds no reference, follows no key, and takes no
 * lock. A note whose object has gone stays until it is the oldest in its place.
 *
 * A writer owns a note while its key is NOTE_BUSY. A reader believes what it has read only if the key is still
 * the same afterwards. Both run with interrupts off, and neither ever waits.
 */
#ifndef OFFCPU_DISKS_NOTES_H
#define OFFCPU_DISKS_NOTES_H

#include "compat/compat.h"
#include "core/mix.h"

#define NOTE_BITS 12
#define NOTE_PLACES 4 /* for each key */
#define NOTE_BUSY 1UL

struct fact {
	u64 time_ns;
	u64 owner; /* a key of owners.h, or 0 */
	u64 inode;
	u32 device;
	u32 flags; /* OFFCPU_DISK_* */
};

struct note {
	unsigned long key; /* 0 for none */
	struct fact fact;
};

/* A zeroed one is empty. */
struct notes {
	struct note notes[(1 << NOTE_BITS) + NOTE_PLACES - 1];
};

static __always_inline struct note *notes_first_place(struct notes *notes, unsigned long key)
{
	return notes->notes + (mix_word(0, key) >> (64 - NOTE_BITS));
}

static __always_inline struct note *notes_find(struct notes *notes, unsigned long key)
{
	struct note *note = notes_first_place(notes, key);
	unsigned int left;

	for (left = NOTE_PLACES; left; left--, note++)
		/* Pairs with notes_write(). */
		if (smp_load_acquire(&note->key) == key)
			return note;
	return NULL;
}

/* A free place for @key, or else the one with the oldest note. */
static __always_inline struct note *notes_find_room(struct notes *notes, unsigned long key)
{
	struct note *note = notes_first_place(notes, key), *oldest = note;
	unsigned int left;

	for (left = NOTE_PLACES; left; left--, note++) {
		if (!READ_ONCE(note->key) || READ_ONCE(note->key) == key)
			return note;
		if (READ_ONCE(note->fact.time_ns) < READ_ONCE(oldest->fact.time_ns))
			oldest = note;
	}
	return oldest;
}

/* Gives up if another CPU is writing there. */
static __always_inline void notes_write(struct note *note, unsigned long key, struct fact fact)
{
	if (xchg(&note->key, NOTE_BUSY) == NOTE_BUSY)
		return;
	note->fact = fact;
	/* Pairs with notes_find(). */
	smp_store_release(&note->key, key);
}

/* Returns whether there was a note. */
static __always_inline bool notes_read(struct notes *notes, unsigned long key, struct fact *fact,
				       bool removes)
{
	struct note *note = notes_find(notes, key);

	if (!note)
		return false;
	*fact = note->fact;
	if (removes)
		return cmpxchg(&note->key, key, 0) == key;
	/* Pairs with the xchg() in notes_write(). */
	smp_rmb();
	return READ_ONCE(note->key) == key;
}

#endif
