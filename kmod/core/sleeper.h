/* SPDX-License-Identifier: GPL-2.0 */
/* A thread that is asleep, as another thread sees it. */
#ifndef OFFCPU_CORE_SLEEPER_H
#define OFFCPU_CORE_SLEEPER_H

#include <linux/sched.h>

/*
 * Under pi_lock, which every wakeup takes. If this is true, the thread cannot run
 * or exit, and its kernel stack, mm and slot stay as they are.
 */
bool sleeper_is_held(struct task_struct *task);

/* A sleeper for which this is the same as before has not run in between. */
static inline u64 sleeper_switches(const struct task_struct *task)
{
	return task->nvcsw + task->nivcsw;
}

#endif
