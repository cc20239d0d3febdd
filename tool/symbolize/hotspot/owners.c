// SPDX-License-Identifier: GPL-2.0
/* The JVM runs on while it is read. So an owner counts only if its waiter has not moved since the trace ended. */
#include <stdlib.h>

#include "symbolize/hotspot/owners.h"
#include "symbolize/maps/procfs.h"

/* A thread had locked the object before it got a monitor. The object is on that thread's lock stack. */
#define ANONYMOUS_OWNER 1
#define MAX_LOCK_STACK 16
#define MAX_CYCLE 64
/* The frames from the wait up to InstanceKlass::initialize_impl() lie within these. */
#define INITIALISER_WORDS 256

struct reader {
	struct java_threads *threads;
	const struct jvm *jvm;
};

static uint64_t listed(const struct reader *reader, uint32_t id)
{
	const uint64_t *thread = map_find(java_threads_list(reader->threads, reader->jvm), &id,
					  sizeof(id));

	return thread ? *thread : 0;
}

/* Returns @thread if it is a live JavaThread, and otherwise 0. */
static uint64_t checked(const struct reader *reader, uint64_t thread)
{
	return thread && listed(reader, java_thread_id(reader->jvm, thread)) == thread ? thread : 0;
}

static bool has_on_lock_stack(const struct jvm *jvm, uint64_t thread, uint64_t object)
{
	uint64_t stack = thread + jvm->at.lock_stack, entry = stack + jvm->at.lock_stack_base;
	uint64_t top = thread + (uint32_t)jvm_int(jvm, stack + jvm->at.lock_stack_top);
	unsigned int left = MAX_LOCK_STACK;

	for (; entry < top && left--; entry += sizeof(uint64_t))
		if (jvm_word(jvm, entry) == object)
			return true;
	return false;
}

/* The owner is a number from JDK 24. Before, it is the thread, or a place in the thread's stack. */
static bool owns(const struct jvm *jvm, uint64_t thread, uint64_t monitor, uint64_t owner)
{
	const struct vm_structs *at = &jvm->at;
	uint64_t object;

	if (owner == ANONYMOUS_OWNER) {
		object = at->lock_stack != ABSENT ?
				 jvm_word(jvm, jvm_word(jvm, monitor + at->monitor_object)) :
				 0;
		return object && has_on_lock_stack(jvm, thread, object);
	}
	if (at->owner_id != ABSENT)
		return jvm_word(jvm, thread + at->owner_id) == owner;
	return owner == thread ||
	       (at->stack_base != ABSENT && jvm_word(jvm, thread + at->stack_base) - owner <
						    jvm_word(jvm, thread + at->stack_size));
}

static uint64_t monitor_owner(const struct reader *reader, uint64_t waiter)
{
	const struct map *all = java_threads_list(reader->threads, reader->jvm);
	const struct jvm *jvm = reader->jvm;
	uint64_t monitor, owner, *thread;
	size_t position = 0;

	if (jvm->at.pending_monitor == ABSENT || jvm->at.monitor_owner == ABSENT)
		return 0;
	monitor = jvm_word(jvm, waiter + jvm->at.pending_monitor);
	owner = monitor ? jvm_word(jvm, monitor + jvm->at.monitor_owner) : 0;
	while (owner && (thread = map_next(all, &position)))
		if (*thread != waiter && owns(jvm, *thread, monitor, owner))
			return *thread;
	return 0;
}

static uint64_t lock_owner(const struct reader *reader, uint64_t waiter)
{
	return monitor_owner(reader, waiter) ?:
					       checked(reader,
						       java_heap_park_owner(&reader->threads->heap, reader->jvm, waiter));
}

static uint64_t initialiser_of(const struct reader *reader, uint64_t class)
{
	const struct jvm *jvm = reader->jvm;
	const struct vm_structs *at = &jvm->at;

	if (class % 8 || class < REMOTE_PAGE || class >> 56 ||
	    jvm_byte(jvm, class + at->init_state) != at->being_initialized ||
	    jvm_word(jvm, jvm_word(jvm, class + at->class_constants) + at->pool_holder) != class)
		return 0;
	return checked(reader, jvm_word(jvm, class + at->init_thread));
}

/* No member says which class a thread waits for, but its stack points to the class. */
static uint64_t find_initialiser(const struct reader *reader, uint64_t waiter,
				 const struct stack_copy *stack)
{
	size_t count = min_u64(stack->size / sizeof(uint64_t), INITIALISER_WORDS), i;
	uint64_t found = 0, word, thread;

	for (i = 0; i < count && reader->jvm->at.init_thread != ABSENT; i++) {
		memcpy(&word, stack->bytes + i * sizeof(word), sizeof(word));
		thread = initialiser_of(reader, word);
		if (!thread || thread == waiter)
			continue;
		if (found && found != thread)
			return 0;
		found = thread;
	}
	return found;
}

/* A sum of the threads on the way from @waiter back to itself, read anew. 0 if there is no such way. */
static uint64_t read_cycle(const struct reader *reader, uint64_t waiter)
{
	uint64_t thread = waiter, sum = 0;
	unsigned int left = MAX_CYCLE;

	remote_forget(reader->jvm->remote);
	do {
		thread = lock_owner(reader, thread);
		sum = 31 * sum + thread;
	} while (thread && thread != waiter && --left);
	return thread == waiter ? sum : 0;
}

/* One waiter of each monitor wakes now and then to check it. In a cycle that is read twice, it has not moved. */
static bool is_steady(const struct reader *reader, uint64_t waiter, const struct event *event,
		      const struct decoded *record)
{
	struct proc_status status;
	uint64_t cycle;

	if (record->asleep && procfs_status(event->task.tid, &status) && status.state == 'S' &&
	    status.switches == record->asleep->switches)
		return true;
	cycle = read_cycle(reader, waiter);
	return cycle && cycle == read_cycle(reader, waiter);
}

static void set_holder(struct event *event, uint32_t inner_tid)
{
	uint32_t tid = procfs_find_thread(event->task.pid, inner_tid);
	const char *comm = tid ? procfs_comm(tid) : NULL;

	if (comm)
		event->holder = (struct task){ event->task.pid, tid, comm };
}

void java_find_owner(struct java_threads *threads, const struct jvm *jvm, enum java_lock lock,
		     struct event *event, const struct decoded *record)
{
	const struct reader reader = { threads, jvm };
	struct proc_status status;
	uint64_t waiter, owner;

	waiter = procfs_status(event->task.tid, &status) && status.pid == event->task.pid ?
			 listed(&reader, status.inner_tid) :
			 0;
	if (!waiter)
		return;
	owner = lock == JAVA_CLASS ? find_initialiser(&reader, waiter, &record->copy) :
				     lock_owner(&reader, waiter);
	if (!owner || !is_steady(&reader, waiter, event, record))
		return;
	set_holder(event, java_thread_id(jvm, owner));
	/* Only a parked thread can give up. The fourth argument of futex() is its timeout. */
	event->needs_holder = event->holder.comm &&
			      (lock != JAVA_PARKED || (record->arguments && !record->arguments[3]));
}
