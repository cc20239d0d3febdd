// SPDX-License-Identifier: GPL-2.0
/*
 * A join waits on the word that the kernel clears when the other thread exits. The call's arguments
 * alone do not show that: a condition variable that processes share is awaited in the same way.
 */
#include <linux/pid_namespace.h>
#include <uapi/linux/futex.h>

#include "join.h"
#include "unprivileged/identity.h"

/* From glibc 2.43 the word holds a state up to this. Before, it holds the thread's ID. */
#define MAX_JOIN_STATE 2
/* Interrupts are off. */
#define MAX_SEARCHED 1024

static bool clears(struct task_struct *thread, struct task_struct *waiter, u64 address)
{
	return thread && thread != waiter && same_thread_group(thread, waiter) &&
	       (unsigned long)READ_ONCE(thread->clear_child_tid) == address;
}

/* Under rcu_read_lock(). */
static struct task_struct *find_joined(struct task_struct *waiter, u64 address, u32 command,
				       u32 value)
{
	struct pid_namespace *ns = task_active_pid_ns(waiter);
	unsigned int left = MAX_SEARCHED;
	struct task_struct *thread;

	if (!ns || value > PID_MAX_LIMIT)
		return NULL;
	thread = pid_task(find_pid_ns(value, ns), PIDTYPE_PID);
	if (clears(thread, waiter, address))
		return thread;
	if (command != FUTEX_WAIT_BITSET || value > MAX_JOIN_STATE)
		return NULL;
	for_each_thread(waiter, thread) {
		if (clears(thread, waiter, address))
			return thread;
		if (!--left)
			break;
	}
	return NULL;
}

void join_add(struct collector *collector)
{
	u32 operation = collector->arguments[1], value = collector->arguments[2];
	/* The kernel wakes a joiner through a shared futex, so FUTEX_PRIVATE_FLAG rules a join out. */
	u32 command = operation & ~FUTEX_CLOCK_REALTIME;
	struct task_struct *thread;
	struct offcpu_task id;
	size_t length;

	if ((command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) || !value)
		return;
	rcu_read_lock();
	thread = find_joined(collector->task, collector->arguments[0], command, value);
	if (thread) {
		/* The joined thread is in the waiter's process, so the opener may see it. */
		identify_translated(collector->trace, thread, &id, true);
		length = strnlen(id.comm, sizeof(id.comm));
		memset(id.comm + length, 0, sizeof(id.comm) - length);
		record_add_field(&collector->out, OFFCPU_FIELD_JOINED, 0, &id, sizeof(id));
		collector->out.is_unique = true;
	}
	rcu_read_unlock();
}
