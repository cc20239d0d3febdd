/* SPDX-License-Identifier: GPL-2.0 */
/* Every allocation of the module fails when memory is short, and never starts the OOM killer. */
#ifndef OFFCPU_CORE_ALLOC_H
#define OFFCPU_CORE_ALLOC_H

#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "compat/compat.h"

#define GFP_GENTLE (GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)

static inline void *gentle_vzalloc(size_t size)
{
#ifdef HAS_VMALLOC_PROT
	return __vmalloc(size, GFP_GENTLE | __GFP_ZERO, PAGE_KERNEL);
#else
	return __vmalloc(size, GFP_GENTLE | __GFP_ZERO);
#endif
}

#endif
