// SPDX-License-Identifier: GPL-2.0
/*
 * A wait's stacks and objects are read afresh each time. All that its record would say, but for times
 * and CPU, goes into a hash of 64 bits with a random key. A thread remembers a few recent hashes.
 *
 * Only the thread itself uses its repeats, with interrupts off, until the trace is detached.
 */
#include "counters.h"
#include "objects/objects.h"
#include "repeats.h"
#include "sum.h"

#define MIN_LIKE_SLEEP_NS NSEC_PER_MSEC
#define MAX_LIKE_RUNQ_NS (100 * NSEC_PER_USEC)
/* Like sleeps agree in so many bits after their first, and a gap between two is as much shorter. */
#define LIKE_BITS 5
/* Bounds the hashing, and what the reader keeps of an original. */
#define MAX_ORIGINAL_SIZE 2048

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
	u32 waker = wait->has_waker ? wait->waker.kind + 1 : 0;
	const struct offcpu_task *other = other_task(wait);

	if (other) {
		hash_pair(hash, other->pid, other->tid);
		hash_name(hash, other->comm);
	}
	rcu_read_lock();
	hash_pair(hash, compat_task_cgroup(current, 0), waker);
	/* The leader of a thread that has been reaped may be freed. */
	if (pid_alive(current))
		hash_name(hash, current->group_leader->comm);
	rcu_read_unlock();
}

/* Page faults count too: code that has replaced other code at the same address begins with one. */
static __always_inline u64 hash_wait(const struct trace *trace, const struct wait *wait,
				     const struct record *record, const struct collector *objects)
{
	struct hash hash = { trace->seed ^ record->size, rol64(trace->seed, 32) };
	const u64 *key;
	u32 size;

	hash_pair(&hash, (u64)record->image << 32 | wait->body.state,
		  current->min_flt + current->maj_flt);
	hash_name(&hash, current->comm);
	hash_fields(&hash, record->start + WAIT_FIELDS_OFFSET, record->size - WAIT_FIELDS_OFFSET);
	if (objects && wait->body.state != OFFCPU_STATE_R) {
		key = objects_key(objects, &size);
		hash_fields(&hash, key, size);
	}
	if (!(trace->config.flags & OFFCPU_SUM_ALL_REPEATS))
		hash_details(&hash, wait);
	return hash.value;
}

/* The reader follows the workers of io_uring from wait to wait. */
static __always_inline bool may_repeat(const struct wait *wait, const struct record *record,
				       const struct collector *objects)
{
	return !(wait->body.flags & ~(OFFCPU_WAIT_SAMPLED | OFFCPU_WAIT_FOR_CHAINS)) &&
	       !record->is_unique && !(objects && objects->out.is_unique) &&
	       record->size + (objects ? objects->out.size : 0) <= MAX_ORIGINAL_SIZE &&
	       !(current->flags & PF_IO_WORKER) && !READ_ONCE(whole_records);
}

/* Takes the place of a hash that has not come again lately. */
static noinline void remember(struct repeats *repeats, u64 hash, struct offcpu_sum *ended)
{
	unsigned int index;

	for (;;) {
		index = repeats->hand++ % OFFCPU_MAX_ORIGINALS;
		if (!(repeats->in_use & BIT(index)))
			break;
		repeats->in_use &= ~BIT(index);
	}
	*ended = repeats->sums[index];
	repeats->sums[index] = (struct offcpu_sum){ 0 };
	repeats->hashes[index] = hash;
}

/* Its length and its CPU, or 0 for a sleep that is like no other. */
static u32 class_of(const struct offcpu_wait *body)
{
	unsigned int bits = fls64(body->sleep_ns);

	if (body->state != OFFCPU_STATE_S || body->sleep_ns < MIN_LIKE_SLEEP_NS)
		return 0;
	return (smp_processor_id() << 16) + (bits << LIKE_BITS) +
	       (body->sleep_ns >> (bits - 1 - LIKE_BITS));
}

/* Returns whether @wait continues a run of like sleeps. If not, it begins the next. */
static __always_inline bool continues_run(struct offcpu_sum *sum, u32 *last_class,
					  const struct wait *wait)
{
	const struct offcpu_wait *body = &wait->body;
	u64 gap_ns = wait->end_ns - body->duration_ns - sum->last_ns;
	u32 class = class_of(body);

	if (class && class == *last_class && gap_ns <= body->sleep_ns >> LIKE_BITS &&
	    body->duration_ns - body->sleep_ns < MAX_LIKE_RUNQ_NS)
		return true;
	*last_class = class;
	return false;
}

static __always_inline enum repeat_kind add_repeat(const struct trace *trace,
						   struct repeats *repeats, unsigned int index,
						   const struct wait *wait,
						   struct offcpu_sum *ended)
{
	struct offcpu_sum *sum = &repeats->sums[index];
	bool is_summed = false;

	if (trace->config.flags & OFFCPU_SUM_ALL_REPEATS)
		is_summed = true;
	else if (trace->config.flags & OFFCPU_SUM_LIKE_REPEATS)
		is_summed = continues_run(sum, &repeats->classes[index], wait);
	/* A sample's weight is not its length. */
	if (is_summed && !(wait->body.flags & OFFCPU_WAIT_SAMPLED) && sum->count < U32_MAX) {
		sum_add(sum, wait);
		counters_add(COUNTER_SUMMED_REPEATS);
		return REPEAT_SUMMED;
	}
	*ended = *sum;
	sum_empty(sum);
	sum->last_ns = wait->end_ns;
	return REPEAT_SHORT;
}

void repeats_find(const struct trace *trace, const struct wait *wait, const struct record *record,
		  const struct collector *objects, struct repeat *repeat)
{
	struct repeats *repeats = threads_repeats(&trace->threads, wait->thread);
	unsigned int index = 0;
	u64 hash;

	repeat->kind = REPEAT_NONE;
	sum_empty(&repeat->ended);
	if (!repeats || !may_repeat(wait, record, objects))
		return;
	hash = hash_wait(trace, wait, record, objects);
	while (repeats->hashes[index] != hash) {
		if (++index == OFFCPU_MAX_ORIGINALS) {
			remember(repeats, hash, &repeat->ended);
			return;
		}
	}
	repeats->in_use |= BIT(index);
	repeat->number = repeats->sums[index].site;
	if (repeat->number) {
		counters_add(COUNTER_REPEATS);
		repeat->kind = add_repeat(trace, repeats, index, wait, &repeat->ended);
		return;
	}
	/* Never 0. By the rest of it, a reader can tell that it has dropped an original. */
	repeat->number = ((u32)hash | 1) * OFFCPU_MAX_ORIGINALS + index;
	repeat->kind = REPEAT_ORIGINAL;
}

void repeats_note_sent(const struct trace *trace, const struct wait *wait, u32 number)
{
	struct repeats *repeats = threads_repeats(&trace->threads, wait->thread);
	unsigned int index = number % OFFCPU_MAX_ORIGINALS;

	repeats->classes[index] = class_of(&wait->body);
	repeats->sums[index].last_ns = wait->end_ns;
	repeats->sums[index].site = number;
}
