// SPDX-License-Identifier: GPL-2.0
/*
 * A wait's stacks and objects are read afresh each time. All that its record would say, but for times
 * and CPU, goes into a hash of 64 bits with a random key. A thread remembers a few recent hashes.
 *
 * Only the thread itself uses its repeats, with interrupts off, until the trace is detached.
 */
#include "objects/objects.h"
#include "repeats.h"
#include "sums.h"

/* Bounds the hashing, and what the reader keeps of a template. */
#define MAX_TEMPLATE_SIZE 2048

/* These flags differ between the waits of one template, and each repeat has its own. */
#define FLAGS_OF_EACH_REPEAT (OFFCPU_WAIT_SAMPLED | OFFCPU_WAIT_FOR_CHAINS | OFFCPU_WAIT_OPEN_START)
/* These flags are hashed, because a sum has no flags and takes those of its template. */
#define FLAGS_OF_TEMPLATE (OFFCPU_WAIT_SERVES | OFFCPU_WAIT_IN_REQUEST)

bool whole_records __read_mostly;

struct hash {
	u64 value;
	u64 key;
};

static __always_inline void hash_pair(struct hash *hash, u64 one, u64 other)
{
	/* Two products, because gcc would keep both halves of one on the stack. */
	one ^= hash->key;
	other ^= hash->value;
	hash->value = one * other ^ (u64)((__uint128_t)one * other >> 64);
}

static __always_inline void hash_name(struct hash *hash, const void *name)
{
	const u64 *words = name;

	hash_pair(hash, words[0], words[1]);
}

/* The reader can write to a ring, and would only spoil its own trace by that. */
static __always_inline void hash_fields(struct hash *hash, const u64 *words, u32 size)
{
	const u64 *end = words + size / sizeof(*words);

	if (size & sizeof(*words))
		hash_pair(hash, *words++, 0);
	for (; words < end; words += 2)
		hash_pair(hash, words[0], words[1]);
}

/* An interrupt's waker holds whichever task it happened to interrupt. */
static const struct offcpu_task *other_task(const struct wait *wait)
{
	if (!wait->has_waker)
		return wait->body.state == OFFCPU_STATE_R ? &wait->thread->preemptor : NULL;
	return wait->waker.kind == OFFCPU_WAKER_TASK || wait->has_sender ? &wait->waker.task : NULL;
}

/* What record_end_wait() would add. */
static __always_inline void hash_details(struct hash *hash, const struct wait *wait)
{
	u32 waker = wait->has_waker ? (wait->waker.kind + 1) | wait->waker.flags << 8 : 0;
	const struct offcpu_task *other = other_task(wait);

	if (other) {
		hash_pair(hash, other->pid, other->tid);
		hash_name(hash, other->comm);
	}
	rcu_read_lock();
	hash_pair(hash, compat_task_cgroup(current, 0) ^ compat_task_cgroups_id(current), waker);
	/* The leader of a thread that has been reaped may be freed. */
	if (pid_alive(current))
		hash_name(hash, current->group_leader->comm);
	rcu_read_unlock();
}

/* The size of the record without an interpreter's frames, which have a hash of their own. */
static __always_inline u32 plain_size(const struct record *record)
{
	return record->frames_offset ?: record->size;
}

/* Page faults count too: code that has replaced other code at the same address begins with one. */
static __always_inline u64 hash_wait(const struct trace *trace, const struct wait *wait,
				     const struct record *record, const struct collector *objects)
{
	struct hash hash = { trace->seed ^ plain_size(record), rol64(trace->seed, 32) };
	const u64 *key;
	u32 size;

	hash_pair(&hash,
		  (u64)record->image << 32 | (wait->body.flags & FLAGS_OF_TEMPLATE) << 8 |
			  wait->body.state,
		  current->min_flt + current->maj_flt);
	hash_name(&hash, current->comm);
	hash_fields(&hash, record->start + WAIT_FIELDS_OFFSET,
		    plain_size(record) - WAIT_FIELDS_OFFSET);
	if (record->frames_offset)
		hash_pair(&hash, record->frames_hash, 0);
	if (objects && wait->body.state != OFFCPU_STATE_R) {
		key = objects_key(objects, &size);
		hash_fields(&hash, key, size);
	}
	hash_details(&hash, wait);
	return hash.value;
}

static __always_inline bool may_repeat(const struct wait *wait, const struct record *record,
				       const struct collector *objects)
{
	return !(wait->body.flags & ~(FLAGS_OF_EACH_REPEAT | FLAGS_OF_TEMPLATE)) &&
	       !record->is_unique && !(objects && objects->out.is_unique) &&
	       plain_size(record) + (objects ? objects->out.size : 0) <= MAX_TEMPLATE_SIZE &&
	       !READ_ONCE(whole_records);
}

/* Stores @hash in place of one that has not matched lately, and returns the slot. */
static noinline unsigned int remember(struct repeats *repeats, u64 hash)
{
	unsigned int slot;

	for (;;) {
		slot = repeats->hand++ % OFFCPU_MAX_TEMPLATES;
		if (!(repeats->in_use & BIT(slot)))
			break;
		repeats->in_use &= ~BIT(slot);
	}
	repeats->is_sent &= ~BIT(slot);
	repeats->hashes[slot] = hash;
	return slot;
}

struct repeat repeats_find(const struct trace *trace, const struct wait *wait,
			   const struct record *record, const struct collector *objects)
{
	struct repeats *repeats = threads_repeats(&trace->threads, wait->thread);
	unsigned int slot = 0;
	u64 hash;

	if (!repeats || !may_repeat(wait, record, objects))
		return (struct repeat){ 0 };
	hash = hash_wait(trace, wait, record, objects);
	while (slot < OFFCPU_MAX_TEMPLATES && repeats->hashes[slot] != hash)
		slot++;
	if (slot < OFFCPU_MAX_TEMPLATES) {
		repeats->in_use |= BIT(slot);
	} else {
		slot = remember(repeats, hash);
		/* A timeout is likely to repeat, so it is a template at once. Others are at a match. */
		if (!sums_is_timeout(wait))
			return (struct repeat){ 0 };
	}
	/* The low bits are the slot. The high bits let the reader notice a missing template. */
	return (struct repeat){ ((u32)hash | 1) * OFFCPU_MAX_TEMPLATES + slot,
				repeats->is_sent & BIT(slot) };
}

void repeats_note_sent(const struct trace *trace, const struct wait *wait, u32 template)
{
	threads_repeats(&trace->threads, wait->thread)->is_sent |=
		BIT(template % OFFCPU_MAX_TEMPLATES);
}
