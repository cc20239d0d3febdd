// SPDX-License-Identifier: GPL-2.0
/* Adds threads to a trace's table, and removes them. */
#include <linux/random.h>

#include "alloc.h"
#include "threads.h"

/* Bounds the cost of a look-up in a table that is nearly full. */
#define MAX_DISTANCE 256U

static void start_table(struct thread_table *table, size_t size)
{
	raw_spin_lock_init(&table->lock);
	get_random_bytes(&table->salt, sizeof(table->salt));
	table->mask = size - 1;
	table->room = size;
	table->untracked = 0;
}

int threads_init(struct thread_table *table, const struct offcpu_config *config)
{
	bool has_repeats = config->flags & OFFCPU_REPEATS;
	size_t size = config->max_threads;

	start_table(table, size);
	table->keys = gentle_vzalloc(size * sizeof(*table->keys));
	if (table->keys)
		table->threads = gentle_vzalloc(size * sizeof(*table->threads));
	if (table->threads && has_repeats)
		table->repeats = gentle_vzalloc(size * sizeof(*table->repeats));
	return !table->threads || (has_repeats && !table->repeats) ? -ENOMEM : 0;
}

static bool is_task(const struct task_struct *task)
{
	return task && task != THREAD_EXITED;
}

static void empty(struct thread_table *table)
{
	u32 i;

	for (i = 0; table->keys && i <= table->mask; i++) {
		if (is_task(table->keys[i].task)) {
			put_task_struct(table->keys[i].task);
			cond_resched();
		}
		table->keys[i] = (struct thread_key){ NULL };
	}
}

void threads_deinit(struct thread_table *table)
{
	empty(table);
	vfree(table->keys);
	vfree(table->threads);
	vfree(table->repeats);
}

void threads_move(struct thread_table *to, struct thread_table *from)
{
	empty(from);
	start_table(to, from->mask + 1);
	swap(to->keys, from->keys);
	swap(to->threads, from->threads);
	swap(to->repeats, from->repeats);
}

struct thread *threads_add(struct thread_table *table, struct task_struct *task,
			   const struct thread *initial, const struct usual_sleep *usual)
{
	u32 first = threads_hash(table, task), step, index;
	struct thread_key *home = &table->keys[first];
	struct thread *thread = NULL;

	raw_spin_lock(&table->lock);
	if (threads_find(table, task))
		goto out;
	for (step = 0; table->room && step <= min_t(u32, MAX_DISTANCE, table->mask); step++) {
		index = (first + step) & table->mask;
		if (table->keys[index].task)
			continue;
		thread = &table->threads[index];
		*thread = *initial;
		if (table->repeats)
			table->repeats[index] = (struct repeats){ .sum.usual = *usual };
		table->room--;
		get_task_struct(task);
		if (step) {
			home->displaced++;
			WRITE_ONCE(home->max_distance, max(home->max_distance, step));
		}
		/* Pairs with threads_find(). */
		smp_store_release(&table->keys[index].task, task);
		goto out;
	}
	table->untracked++;
out:
	raw_spin_unlock(&table->lock);
	return thread;
}

void threads_remove(struct thread_table *table, struct thread *thread, bool keep_totals)
{
	struct thread_key *key = &table->keys[thread - table->threads];
	struct task_struct *task = key->task;
	struct thread_key *home = &table->keys[threads_hash(table, task)];

	raw_spin_lock(&table->lock);
	WRITE_ONCE(key->task, keep_totals ? THREAD_EXITED : NULL);
	table->room += !keep_totals;
	if (key != home && !--home->displaced)
		WRITE_ONCE(home->max_distance, 0);
	raw_spin_unlock(&table->lock);
	/* Never the last reference: a task holds one until its last switch is over. */
	put_task_struct(task);
}

struct task_struct *threads_get_task(struct thread_table *table, u32 index)
{
	struct task_struct *task;

	if (!READ_ONCE(table->keys[index].task))
		return NULL;
	raw_spin_lock_irq(&table->lock);
	task = table->keys[index].task;
	if (is_task(task))
		get_task_struct(task);
	else
		task = NULL;
	raw_spin_unlock_irq(&table->lock);
	return task;
}
