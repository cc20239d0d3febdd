// SPDX-License-Identifier: GPL-2.0
/* Tests whether another thread is asleep, and so can be looked at. */
#include "compat/compat.h"
#include "sleeper.h"

static bool is_sleeping_state(unsigned int bits)
{
	return bits != TASK_RUNNING && !(bits & (TASK_WAKING | TASK_DEAD | TASK_NEW));
}

bool sleeper_is_held(struct task_struct *task)
{
	if (task == current || !is_sleeping_state(compat_task_state(task)))
		return false;
	/* No wakeup is under way. As in try_to_wake_up(): state, then on_rq, then on_cpu. */
	smp_rmb();
	if (compat_task_runnable(task))
		return false;
	/* The same. */
	smp_rmb();
	if (compat_task_on_cpu(task))
		return false;
	/* The task has left its CPU, but it may have done so to die. */
	smp_rmb();
	return is_sleeping_state(compat_task_state(task));
}
