/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Notes which file a thread's first argument names as the thread goes to sleep. If the number names
 * another file later, another thread has replaced it meanwhile.
 */
#ifndef OFFCPU_OBJECTS_FILE_NOTE_H
#define OFFCPU_OBJECTS_FILE_NOTE_H

#include <linux/fdtable.h>

#include "arch/user.h"
#include "compat/compat.h"

/* Never 0. A slot has no room for a whole pointer, and two files in the same 64 GB still differ. */
static inline u32 file_note_of(const struct file *file)
{
	return (unsigned long)file >> 4 | 1;
}

/*
 * In the switch probe, for the current thread. The argument need not be a descriptor at all.
 * Returns 0 if no other thread shares the table.
 */
static __always_inline u32 file_note_take(void)
{
	const struct files_struct *files = current->files;
	const struct file *file = NULL;
	const struct fdtable *table;
	unsigned int fd;

	if (!files || atomic_read(&files->count) == 1)
		return 0;
	fd = arch_user_first_argument(current);
	compat_rcu_lock_atomic();
	table = rcu_dereference_raw(files->fdt);
	if (fd < table->max_fds)
		file = rcu_dereference_raw(table->fd[array_index_nospec(fd, table->max_fds)]);
	compat_rcu_unlock_atomic();
	return file_note_of(file);
}

#endif
