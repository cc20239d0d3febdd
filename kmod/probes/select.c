// SPDX-License-Identifier: GPL-2.0
/* Decides which threads get a slot. A switch then only has to look for one. */
#include <linux/pid.h>
#include <linux/sort.h>
#include <linux/uaccess.h>

#include "capture/capture.h"
#include "clock.h"
#include "core/alloc.h"
#include "reduce/sums.h"
#include "select.h"
#include "unprivileged/identity.h"

#define MAX_ANCESTORS 64
/* A thread takes about a thousand instructions. */
#define THREADS_AT_A_TIME 32
/* The walk starts again if its thread exits while it gives way. After so many times it does not. */
#define MAX_RESTARTS 16

static int compare_targets(const void *left, const void *right)
{
	const struct pid *a = *(struct pid *const *)left, *b = *(struct pid *const *)right;

	return (a > b) - (a < b);
}

static int check_target(const struct trace *trace, struct pid *pid)
{
	struct task_struct *task;
	int err = -ESRCH;

	rcu_read_lock();
	task = pid_task(pid, PIDTYPE_PID);
	if (task)
		err = access_allows_any(trace->owner, task) ? 0 : -EACCES;
	rcu_read_unlock();
	return err;
}

static int resolve(const struct trace *trace, struct pid **targets, u64 address, u32 count)
{
	const u32 __user *ids = (const u32 __user *)(unsigned long)address;
	u32 i, id;
	int err;

	for (i = 0; i < count; i++) {
		if (get_user(id, ids + i))
			return -EFAULT;
		targets[i] = find_get_pid(id);
		err = check_target(trace, targets[i]);
		if (err && !(trace->config.flags & OFFCPU_NO_OLD_CHILDREN))
			return err;
	}
	sort(targets, count, sizeof(*targets), compare_targets, NULL);
	return 0;
}

int select_init(struct trace *trace, const struct trace *earlier)
{
	const struct offcpu_config *config = &trace->config;
	u32 count = config->nr_pids + config->nr_tids;

	trace->reader = get_pid(task_tgid(current));
	if (trace->reader->level)
		trace->ns = ns_of_pid(trace->reader);
	trace->uses_global_ids = !trace->ns && !trace->owner;
	trace->selection.targets = kcalloc(count, sizeof(*trace->selection.targets), GFP_GENTLE);
	if (!trace->selection.targets)
		return -ENOMEM;
	if (earlier) {
		while (count--)
			trace->selection.targets[count] =
				get_pid(earlier->selection.targets[count]);
		return 0;
	}
	return resolve(trace, trace->selection.targets, config->pids, config->nr_pids) ?:
		       resolve(trace, trace->selection.targets + config->nr_pids, config->tids,
			       config->nr_tids);
}

void select_deinit(struct trace *trace)
{
	u32 i;

	for (i = 0; trace->selection.targets && i < trace->config.nr_pids + trace->config.nr_tids;
	     i++)
		put_pid(trace->selection.targets[i]);
	kfree(trace->selection.targets);
	put_pid(trace->reader);
}

/* Each fork calls this for each ancestor, with interrupts off. */
static bool is_among(struct pid *const *targets, u32 count, const struct pid *pid)
{
	u32 low = 0, middle;

	while (pid && low < count) {
		middle = (low + count) / 2;
		if (targets[middle] == pid)
			return true;
		if (targets[middle] < pid)
			low = middle + 1;
		else
			count = middle;
	}
	return false;
}

static bool is_target_process(const struct trace *trace, struct task_struct *task)
{
	return is_among(trace->selection.targets, trace->config.nr_pids, task_tgid(task));
}

static bool is_target_thread(const struct trace *trace, struct task_struct *task)
{
	return is_among(trace->selection.targets + trace->config.nr_pids, trace->config.nr_tids,
			task_pid(task));
}

/*
 * Under rcu_read_lock(). The parent of a task that has been reaped may be freed. Parents get
 * their slots before their children do, so the limit loses none of a deep family.
 */
static bool descends_from_target(const struct trace *trace, struct task_struct *task)
{
	unsigned int steps = MAX_ANCESTORS;

	if (trace->config.flags & (OFFCPU_NO_CHILDREN | OFFCPU_NO_OLD_CHILDREN) ||
	    !trace->config.nr_pids)
		return false;
	while (steps-- && pid_alive(task)) {
		task = rcu_dereference(task->real_parent);
		if (!task->pid)
			break;
		if (pid_alive(task) &&
		    (is_target_process(trace, task) ||
		     (threads_find(&trace->threads, task) && !is_target_thread(trace, task))))
			return true;
	}
	return false;
}

/* Under rcu_read_lock(). */
static bool is_eligible(const struct trace *trace, struct task_struct *task)
{
	u32 kind = task->flags & PF_KTHREAD ? OFFCPU_NO_KERNEL_THREADS : OFFCPU_NO_USER_THREADS;

	return task->pid && pid_alive(task) && !(trace->config.flags & kind) &&
	       task_tgid(task) != trace->reader && (!trace->ns || task_pid_nr_ns(task, trace->ns));
}

/* Under rcu_read_lock(). */
static bool is_in_scope(const struct trace *trace, struct task_struct *task)
{
	if (trace->config.scope == OFFCPU_SCOPE_SYSTEM)
		return true;
	return is_target_process(trace, task) || is_target_thread(trace, task) ||
	       descends_from_target(trace, task);
}

/*
 * A thread that is stuck on a request must not look idle in the next interval. The thread may be writing
 * these values just now, which can only mislabel its waits until its next read. Both traces share the
 * table of connections, so the pointer stays valid.
 */
static void inherit_request(struct thread *thread, const struct trace *earlier,
			    const struct task_struct *task)
{
	const struct thread *old = earlier ? threads_find(&earlier->threads, task) : NULL;

	if (!old)
		return;
	thread->serving.connection = READ_ONCE(old->serving.connection);
	thread->serving.read_ns = READ_ONCE(old->serving.read_ns);
}

static struct thread *add(struct trace *trace, const struct trace *earlier,
			  struct task_struct *task, u8 state)
{
	struct usual_sleep usual = sums_inherit(earlier, task);
	struct thread initial;

	clock_start(trace, &initial, task, state);
	if (initial.start_ns >= trace_end(trace))
		return NULL;
	inherit_request(&initial, earlier, task);
	return threads_add(&trace->threads, task, &initial, &usual);
}

/*
 * The thread may be switching just now. Its state is read again once its slot is
 * visible, so a switch-out is either seen by the probe or found in that state.
 * pi_lock keeps a wakeup from falling between the two.
 */
static void add_existing(struct trace *trace, const struct trace *earlier, struct task_struct *task)
{
	struct thread *thread;

	raw_spin_lock_irq(&task->pi_lock);
	if (add(trace, earlier, task, THREAD_UNSEEN)) {
		/* Pairs with the barrier that __schedule() has before it reads the state. */
		smp_mb();
		/* The lock keeps the slot from passing to another thread, if this one has died. */
		raw_spin_lock(&trace->threads.lock);
		thread = threads_find(&trace->threads, task);
		if (thread)
			WRITE_ONCE(thread->first_state, clock_state(task, compat_task_state(task)));
		raw_spin_unlock(&trace->threads.lock);
	}
	raw_spin_unlock_irq(&task->pi_lock);
}

/* Under rcu_read_lock(). Only the earlier trace knows which orphans are descendants. */
static bool is_wanted_at_start(const struct trace *trace, const struct trace *earlier,
			       struct task_struct *task)
{
	if (compat_task_state(task) & TASK_DEAD || !is_eligible(trace, task) ||
	    task->mm == current->mm || !access_allows_any(trace->owner, task))
		return false;
	if (earlier && trace->config.scope != OFFCPU_SCOPE_SYSTEM)
		return threads_find(&earlier->threads, task) ||
		       (READ_ONCE(earlier->threads.untracked) && is_in_scope(trace, task));
	return is_in_scope(trace, task);
}

/*
 * Under rcu_read_lock(), which it drops for a moment. Returns whether the walk can go on from these two.
 * An exec can take a process's place in the list without ending it.
 */
static bool give_way(struct task_struct *process, struct task_struct *task) __must_hold(RCU)
{
	get_task_struct(process);
	get_task_struct(task);
	rcu_read_unlock();
	cond_resched();
	rcu_read_lock();
	if (pid_alive(process) && pid_alive(task) && thread_group_leader(process)) {
		put_task_struct(task);
		put_task_struct(process);
		return true;
	}
	/* These may be the last references, which must not go under RCU on a real-time kernel. */
	rcu_read_unlock();
	put_task_struct(task);
	put_task_struct(process);
	rcu_read_lock();
	return false;
}

/* Under rcu_read_lock(). Returns false if it has lost its place. */
static bool walk(struct trace *trace, const struct trace *earlier, bool gives_way)
{
	struct task_struct *process, *task;
	u32 before, visited = 0;

	trace->selection.matched_threads = 0;
	trace->selection.matched_processes = 0;
	for_each_process(process) {
		before = trace->selection.matched_threads;
		for_each_thread(process, task) {
			if (gives_way && ++visited % THREADS_AT_A_TIME == 0 &&
			    !give_way(process, task))
				return false;
			if (!is_wanted_at_start(trace, earlier, task))
				continue;
			add_existing(trace, earlier, task);
			trace->selection.matched_threads += filter_passes_task(&trace->filter,
									       task);
		}
		trace->selection.matched_processes += trace->selection.matched_threads != before;
	}
	return true;
}

void select_existing(struct trace *trace, const struct trace *earlier)
{
	unsigned int tries = 0;

	if (trace->config.scope == OFFCPU_SCOPE_COMMAND && !earlier)
		return;
	rcu_read_lock();
	while (!walk(trace, earlier, tries < MAX_RESTARTS))
		tries++;
	rcu_read_unlock();
}

/* A descendant stays one when it is orphaned, which only its slot remembers. */
static bool inherits(const struct trace *trace, struct task_struct *task)
{
	if (!trace->config.nr_pids || !threads_find(&trace->threads, current) ||
	    is_target_thread(trace, current))
		return false;
	return same_thread_group(task, current) || !(trace->config.flags & OFFCPU_NO_CHILDREN);
}

void select_new(struct trace *trace, struct task_struct *task)
{
	/* A process that shares the reader's memory is a part of it, until it executes. */
	if (task_tgid(current) == trace->reader && task->mm == current->mm)
		return;
	rcu_read_lock();
	if (is_eligible(trace, task) && access_allows(trace->owner, task) &&
	    (inherits(trace, task) || is_in_scope(trace, task)))
		add(trace, NULL, task, THREAD_NEW);
	rcu_read_unlock();
}

/*
 * An exec can turn a kernel thread into a user thread, give a thread its leader's TID, and
 * make it another user's.
 */
void select_after_exec(struct trace *trace)
{
	struct thread *thread = threads_find(&trace->threads, current);
	struct offcpu_task id;
	bool wanted;

	rcu_read_lock();
	wanted = is_eligible(trace, current) && access_allows(trace->owner, current) &&
		 (thread || is_in_scope(trace, current));
	rcu_read_unlock();
	if (thread) {
		identify_task(trace, current, &id);
		if (wanted && id.tid == thread->id.tid)
			return;
		clock_leave_cpu(trace, thread, ktime_get_mono_fast_ns());
		capture_totals(trace, thread);
	}
	if (wanted)
		add(trace, NULL, current, THREAD_ON_CPU);
}
