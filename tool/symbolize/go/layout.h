/* SPDX-License-Identifier: GPL-2.0 */
/* Where a Go program keeps its goroutines, learnt from its own code and type data. */
#ifndef SYMBOLIZE_GO_LAYOUT_H
#define SYMBOLIZE_GO_LAYOUT_H

#include "symbolize/runtime/runtime.h"

#define MAX_G_SIZE 1024
#define MAX_REASONS 64

/* Offsets, but for the address of allgs. Each offset in g leaves room for a word. */
struct go_layout {
	uint64_t allgs;
	struct {
		uint32_t size, stack_top, sp, pc, lr, syscall_sp, syscall_pc, status, id, reason,
			stops, waiting, m;
	} g;
	struct {
		uint32_t g, element, channel;
	} sudog;
	/* All are 0 in a program that polls nothing. */
	struct {
		uint32_t fd, reader, writer, self;
	} poll;
	uint32_t thread_id; /* in m */
	char reasons[MAX_REASONS][MAX_TASK_REASON];
};

/* Needs a process whose runtime has started. Returns false if any part was not found. */
bool go_layout_learn(struct go_layout *layout, struct runtime *runtime);

#endif
