/* SPDX-License-Identifier: GPL-2.0 */
/* User stacks that the reader has unwound before. "Known stacks" in offcpu.h has the contract. */
#ifndef OFFCPU_STACKS_KNOWN_STACKS_H
#define OFFCPU_STACKS_KNOWN_STACKS_H

#include "core/trace.h"

/* The scratch space that known_stacks_find() needs. */
#define KNOWN_STACKS_WINDOW_SIZE 512

extern bool copy_stacks;

/* Returns NULL on failure. vfree() frees the table. */
struct known_stacks *known_stacks_create(void);

/* This can wait for a grace period, so it is called without trace->mutex. */
int known_stacks_set(struct trace *trace, const struct offcpu_known_stack *stack);

/*
 * The ID of the known stack that the current thread has, or 0. Interrupts are off, and all from the
 * stack pointer to regs->stack_top is the thread's stack.
 */
u32 known_stacks_find(const struct known_stacks *table, const struct offcpu_regs *regs,
		      void *window);

#endif
