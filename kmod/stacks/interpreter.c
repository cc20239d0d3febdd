// SPDX-License-Identifier: GPL-2.0
/*
 * An interpreter reuses a frame as soon as its call returns, so frames are read at the capture.
 * This file chooses the walk for a process, and include/offcpu_walk.h does it.
 */
#include <linux/fs.h>
#include <linux/hash.h>

#include "core/alloc.h"
#include "core/peek.h"
#include "interpreter.h"
#include "offcpu_walk.h"
#include "unprivileged/identity.h"
#include "user_memory.h"

#define CHOICE_BITS 7
#define NO_WALK U32_MAX
#define ASK_AGAIN (U32_MAX - 1)
/* A read through the page table takes several times as long, with interrupts off. */
#define MAX_SLOW_READS 2048
#define NR_RAM_PAGES 16
/* A waker holds locks of its own, and the sleeper's pi_lock. */
#define WAKER_SHARE 4
/* The futex of an interpreter's lock lies in the same data segment as the pointer to its holder. */
#define HOLDER_REACH (1UL << 20)

/*
 * A capture cannot wait for a writer, so it goes without frames if the count is odd or moves.
 * Whatever it has read in the meantime is only offsets into its own process.
 */
struct walk_table {
	u32 count; /* of changes, twice */
	u32 used; /* slots */
	struct offcpu_walk walks[OFFCPU_MAX_WALKS];
};

/* Which walk a process has, so that one with none costs a comparison. */
struct choice {
	unsigned long process;
	u32 count;
	u32 slot;
};

/* Used by its CPU, with interrupts off. */
struct interpreter_cpu {
	struct choice choices[1 << CHOICE_BITS];
	struct walker walker;
	u32 slow_reads; /* in this walk */
	/* Pages that this walk has checked, each by its last byte so that none is 0. */
	unsigned long ram_pages[NR_RAM_PAGES];
};

/* A walk follows pointers that may be stale or no frames at all, and so could lead to a device's registers. */
static bool is_in_ram(struct interpreter_cpu *local, unsigned long address, u32 size)
{
	unsigned long last = address + size - 1, page, *known;

	if (last < address)
		return false;
	for (page = address | ~PAGE_MASK;; page += PAGE_SIZE) {
		known = &local->ram_pages[(page >> PAGE_SHIFT) % NR_RAM_PAGES];
		if (*known != page && !user_page_is_ram(page))
			return false;
		*known = page;
		if (page >= last)
			return true;
	}
}

/* A page that is marked for NUMA balancing would fault at each read, so a walk faults on one at most. */
static bool walk_read(struct walker *walker, void *to, u64 address, u32 size)
{
	struct interpreter_cpu *local = container_of(walker, struct interpreter_cpu, walker);

	if (!size || !is_in_ram(local, address, size))
		return false;
	if (!local->slow_reads && arch_copy_user(to, address, size) == size)
		return true;
	return IS_ENABLED(CONFIG_NUMA_BALANCING) && local->slow_reads++ < MAX_SLOW_READS &&
	       user_copy_hinted(to, address, size) == size;
}

int interpreter_init(struct trace *trace)
{
	if (!(trace->config.flags & OFFCPU_WALKS))
		return 0;
	trace->walks = gentle_vzalloc(sizeof(*trace->walks));
	return trace->walks ? 0 : -ENOMEM;
}

int interpreter_add_cpu(struct trace *trace, unsigned int cpu)
{
	struct trace_cpu *local = per_cpu_ptr(trace->cpus, cpu);

	if (!trace->walks || local->interpreter)
		return 0;
	local->interpreter = gentle_vzalloc(sizeof(*local->interpreter));
	return local->interpreter ? 0 : -ENOMEM;
}

void interpreter_deinit(struct trace *trace)
{
	int cpu;

	for_each_possible_cpu(cpu)
		vfree(per_cpu_ptr(trace->cpus, cpu)->interpreter);
	vfree(trace->walks);
}

void interpreter_move(struct trace *to, struct trace *from)
{
	struct trace_cpu *mine;
	int cpu;

	swap(to->walks, from->walks);
	if (to->walks)
		memset(to->walks, 0, sizeof(*to->walks));
	for_each_possible_cpu(cpu) {
		mine = per_cpu_ptr(to->cpus, cpu);
		swap(mine->interpreter, per_cpu_ptr(from->cpus, cpu)->interpreter);
		if (mine->interpreter)
			memset(mine->interpreter, 0, sizeof(*mine->interpreter));
	}
}

int interpreter_set_walk(struct trace *trace, const struct offcpu_walk *walk)
{
	struct walk_table *table = trace->walks;

	if (!table || walk->slot >= OFFCPU_MAX_WALKS || walk->flags & ~OFFCPU_WALK_FLAGS ||
	    walk->stack_size > OFFCPU_USER_MAX_STACK_SIZE ||
	    memchr_inv(walk->reserved, 0, sizeof(walk->reserved)))
		return -EINVAL;
	/* Keeps short the time for which captures go without. */
	preempt_disable();
	WRITE_ONCE(table->count, table->count + 1);
	/* Pairs with the second barrier in choose(). */
	smp_wmb();
	table->walks[array_index_nospec(walk->slot, OFFCPU_MAX_WALKS)] = *walk;
	WRITE_ONCE(table->used, max(table->used, walk->slot + 1));
	/* Pairs with the first barrier in choose(). */
	smp_wmb();
	WRITE_ONCE(table->count, table->count + 1);
	preempt_enable();
	return 0;
}

static const struct file *program_of(const struct mm_struct *mm)
{
	return (__force const struct file *)READ_ONCE(mm->exe_file);
}

/*
 * Copies the end of the program's name. prctl() can replace the file and a rename its name, and
 * no lock can be taken, so each step may read freed memory, or memory past the name.
 */
static u32 read_program(const struct file *file, char *name, u32 room)
{
	const struct dentry *dentry;
	struct qstr text;

	if (!file || !peek(&dentry, &file->f_path.dentry, sizeof(dentry)) ||
	    !peek(&text, &dentry->d_name, sizeof(text)) || !text.len)
		return 0;
	room = min(room, text.len);
	return peek(name, text.name + text.len - room, room) ? room : 0;
}

static noinline u32 search(const struct walk_table *table, const struct mm_struct *mm,
			   const struct file *program)
{
	u32 used = READ_ONCE(table->used), image = mm->start_stack, size, length, i;
	unsigned int renames = compat_rename_count();
	char name[sizeof(table->walks[0].program)];

	for (i = 0; image && i < used; i++)
		if (table->walks[i].image == image)
			return i;
	/* Pairs with write_sequnlock(). */
	smp_rmb();
	size = read_program(program, name, sizeof(name));
	/* Pairs with write_seqlock(). */
	smp_rmb();
	/* The opener sees which of its names matched, so it must never be compared with other bytes. */
	if (renames & 1 || compat_rename_count() != renames || program_of(mm) != program)
		return ASK_AGAIN;
	for (i = 0; i < used; i++) {
		length = strnlen(table->walks[i].program, sizeof(name));
		if (length && length <= size &&
		    !memcmp(name + size - length, table->walks[i].program, length))
			return i;
	}
	return NO_WALK;
}

/* Copies the walk for @mm, if there is one. */
static bool choose(const struct walk_table *table, struct interpreter_cpu *local,
		   struct mm_struct *mm)
{
	const struct file *program = program_of(mm);
	unsigned long process = mm->start_stack ^ (unsigned long)program;
	struct choice *choice = &local->choices[hash_long(process, CHOICE_BITS)];
	u32 count = READ_ONCE(table->count);

	/* Pairs with the second barrier in interpreter_set_walk(). */
	smp_rmb();
	if (unlikely(choice->process != process || choice->count != count ||
		     choice->slot == ASK_AGAIN))
		*choice = (struct choice){ process, count, search(table, mm, program) };
	if (choice->slot >= OFFCPU_MAX_WALKS || count & 1)
		return false;
	local->slow_reads = 0;
	memset(local->ram_pages, 0, sizeof(local->ram_pages));
	local->walker.walk = table->walks[choice->slot];
	/* Pairs with the first barrier in interpreter_set_walk(). */
	smp_rmb();
	return READ_ONCE(table->count) == count;
}

/*
 * glibc has the kernel clear a word of its thread block when the thread exits. That word was the TID,
 * at a multiple of 16. From 2.43 it is another, at this offset on arm64.
 */
#define JOIN_STATE_OFFSET 0x428

/* pthread_self(). Old kernels do not keep a thread pointer that fits 32 bits in the task. */
static u64 thread_self(const struct offcpu_walk *walk, struct task_struct *task)
{
	unsigned long pointer = IS_ENABLED(CONFIG_X86) ? arch_thread_pointer(task) : 0;
	unsigned long cleared = (unsigned long)task->clear_child_tid;

	return pointer ?:
			 cleared - (IS_ALIGNED(cleared, 16) ? walk->thread.tid : JOIN_STATE_OFFSET);
}

/* Other waits get no holder. It changes all the time, and would keep them from being repeats. */
static bool may_await_lock(const struct offcpu_walk *walk)
{
	struct offcpu_syscall syscall;

	return walk->holder && arch_user_syscall(current, &syscall) &&
	       syscall.arg0 - walk->holder + HOLDER_REACH < 2 * HOLDER_REACH;
}

/* Only a thread of the same process is named, so the opener may see it too. */
static void add_holder(struct record *record, const struct trace *trace, struct walker *walker)
{
	u32 tid = walk_holder(walker);
	struct task_struct *holder;
	struct offcpu_task id;
	size_t length;

	if (!tid || tid > PID_MAX_LIMIT)
		return;
	rcu_read_lock();
	holder = pid_task(find_vpid(tid), PIDTYPE_PID);
	if (holder && holder != current && same_thread_group(holder, current)) {
		identify_translated(trace, holder, &id, true);
		length = strnlen(id.comm, sizeof(id.comm));
		memset(id.comm + length, 0, sizeof(id.comm) - length);
		record_add_field(record, OFFCPU_FIELD_WALK_HOLDER, 0, &id, sizeof(id));
	}
	rcu_read_unlock();
}

static noinline void add_frames(struct record *record, const struct trace *trace,
				struct walker *walker, enum user_activity activity)
{
	u32 share = activity == USER_WAKING ? WAKER_SHARE : 1;
	struct pid_namespace *ns = ns_of_pid(trace->reader);
	struct offcpu_frames header = { .tag = walker->walk.tag };
	enum offcpu_stack_end end;
	u32 room, size;
	u64 first;

	first = walk_first_frame(walker, thread_self(&walker->walk, current));
	if (!first)
		return;
	if (activity == USER_WAITED && may_await_lock(&walker->walk))
		add_holder(record, trace, walker);
	room = record_space(record, record->copy_room);
	if (room < sizeof(header))
		return;
	/*
	 * A CPU's records are in order of time only within one activity. A key can be turned back
	 * into its salt, so that holds nothing which the opener may not know.
	 */
	walker->salt = (u64)activity << 60 ^ (u64)task_tgid_nr_ns(current, ns) << 32 ^
		       ktime_get_mono_fast_ns() / OFFCPU_CODE_LIFE_NS;
	walker->max_frames = OFFCPU_MAX_WALK_FRAMES / share;
	walker->budget = WALK_BUDGET / share;
	memcpy(record_next(record), &header, sizeof(header));
	end = walk_frames(walker, first, record_next(record) + sizeof(header),
			  room - sizeof(header), &size);
	record->frames_offset = record->size;
	record->frames_hash = walker->hash + ((u64)header.tag << 32 | end);
	record_close_field(record, OFFCPU_FIELD_FRAMES, end, sizeof(header) + size);
}

static noinline void add_request(struct record *record, const struct offcpu_walk *walk,
				 struct task_struct *task)
{
	struct offcpu_needs_walk needs = { thread_self(walk, task), *walk };

	record_add_field(record, OFFCPU_FIELD_NEEDS_WALK, 0, &needs, sizeof(needs));
}

static struct walker *walker_for(const struct trace *trace, struct task_struct *task)
{
	/* read() may run on a CPU that has no ring. */
	struct interpreter_cpu *local = READ_ONCE(this_cpu_ptr(trace->cpus)->interpreter);

	return local && choose(trace->walks, local, task->mm) ? &local->walker : NULL;
}

u32 interpreter_stack_size(const struct trace *trace)
{
	const struct walker *walker = walker_for(trace, current);

	return walker ? walker->walk.stack_size : 0;
}

void interpreter_add(struct record *record, const struct trace *trace, struct task_struct *task,
		     enum user_activity activity)
{
	struct walker *walker = walker_for(trace, task);

	if (!walker)
		return;
	if (task != current)
		add_request(record, &walker->walk, task);
	else if (walker->walk.flags & OFFCPU_WALK_NO_FRAMES)
		/* Only the reader can find this runtime's frames and names, so nothing is proven here. */
		record->is_unique = true;
	else
		add_frames(record, trace, walker, activity);
}

void interpreter_take_back(const struct record *record, const struct trace *trace)
{
	if (record->frames_offset)
		walk_take_back(&this_cpu_ptr(trace->cpus)->interpreter->walker);
}
