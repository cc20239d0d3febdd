/* SPDX-License-Identifier: GPL-2.0 */
/* The frames of interpreted code, which lie outside the stack. */
#ifndef OFFCPU_STACKS_INTERPRETER_H
#define OFFCPU_STACKS_INTERPRETER_H

#include "arch/user.h"
#include "core/fields.h"
#include "core/trace.h"

/* These two are for a trace's table of walks. Without OFFCPU_WALKS it has none. */
int interpreter_init(struct trace *trace);
/* Under trace->mutex. */
int interpreter_set_walk(struct trace *trace, const struct offcpu_walk *walk);
/* Before the CPU has a ring. */
int interpreter_add_cpu(struct trace *trace, unsigned int cpu);
void interpreter_deinit(struct trace *trace);
/* For trace_move_memory(). @to starts with no walks. */
void interpreter_move(struct trace *to, struct trace *from);

/* The stack size that the current thread's walk asks for, or 0. Interrupts are off. Needs a user mode. */
u32 interpreter_stack_size(const struct trace *trace);

/*
 * Adds as much as fits. Interrupts are off, and @task has a user mode of 64 bits and is the
 * current thread or is held asleep by its pi_lock. The record must then reach the reader, or
 * interpreter_take_back() must follow before interrupts are enabled.
 */
void interpreter_add(struct record *record, const struct trace *trace, struct task_struct *task,
		     enum user_activity activity);
void interpreter_take_back(const struct record *record, const struct trace *trace);

#endif
