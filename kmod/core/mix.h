/* SPDX-License-Identifier: GPL-2.0 */
/* A cheap hash, for tables in which a collision costs only time or a record. */
#ifndef OFFCPU_CORE_MIX_H
#define OFFCPU_CORE_MIX_H

#include <linux/types.h>

/* Use the high bits of the result: only those are well mixed. */
static inline u64 mix_word(u64 hash, u64 word)
{
	return (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15ULL;
}

#endif
