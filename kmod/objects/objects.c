// SPDX-License-Identifier: GPL-2.0
/* Collects a wait's objects: at a capture, or for a thread that is still asleep at the end. */
#include <linux/fdtable.h>
#include <linux/fs_struct.h>
#include <linux/kallsyms.h>
#include <linux/module.h>

#include "arch/user.h"
#include "arguments.h"
#include "compat/objects.h"
#include "core/alloc.h"
#include "core/sleeper.h"
#include "faults.h"
#include "join.h"
#include "kernel_lock.h"
#include "objects.h"
#include "stacks/user_stack.h"

struct collector *objects_create(const struct trace *trace)
{
	struct collector *collector = gentle_vzalloc(sizeof(*collector));

	if (collector) {
		collector->trace = trace;
		collector->out.start = collector->fields;
		collector->out.room = sizeof(collector->fields);
	}
	return collector;
}

void objects_destroy(struct collector *collector)
{
	vfree(collector);
}

/* The arguments are the first field, so they always fit. */
static void add_arguments(struct collector *collector, const struct offcpu_syscall *syscall,
			  u16 restarted)
{
	u64 *shown = record_next(&collector->out);

	memcpy(shown, collector->arguments, sizeof(collector->arguments));
	if (collector->trace->owner)
		user_stack_hide_arguments(syscall, shown, ARRAY_SIZE(collector->arguments));
	record_close_field(&collector->out, OFFCPU_FIELD_ARGUMENTS, restarted,
			   sizeof(collector->arguments));
}

static void add_block_io(struct collector *collector)
{
	struct offcpu_block_io io = { 0 };

#ifdef CONFIG_TASK_IO_ACCOUNTING
	io.read_bytes = collector->task->ioac.read_bytes;
	io.write_bytes = collector->task->ioac.write_bytes;
#endif
	record_add_field(&collector->out, OFFCPU_FIELD_BLOCK_IO, 0, &io, sizeof(io));
	collector->out.is_unique = true;
}

static __always_inline void begin_call(struct collector *collector,
				       const struct offcpu_syscall *syscall, bool is_blocked)
{
	struct task_struct *task = collector->task;
	enum call_kind call = calls_kind(syscall);
	u16 restarted = OFFCPU_RESTARTED_NONE;

	if (!arch_user_arguments(task, collector->arguments))
		return;
	if (call == CALL_RESTART) {
		/* No field has been added yet, so their room serves for the name. */
		BUILD_BUG_ON(sizeof(collector->fields) < KSYM_SYMBOL_LEN);
		restarted = calls_restarted(compat_restart_function(task),
					    (char *)collector->fields);
		call = restarted == OFFCPU_RESTARTED_POLL  ? CALL_POLL :
		       restarted == OFFCPU_RESTARTED_FUTEX ? CALL_FUTEX :
							     CALL_NONE;
	}
	add_arguments(collector, syscall, restarted);
	/* Only the task itself replaces these two pointers, and it clears them as it exits. */
	if (!is_blocked || arch_call_has_returned(task) || !task->files || !task->fs)
		return;
	if (call == CALL_FUTEX)
		join_add(collector);
	if (call == CALL_NONE || call == CALL_FUTEX)
		return;
	collector->call = call;
	collector->shares_files = atomic_read(&task->files->count) > 1;
	collector->root.mnt = READ_ONCE(task->fs->root.mnt);
	collector->root.dentry = READ_ONCE(task->fs->root.dentry);
	if (call == CALL_ASYNC_IO)
		add_block_io(collector);
}

void objects_begin(struct collector *collector, struct task_struct *task,
		   const struct thread *thread, u32 state)
{
	bool is_blocked =
		(state == OFFCPU_STATE_S || state == OFFCPU_STATE_D || state == OFFCPU_STATE_IO) &&
		!compat_task_is_frozen(task) && !(task->flags & (PF_EXITING | PF_SIGNALED));
	struct offcpu_syscall syscall;
	u64 address;

	collector->task = task;
	collector->is_capture = task == current;
	collector->switches = sleeper_switches(task);
	collector->file_note = thread->file_note;
	collector->call = CALL_NONE;
	collector->has_memory = false;
	collector->out.size = 0;
	collector->out.is_unique = false;
	if (!user_stack_has_user_mode(task))
		return;
	if (arch_user_syscall(task, &syscall))
		begin_call(collector, &syscall, is_blocked);
	else if (is_blocked && faults_find(thread, task, &address))
		record_add_field(&collector->out, OFFCPU_FIELD_FAULT, 0, &address, sizeof(address));
}

void objects_begin_sleeper(struct collector *collector, struct task_struct *task,
			   const struct thread *thread, u32 state)
{
	objects_begin(collector, task, thread, state);
	if (state == OFFCPU_STATE_D)
		kernel_lock_add(collector);
}

void objects_capture(struct collector *collector, const struct wait *wait)
{
	objects_begin(collector, current, wait->thread, wait->body.state);
	if (collector->call != CALL_NONE)
		arguments_add_descriptors(collector);
}

bool objects_finish_sleeper(struct collector *collector)
{
	return collector->call == CALL_NONE || arguments_add_descriptors(collector);
}
