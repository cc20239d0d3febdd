/* SPDX-License-Identifier: GPL-2.0 */
/* Names kernel stacks. */
#ifndef NAME_KERNEL_H
#define NAME_KERNEL_H

#include "merge/decode.h"
#include "profile.h"
#include "util/map.h"

struct kernel_names {
	/* Fills in symbol->text, as OFFCPU_IOC_SYMBOL does. */
	bool (*look_up)(void *context, struct offcpu_symbol *symbol);
	void *context;
	struct map frames;
	struct map stacks;
};

/* The stack lasts until kernel_names_forget(). */
struct stack *kernel_stack(struct kernel_names *names, const struct calls *calls);
/* Modules come and go, so names are not kept for long. */
void kernel_names_forget(struct kernel_names *names);

#endif
