/* SPDX-License-Identifier: GPL-2.0 */
/* Reads kernel memory that another CPU may have freed, or that may be no object at all. */
#ifndef OFFCPU_CORE_PEEK_H
#define OFFCPU_CORE_PEEK_H

#include <linux/mm.h>

#include "compat/objects.h"

/*
 * Any context. Only RAM is read, since a read of a device's registers can have effects. The
 * caller must check the result before it believes it.
 */
static inline bool peek(void *to, const void *from, size_t size)
{
	return virt_addr_valid(from) && virt_addr_valid(from + size - 1) &&
	       !compat_read_kernel(to, from, size);
}

#endif
