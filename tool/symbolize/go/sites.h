/* SPDX-License-Identifier: GPL-2.0 */
/* Unwinds a goroutine's stack, and tells from its frames what kind of wait it is in. */
#ifndef SYMBOLIZE_GO_SITES_H
#define SYMBOLIZE_GO_SITES_H

#include "symbolize/runtime/runtime.h"

enum go_wait {
	GO_ON_OTHER,
	GO_ON_SOCKET,
	GO_ON_MUTEX,
	GO_ON_CHANNEL,
};

/* What all goroutines with one stack have in common. */
struct go_site {
	struct stack *stack;
	enum go_wait wait;
	const char *evidence;
	unsigned int semaphore_at; /* in the mutex */
	bool in_request;
	bool is_library; /* no frame is the program's own */
};

/* A copy of a goroutine's stack, from its stack pointer on. */
struct go_stack {
	const unsigned char *bytes;
	size_t size;
	uint64_t pc;
	uint64_t lr; /* only on arm64 */
	bool is_cut;
};

/* A zeroed one is empty. */
struct go_sites {
	struct map by_calls;
	struct map frames; /* by address: struct go_frame */
	struct call_list list;
};

/* The site lasts until go_sites_deinit(). NULL if the stack makes no sense. */
const struct go_site *go_site_of(struct go_sites *sites, const struct runtime *runtime,
				 struct binaries *binaries, const struct go_stack *stack);
/* Leaves it empty, and usable. */
void go_sites_deinit(struct go_sites *sites);

#endif
