/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the current thread's memory, with interrupts off. No page is faulted in, or moved. */
#ifndef OFFCPU_STACKS_USER_MEMORY_H
#define OFFCPU_STACKS_USER_MEMORY_H

#include "arch/user.h"

unsigned long user_copy_hinted(void *to, unsigned long from, unsigned long size);

/* Returns the bytes copied. */
static __always_inline unsigned long user_copy(void *to, unsigned long from, unsigned long size)
{
	unsigned long copied = arch_copy_user(to, from, size);

	if (IS_ENABLED(CONFIG_NUMA_BALANCING) && unlikely(copied != size))
		return user_copy_hinted(to, from, size);
	return copied;
}

/* Returns the string's length, or @size if it is longer, or 0 if a part of it is not in memory. */
unsigned long user_copy_string(char *to, unsigned long from, unsigned long size);

/* Whether the page is mapped and is ordinary memory. A read of a device's registers can have effects. */
bool user_page_is_ram(unsigned long address);

#endif
