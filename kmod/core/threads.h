/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trace's table of threads, keyed by task and read without locks.
 *
 * A slot holds a reference to its task, so the task's address cannot be reused.
 * Slots never move, and only the thread itself frees its slot. So the slot of a
 * task that cannot run stays valid.
 */
#ifndef OFFCPU_CORE_THREADS_H
#define OFFCPU_CORE_THREADS_H

#include <linux/cache.h>
#include <linux/spinlock.h>

#include "compat/compat.h"
#include "context.h"
#include "offcpu.h"

/* Beyond enum offcpu_state. */
enum {
	THREAD_ON_CPU = OFFCPU_NR_STATES,
	THREAD_UNSEEN, /* has not switched since the trace found it */
	THREAD_NEW, /* has never run */
	THREAD_DEAD,
};

/* What a thread has done for requests. Only the thread itself writes it. See requests/turns.c. */
struct serving {
	const struct connection *connection; /* the last that it read or answered a request on */
	u64 read_ns; /* when it read that request; 0 once it has answered */
	u64 last_ns; /* when it last read or wrote there */
	u64 other_ns; /* the same, on the connection before */
};

/* The scheduler's own locks order the switches of a thread, and so guard its clocks. */
struct thread {
	u64 since_ns; /* time is accounted up to here; what is no sleep or runq was on-CPU */
	u64 sleep_ns;
	u64 runq_ns;
	u64 waits;
	u64 before_point_ns; /* short waiting left before the next sample point */
	u64 ran_ns; /* the last switch-in */
	u8 state;
	u8 first_state; /* of an unseen thread, if it was waiting */
	bool never_waited; /* of an unseen thread, at the end */
	bool matched; /* it has passed the filter at some time */
	bool is_kernel;
	bool access_denied; /* to a restricted opener, at the last check */

	/* Of the last wakeup, in a trace with instants. Written by wakers. */
	bool has_sender; /* it is in waker.task */
	bool woken_by_exit;

	struct offcpu_waker waker; /* written by wakers */
	struct offcpu_task preemptor;

	u64 span_ns; /* the span of short waiting that holds the next sample point */
	u64 after_point_ns; /* the part of that span after the point */
	u64 random;
	u64 start_ns;
	u64 age_ns; /* of the wait that an unseen thread was in; 0 if unknown */
	u64 filtered_ns;
	u64 dropped_ns;
	u64 lost_ns;
	struct offcpu_task id;
	struct context context; /* at its last switch-out */
	bool was_read_asleep; /* read() has given its open wait, and it has not run since */

	/* The last page fault that it began, with OFFCPU_OBJECTS. Written by the thread itself. */
	unsigned long fault_address;
	unsigned long fault_pc;
	u32 faults_before;

	u32 file_note; /* at its last sleep; see objects/file_note.h */
	struct serving serving;
} ____cacheline_aligned;

/* A thread's last sleep that could be periodic. It passes from one interval's trace to the next. */
struct usual_sleep {
	u64 sleep_ns; /* 0 for none */
	u32 site; /* a hash of its registers, in a trace with overdue_ns */
};

/* See reduce/sums.c. */
struct sum {
	struct offcpu_sum
		body; /* has no record yet; its template_id is 0 while no sleep can be added */
	struct offcpu_longest longest;
	struct usual_sleep usual;
	u32 cpu;
};

/* See reduce/repeats.c. */
struct repeats {
	u64 hashes[OFFCPU_MAX_TEMPLATES];
	u8 in_use; /* a bit for each hash that has matched since the hand passed it */
	u8 is_sent; /* a bit for each hash that the reader has as a template */
	u8 hand; /* the next slot to consider for a new hash, as in the clock algorithm */
	struct sum sum;
};

struct thread_key {
	struct task_struct *task;
	u32 max_distance; /* to the farthest key that hashes to this slot */
	u32 displaced; /* how many of them lie elsewhere */
};

#define THREAD_SLOT_SIZE (sizeof(struct thread) + sizeof(struct thread_key))

/* The key of a dead thread whose totals found no room in a ring. */
#define THREAD_EXITED ((struct task_struct *)1)

struct thread_table {
	struct thread_key *keys;
	struct thread *threads;
	struct repeats *repeats; /* one for each slot, or NULL */
	u64 salt; /* or the order of the slots would tell a reader where tasks lie */
	size_t mask;
	/* For adding and removing. Nests inside pi_lock and the run-queue lock. */
	raw_spinlock_t lock ____cacheline_aligned;
	u32 room; /* for so many more threads */
	u64 untracked;
};

int threads_init(struct thread_table *table, const struct offcpu_config *config);
void threads_deinit(struct thread_table *table);
/* Keeps a quarter of an empty table free. Every switch searches it, and a full one takes long. */
static inline void threads_keep_sparse(struct thread_table *table)
{
	table->room -= table->room / 4;
}

/* Gives @to, which has no memory, that of @from, without its threads. */
void threads_move(struct thread_table *to, struct thread_table *from);

/*
 * Gives @task a copy of @initial and of @usual, unless it has a slot. Returns the new slot, or
 * NULL. Interrupts are off.
 */
struct thread *threads_add(struct thread_table *table, struct task_struct *task,
			   const struct thread *initial, const struct usual_sleep *usual);
/* Called by the thread itself, with interrupts off. @keep_totals is for read(). */
void threads_remove(struct thread_table *table, struct thread *thread, bool keep_totals);
/* Returns the task in a slot with a reference of its own, or NULL. */
struct task_struct *threads_get_task(struct thread_table *table, u32 index);

/* These two give NULL in a table that has none. */
static inline struct repeats *threads_repeats(const struct thread_table *table,
					      const struct thread *thread)
{
	return table->repeats ? &table->repeats[thread - table->threads] : NULL;
}

static inline struct sum *threads_sum(const struct thread_table *table, const struct thread *thread)
{
	return table->repeats ? &threads_repeats(table, thread)->sum : NULL;
}

static inline size_t threads_hash(const struct thread_table *table, const struct task_struct *task)
{
	return (((unsigned long)task + table->salt) * 0x9e3779b97f4a7c15ULL >> 40) & table->mask;
}

/* Tells the compiler that a slot is never NULL, which spares each switch several tests. */
static __always_inline struct thread *threads_slot(const struct thread_table *table, size_t index)
{
	struct thread *thread = &table->threads[index];

	if (!thread)
		__builtin_unreachable();
	return thread;
}

static __always_inline struct thread *threads_find(const struct thread_table *table,
						   const struct task_struct *task)
{
	size_t index = threads_hash(table, task);
	const struct thread_key *home = &table->keys[index];
	u32 left;

	/* Pairs with threads_add(): the slot is filled before its key is visible. */
	if (likely(smp_load_acquire(&home->task) == task))
		return threads_slot(table, index);
	for (left = READ_ONCE(home->max_distance); unlikely(left); left--) {
		index = (index + 1) & table->mask;
		/* Pairs with threads_add(), as above. */
		if (smp_load_acquire(&table->keys[index].task) == task)
			return threads_slot(table, index);
	}
	return NULL;
}

#endif
