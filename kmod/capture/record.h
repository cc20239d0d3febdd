/* SPDX-License-Identifier: GPL-2.0 */
/* Writes each type of record. */
#ifndef OFFCPU_CAPTURE_RECORD_H
#define OFFCPU_CAPTURE_RECORD_H

#include "core/fields.h"
#include "core/trace.h"

#define SUM_RECORD_SIZE                                                                           \
	(sizeof(struct offcpu_record) + sizeof(struct offcpu_sum) + sizeof(struct offcpu_field) + \
	 sizeof(struct offcpu_longest))

/* What a record says of a thread that may have ended by the time that the record is written. */
struct process_note {
	struct offcpu_task thread;
	char name[OFFCPU_COMM_SIZE]; /* of the process */
	u64 cgroup;
};

/* Where a kernel stack begins. Each is 0 if it is not known. */
struct leaf {
	unsigned long address; /* frames before this return address are left out */
	const void *frame; /* the frame record that holds it */
};

/*
 * Each returns whether the record fitted.
 *
 * A wait's record is made in two steps. The first adds its stacks, unless @leaf is NULL. For
 * those, @task must be the current thread or be held asleep by its pi_lock. The second adds the
 * header and the other fields. @template is 0 for a wait that is no template.
 */
bool record_begin_wait(struct record *record, const struct trace *trace, const struct wait *wait,
		       struct task_struct *task, const struct leaf *leaf);
bool record_end_wait(struct record *record, const struct trace *trace, const struct wait *wait,
		     struct task_struct *task, u32 template);
/* Both steps, for another thread's wait. The record has stacks if @is_held. */
bool record_open_wait(struct record *record, const struct trace *trace, const struct wait *wait,
		      struct task_struct *task, bool is_held);
bool record_repeat(struct record *record, const struct wait *wait, u32 template);
bool record_sample(struct record *record, const struct trace *trace,
		   const struct offcpu_sample *sample, struct pt_regs *regs, u64 now);
bool record_wakeup(struct record *record, const struct trace *trace,
		   const struct offcpu_wakeup *wakeup, u64 now);
bool record_instant(struct record *record, u64 period_ns, u64 time_ns);
bool record_running(struct record *record, const struct trace *trace, struct pt_regs *regs,
		    u64 from_ns, u64 until_ns);
bool record_birth(struct record *record, const struct trace *trace, const struct thread *child);
bool record_exec(struct record *record, const struct thread *thread, u64 now);
bool record_sum(struct record *record, const struct thread *thread, const struct sum *sum, u64 now);
/* @lengths has traffic->answered entries, and a zero after them. @call may be NULL. */
bool record_traffic(struct record *record, const struct process_note *process,
		    const struct offcpu_traffic *traffic, const u32 *lengths, u64 now);
bool record_request(struct record *record, const struct process_note *process,
		    const struct offcpu_request *request, const struct offcpu_call *call, u64 now);
bool record_disk(struct record *record, const struct process_note *owner, bool is_kernel,
		 const struct offcpu_disk *disk, u64 now);
bool record_totals(struct record *record, const struct thread *thread);

/*
 * Call these two after record_end_wait(). record_add_objects() appends the fields in @objects if the
 * record then stays within @room. Otherwise it marks them as lost, and returns false.
 */
bool record_add_objects(struct record *record, const struct wait *wait,
			const struct record *objects, u32 room);
void record_mark_objects_lost(struct record *record, const struct wait *wait);

/* Does objects_finish_sleeper(), and adds the result to the record of that thread's open wait. */
void record_add_sleepers_objects(struct record *record, const struct wait *wait,
				 struct collector *collector);

#endif
