// SPDX-License-Identifier: GPL-2.0
/* What goes into each type of record. */
#include "arch/kernel_stack.h"
#include "objects/objects.h"
#include "record.h"
#include "stacks/user_memory.h"
#include "stacks/user_stack.h"
#include "unprivileged/identity.h"
#include "unprivileged/tokens.h"
#include "unprivileged/user_limits.h"

/* The most that record_end_wait() adds. */
#define DETAILS_SIZE 256

/* A mask of the bytes up to the first NUL, or of all. The first byte is the lowest. */
static u64 up_to_nul(u64 word)
{
	u64 nuls = (word - 0x0101010101010101ULL) & ~word & 0x8080808080808080ULL;

	return nuls ^ (nuls - 1);
}

/* Behind its end, a name can still have the tail of the one that it replaced. */
static void copy_name(char *to, const char *from)
{
	u64 words[OFFCPU_COMM_SIZE / sizeof(u64)];

	memcpy(words, from, sizeof(words));
	/* The thread may be renamed meanwhile, so its name must not be read again. */
	barrier();
	words[0] &= up_to_nul(words[0]);
	words[1] = words[0] >> 56 ? words[1] & up_to_nul(words[1]) : 0;
	memcpy(to, words, sizeof(words));
}

/* Leaves room for the header and the body. Returns whether there is that much. */
static __always_inline bool skip_header(struct record *record, u32 body_size)
{
	record->size = sizeof(struct offcpu_record) + body_size;
	record->image = 0;
	record->is_unique = false;
	record->frames_offset = 0;
	return record->size <= record->room;
}

static __always_inline void write_header(struct record *record, u16 type,
					 const struct offcpu_task *id, bool is_kernel,
					 const void *body, u32 body_size)
{
	struct offcpu_record *header = record->start;

	*header = (struct offcpu_record){ .type = type,
					  .flags = is_kernel ? OFFCPU_RECORD_KERNEL_THREAD : 0,
					  .task = { .pid = id->pid, .tid = id->tid } };
	copy_name(header->task.comm, id->comm);
	memcpy(header + 1, body, body_size);
}

static bool begin(struct record *record, u16 type, const struct offcpu_task *id, bool is_kernel,
		  const void *body, u32 body_size)
{
	if (!skip_header(record, body_size))
		return false;
	write_header(record, type, id, is_kernel, body, body_size);
	return true;
}

static bool end(struct record *record, u32 cpu, u64 time_ns)
{
	struct offcpu_record *header = record->start;

	header->cpu = cpu;
	header->image = record->image;
	header->time_ns = time_ns;
	header->size = record->size;
	return true;
}

bool record_totals(struct record *record, const struct thread *thread)
{
	struct offcpu_totals totals = {
		.traced_ns = thread->since_ns - thread->start_ns,
		.oncpu_ns = thread->since_ns - thread->start_ns - thread->sleep_ns -
			    thread->runq_ns,
		.sleep_ns = thread->sleep_ns,
		.runq_ns = thread->runq_ns,
		.filtered_ns = thread->filtered_ns,
		.dropped_ns = thread->dropped_ns,
		.lost_ns = thread->lost_ns,
		.waits = thread->waits,
	};

	return begin(record, OFFCPU_RECORD_THREAD, &thread->id, thread->is_kernel, &totals,
		     sizeof(totals)) &&
	       end(record, 0, thread->since_ns);
}

bool record_sum(struct record *record, const struct thread *thread, const struct sum *sum, u64 now)
{
	return begin(record, OFFCPU_RECORD_SUM, &thread->id, thread->is_kernel, &sum->body,
		     sizeof(sum->body)) &&
	       record_add_field(record, OFFCPU_FIELD_LONGEST, 0, &sum->longest,
				sizeof(sum->longest)) &&
	       end(record, sum->cpu, now);
}

bool record_repeat(struct record *record, const struct wait *wait, u32 template)
{
	const struct thread *thread = wait->thread;
	struct offcpu_record *header = record->start;
	struct offcpu_repeat *repeat = (void *)(header + 1);

	if (!skip_header(record, sizeof(*repeat)))
		return false;
	/* Member by member, because the compiler would clear both structures with a slow loop. */
	header->type = OFFCPU_RECORD_REPEAT;
	header->flags = 0;
	header->task = (struct offcpu_task){ thread->id.pid, thread->id.tid };
	repeat->wait = wait->body;
	repeat->woken_ns = wait->waker.time_ns;
	repeat->template_id = template;
	repeat->reserved = 0;
	return end(record, smp_processor_id(), wait->end_ns);
}

/* Leaves 0 out. */
static bool add_number(struct record *record, u16 id, u64 value)
{
	return !value || record_add_field(record, id, 0, &value, sizeof(value));
}

/* The process's name is added only for a thread that is not its leader. */
static bool add_cgroup_and_process(struct record *record, struct task_struct *task)
{
	char name[OFFCPU_COMM_SIZE];
	bool fits;

	rcu_read_lock();
	fits = add_number(record, OFFCPU_FIELD_CGROUP, compat_task_cgroup(task, 0));
	/* The leader of a thread that has been reaped may be freed. */
	if (fits && task->pid != task->tgid && pid_alive(task)) {
		copy_name(name, task->group_leader->comm);
		fits = record_add_field(record, OFFCPU_FIELD_PROCESS, 0, name, sizeof(name));
	}
	rcu_read_unlock();
	return fits;
}

static bool add_process_note(struct record *record, const struct process_note *process)
{
	char name[OFFCPU_COMM_SIZE];

	copy_name(name, process->name);
	return add_number(record, OFFCPU_FIELD_CGROUP, process->cgroup) &&
	       record_add_field(record, OFFCPU_FIELD_PROCESS, 0, name, sizeof(name));
}

bool record_traffic(struct record *record, const struct process_note *process,
		    const struct offcpu_traffic *traffic, const u32 *lengths, u64 now)
{
	return begin(record, OFFCPU_RECORD_TRAFFIC, &process->thread, false, traffic,
		     sizeof(*traffic)) &&
	       add_process_note(record, process) &&
	       record_add_field(record, OFFCPU_FIELD_LENGTHS, 0, lengths,
				round_up(traffic->answered, 2) * sizeof(*lengths)) &&
	       end(record, 0, now);
}

bool record_request(struct record *record, const struct process_note *process,
		    const struct offcpu_request *request, const struct offcpu_call *call, u64 now)
{
	return begin(record, OFFCPU_RECORD_REQUEST, &process->thread, false, request,
		     sizeof(*request)) &&
	       add_process_note(record, process) &&
	       (!call || record_add_field(record, OFFCPU_FIELD_CALL, 0, call, sizeof(*call))) &&
	       end(record, 0, now);
}

bool record_disk(struct record *record, const struct process_note *owner, bool is_kernel,
		 const struct offcpu_disk *disk, u64 now)
{
	return begin(record, OFFCPU_RECORD_DISK, &owner->thread, is_kernel, disk, sizeof(*disk)) &&
	       add_process_note(record, owner) && end(record, smp_processor_id(), now);
}

/* Who ended the sleep, or who took the CPU. */
static bool add_waker_or_preemptor(struct record *record, const struct wait *wait)
{
	const struct thread *thread = wait->thread;
	struct offcpu_task preemptor;
	struct offcpu_waker waker;

	if (wait->has_waker) {
		waker = wait->waker;
		copy_name(waker.task.comm, waker.task.comm);
		if (waker.kind == OFFCPU_WAKER_SOFTIRQ && wait->has_sender &&
		    !record_add_field(record, OFFCPU_FIELD_SENDER, 0, &waker.task,
				      sizeof(waker.task)))
			return false;
		if (waker.kind != OFFCPU_WAKER_TASK)
			memset(&waker.task, 0, sizeof(waker.task));
		return record_add_field(record, OFFCPU_FIELD_WAKER, 0, &waker, sizeof(waker));
	}
	if (wait->body.state != OFFCPU_STATE_R)
		return true;
	preemptor = thread->preemptor;
	copy_name(preemptor.comm, preemptor.comm);
	if (!preemptor.tid &&
	    memcmp(preemptor.comm, OFFCPU_HIDDEN_COMM, sizeof(OFFCPU_HIDDEN_COMM)))
		return true;
	return record_add_field(record, OFFCPU_FIELD_PREEMPTOR, 0, &preemptor, sizeof(preemptor));
}

static bool add_context(struct record *record, const struct trace *trace, const struct wait *wait)
{
	struct offcpu_context entries[2 * OFFCPU_NR_CONTEXTS];
	unsigned int count;
	struct context now;

	if (!trace->config.context)
		return true;
	context_read(&now, wait->body.flags & OFFCPU_WAIT_OPEN_END ? 0 : trace->config.context);
	count = context_export(&wait->thread->context, false, entries);
	count += context_export(&now, true, entries + count);
	return record_add_field(record, OFFCPU_FIELD_CONTEXT, 0, entries, count * sizeof(*entries));
}

/*
 * Some unwinders skip the interrupted address, which is a sample's @leaf. With @regs it
 * then replaces the module's first frame, and the reader drops the module's other frames.
 */
static noinline bool add_kernel_stack(struct record *record, const struct trace *trace,
				      struct task_struct *task, unsigned long leaf,
				      struct pt_regs *regs)
{
	unsigned long *calls = record->space->calls;
	unsigned int count, first = 0;

	/* With guessed frames, a user could plant an address and learn if it is kernel text. */
	if (trace->config.flags & OFFCPU_NO_KERNEL_STACKS ||
	    (KERNEL_GUESSES_FRAMES && trace->owner))
		return true;
	count = regs ? arch_interrupted_stack(regs, calls, OFFCPU_MAX_KERNEL_FRAMES) :
		       arch_kernel_stack(task, calls, OFFCPU_MAX_KERNEL_FRAMES);
	while (first < count && calls[first] != leaf)
		first++;
	if (first == count) {
		first = 0;
		calls[0] = regs ? leaf : calls[0];
	}
	if (trace->limits)
		tokens_replace(trace->limits->tokens, calls + first, count - first);
	return record_add_field(record, OFFCPU_FIELD_KERNEL_CALLS,
				count == OFFCPU_MAX_KERNEL_FRAMES ? OFFCPU_END_LIMIT :
								    OFFCPU_END_WHOLE,
				calls + first, (count - first) * sizeof(*calls));
}

/* This skips the module's own frames, and needs no scratch space. A user must not see addresses. */
static __always_inline bool add_cached_kernel_stack(struct record *record,
						    const struct trace *trace, const void *frame)
{
	unsigned int count;

	if (!frame || trace->owner ||
	    record_space(record, record->room) < OFFCPU_MAX_KERNEL_FRAMES * sizeof(long))
		return false;
	count = arch_cached_kernel_stack(frame, record_next(record), OFFCPU_MAX_KERNEL_FRAMES - 1);
	if (count)
		record_close_field(record, OFFCPU_FIELD_KERNEL_CALLS, OFFCPU_END_WHOLE,
				   count * sizeof(long));
	return count;
}

static __always_inline bool add_user_stack(struct record *record, const struct trace *trace,
					   struct task_struct *task, enum user_activity activity)
{
	bool signal = compat_set_fault_signal(false), fits;

	/*
	 * Only a thread itself replaces its mm, and this one is current or asleep. Old kernels
	 * set up a setuid program's memory before they change its credentials.
	 */
	if (task->mm && !(trace->owner && task->in_execve))
		record->image = task->mm->start_stack;
	fits = user_stack_add(record, trace, task, activity);
	compat_set_fault_signal(signal);
	return fits;
}

/* Leaves room for record_end_wait(), because a record with an interpreter's frames must not be dropped. */
bool record_begin_wait(struct record *record, const struct trace *trace, const struct wait *wait,
		       struct task_struct *task, const struct leaf *leaf)
{
	u32 room = record->room;
	bool fits;

	if (!skip_header(record, sizeof(wait->body)) || room < WAIT_FIELDS_OFFSET + DETAILS_SIZE)
		return false;
	record->is_unique = !leaf;
	if (!leaf)
		return true;
	record->room -= DETAILS_SIZE;
	record->copy_room = min(record->copy_room, record->room);
	fits = (trace->config.flags & OFFCPU_NO_KERNEL_STACKS ||
		add_cached_kernel_stack(record, trace, leaf->frame) ||
		add_kernel_stack(record, trace, task, leaf->address, NULL)) &&
	       add_user_stack(record, trace, task,
			      wait->body.flags & OFFCPU_WAIT_FIRST ? USER_NEW : USER_WAITED);
	record->room = room;
	return fits;
}

bool record_end_wait(struct record *record, const struct trace *trace, const struct wait *wait,
		     struct task_struct *task, u32 template)
{
	const struct offcpu_wait *body = &wait->body;
	struct offcpu_task id = wait->thread->id;

	memcpy(id.comm, task->comm, OFFCPU_COMM_SIZE);
	write_header(record, wait->is_late ? OFFCPU_RECORD_LATE_WAIT : OFFCPU_RECORD_WAIT, &id,
		     wait->thread->is_kernel, body, sizeof(*body));
	if (!add_waker_or_preemptor(record, wait) || !add_cgroup_and_process(record, task) ||
	    !add_context(record, trace, wait) ||
	    !add_number(record, OFFCPU_FIELD_AGE, wait->age_ns) ||
	    !add_number(record, OFFCPU_FIELD_TEMPLATE, template))
		return false;
	return end(record, task_cpu(task), wait->end_ns);
}

bool record_open_wait(struct record *record, const struct trace *trace, const struct wait *wait,
		      struct task_struct *task, bool is_held)
{
	if (!record_begin_wait(record, trace, wait, task, is_held ? &(struct leaf){ 0 } : NULL) ||
	    !record_end_wait(record, trace, wait, task, 0))
		return false;
	if (!is_held && trace->config.flags & OFFCPU_OBJECTS)
		record_mark_objects_lost(record, wait);
	return true;
}

void record_mark_objects_lost(struct record *record, const struct wait *wait)
{
	struct offcpu_wait *body = record->start + sizeof(struct offcpu_record);

	body->flags = wait->body.flags | OFFCPU_WAIT_OBJECTS_LOST;
}

bool record_add_objects(struct record *record, const struct wait *wait,
			const struct record *objects, u32 room)
{
	struct offcpu_record *header = record->start;

	if (!objects->size)
		return true;
	if (record->size + objects->size > room) {
		record_mark_objects_lost(record, wait);
		return false;
	}
	memcpy(record->start + record->size, objects->start, objects->size);
	record->size += objects->size;
	header->size = record->size;
	return true;
}

void record_add_sleepers_objects(struct record *record, const struct wait *wait,
				 struct collector *collector)
{
	if (!objects_finish_sleeper(collector))
		record_mark_objects_lost(record, wait);
	record_add_objects(record, wait, &collector->out, record->room);
}

/* A record of the current thread, which has a slot. Without @regs it has no stacks. */
static bool add_current(struct record *record, const struct trace *trace, u16 type,
			const void *body, u32 body_size, struct pt_regs *regs)
{
	const struct thread *thread = threads_find(&trace->threads, current);
	struct offcpu_task id = thread->id;

	memcpy(id.comm, current->comm, OFFCPU_COMM_SIZE);
	if (!begin(record, type, &id, thread->is_kernel, body, body_size) ||
	    !add_cgroup_and_process(record, current))
		return false;
	return !regs || ((user_mode(regs) || add_kernel_stack(record, trace, current,
							      instruction_pointer(regs), regs)) &&
			 add_user_stack(record, trace, current, USER_RUNNING));
}

bool record_sample(struct record *record, const struct trace *trace,
		   const struct offcpu_sample *sample, struct pt_regs *regs, u64 now)
{
	return add_current(record, trace, OFFCPU_RECORD_SAMPLE, sample, sizeof(*sample), regs) &&
	       end(record, smp_processor_id(), now);
}

bool record_running(struct record *record, const struct trace *trace, struct pt_regs *regs,
		    u64 from_ns, u64 until_ns)
{
	struct offcpu_running running = { until_ns };

	return add_current(record, trace, OFFCPU_RECORD_RUNNING, &running, sizeof(running), regs) &&
	       end(record, smp_processor_id(), from_ns);
}

bool record_instant(struct record *record, u64 period_ns, u64 time_ns)
{
	struct offcpu_instant instant = { period_ns };
	struct offcpu_task nobody = { 0 };

	return begin(record, OFFCPU_RECORD_INSTANT, &nobody, false, &instant, sizeof(instant)) &&
	       end(record, smp_processor_id(), time_ns);
}

bool record_birth(struct record *record, const struct trace *trace, const struct thread *child)
{
	struct offcpu_task parent;

	identify_task(trace, current, &parent);
	copy_name(parent.comm, parent.comm);
	return begin(record, OFFCPU_RECORD_BIRTH, &child->id, child->is_kernel, &parent,
		     sizeof(parent)) &&
	       end(record, smp_processor_id(), child->start_ns);
}

/* The exec has just written the arguments, so their pages are in memory. */
bool record_exec(struct record *record, const struct thread *thread, u64 now)
{
	const struct mm_struct *mm = current->mm;
	struct offcpu_task id = thread->id;
	unsigned long size;

	memcpy(id.comm, current->comm, OFFCPU_COMM_SIZE);
	if (!begin(record, OFFCPU_RECORD_EXEC, &id, false, "", 0) ||
	    record_space(record, record->room) < OFFCPU_MAX_COMMAND_SIZE)
		return false;
	size = min_t(unsigned long, mm->arg_end - mm->arg_start, OFFCPU_MAX_COMMAND_SIZE);
	memset(record_next(record), 0, ALIGN(size, 8));
	size = user_copy(record_next(record), mm->arg_start, size);
	record_close_field(record, OFFCPU_FIELD_COMMAND, size, ALIGN(size, 8));
	return end(record, smp_processor_id(), now);
}

bool record_wakeup(struct record *record, const struct trace *trace,
		   const struct offcpu_wakeup *wakeup, u64 now)
{
	struct offcpu_task id = { 0 };

	if (wakeup->kind == OFFCPU_WAKER_TASK)
		identify_task(trace, current, &id);
	/* The reader could not find the files of a waker outside its namespace. */
	return begin(record, OFFCPU_RECORD_WAKEUP, &id, current->flags & PF_KTHREAD, wakeup,
		     sizeof(*wakeup)) &&
	       add_kernel_stack(record, trace, current, 0, NULL) &&
	       (!id.pid || add_user_stack(record, trace, current, USER_WAKING)) &&
	       end(record, smp_processor_id(), now);
}
