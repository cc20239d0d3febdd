// SPDX-License-Identifier: GPL-2.0
/*
 * A reference to a file would change what the program sees. If another thread closed the file
 * meanwhile, its close() would return while the port was still bound and the peer had no FIN.
 * RCU is not enough either: a file's dentry and socket are freed without a grace period.
 *
 * So the table's own lock is held. A descriptor leaves the table only under that lock, and until
 * then the table's reference keeps the file and all that the file holds.
 */
#include <linux/fdtable.h>
#include <linux/file.h>

#include "compat/objects.h"
#include "core/sleeper.h"
#include "files.h"

/* Some tens of microseconds. The lock's holder may have been preempted, or its virtual CPU. */
#define MAX_TRIES 1000

static const struct file *files_find_in(const struct files_struct *files, int fd)
{
	const struct fdtable *table = rcu_dereference_raw(files->fdt);
	const struct file *file;

	if (fd < 0 || fd >= table->max_fds)
		return NULL;
	/* open() fills a free slot without the lock. */
	file = rcu_dereference_raw(table->fd[array_index_nospec(fd, table->max_fds)]);
	return file && !(file->f_mode & FMODE_PATH) ? file : NULL;
}

const struct file *files_find(const struct collector *collector, int fd)
{
	return files_find_in(collector->task->files, fd);
}

/*
 * On PREEMPT_RT the lock is an rt_mutex, and the current task becomes its owner. Priority
 * inheritance does not allow that in an interrupt, or while the task waits for another such lock.
 */
static bool may_try_lock(void)
{
#if defined(CONFIG_PREEMPT_RT_FULL)
	return false;
#elif defined(CONFIG_PREEMPT_RT)
	return !hardirq_count() && !current->pi_blocked_on;
#else
	return true;
#endif
}

void *files_look_at_own(int fd, void *(*look)(const struct file *file))
{
	struct files_struct *files = current->files;
	const struct file *file;
	void *result;

	if (!files || !may_try_lock() || !spin_trylock(&files->file_lock))
		return NULL;
	file = files_find_in(files, fd);
	result = file ? look(file) : NULL;
	spin_unlock(&files->file_lock);
	return result;
}

static bool freeze_own(struct collector *collector, void (*look)(struct collector *collector))
{
	struct files_struct *files = current->files;
	unsigned int tries;

	if (!collector->shares_files) {
		/* As in fdget(): see all that the last other user of the table did before it left. */
		smp_rmb();
		look(collector);
		return true;
	}
	for (tries = 0; tries < MAX_TRIES && may_try_lock(); tries++) {
		if (spin_trylock(&files->file_lock)) {
			look(collector);
			spin_unlock(&files->file_lock);
			return true;
		}
		cpu_relax();
	}
	return false;
}

/* task_lock() keeps the table. pi_lock keeps the task asleep, and so keeps its stack. */
static bool freeze_sleepers(struct collector *collector, void (*look)(struct collector *collector))
{
	struct task_struct *task = collector->task;
	struct files_struct *files;
	bool is_asleep = false;

	task_lock(task);
	files = task->files;
	if (files) {
		spin_lock(&files->file_lock);
		raw_spin_lock_irq(&task->pi_lock);
		is_asleep = sleeper_is_held(task) && sleeper_switches(task) == collector->switches;
		if (is_asleep)
			look(collector);
		raw_spin_unlock_irq(&task->pi_lock);
		spin_unlock(&files->file_lock);
	}
	task_unlock(task);
	return is_asleep;
}

bool files_freeze(struct collector *collector, void (*look)(struct collector *collector))
{
	return collector->is_capture ? freeze_own(collector, look) :
				       freeze_sleepers(collector, look);
}
