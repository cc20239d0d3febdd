// SPDX-License-Identifier: GPL-2.0
/*
 * Sampling serves frequent waits well, and would miss a rare stall among them. So waits are counted
 * by kind: their site, their state and the order of their length. Each kind has two counters, and the
 * smaller one counts, so a rare kind is seldom hidden by a frequent one with the same hash.
 *
 * The choice depends only on earlier waits, so the weights stay unbiased.
 */
#include <linux/log2.h>

#include "core/mix.h"
#include "rare.h"
#include "rare_math.h"
#include "stacks/site.h"

#define SECOND_SHIFT 30

/* A kind is equal in every thread and process of one program, wherever their code and stacks lie. */
static u64 kind_of(const struct trace *trace, struct task_struct *task,
		   const struct offcpu_wait *wait)
{
	u64 hash = mix_word(trace->seed, ilog2(wait->duration_ns | 1) << 8 | wait->state << 1 |
						 (wait->sleep_ns < wait->duration_ns / 2));
	struct site site;

	if (!site_read(task, &site))
		return hash;
	if (thread_group_leader(task))
		site.sp = task->mm->start_stack - site.sp;
	return mix_word(hash, (site.pc & ~PAGE_MASK) << 48 | (site.sp & ~PAGE_MASK) << 32 |
				      site.syscall.nr);
}

/* Returns the count before this wait. */
static unsigned int count(u16 *counter, u32 second)
{
	u16 old = READ_ONCE(*counter), new = rare_add_wait(old, second);

	if (new != old)
		WRITE_ONCE(*counter, new);
	return rare_count_at(old, second);
}

bool rare_keeps(const struct trace *trace, struct task_struct *task, const struct offcpu_wait *wait,
		u64 now)
{
	u64 kind = kind_of(trace, task, wait) >> (64 - 2 * RARE_COUNTER_BITS);
	struct rare *rare = trace->rare;
	u32 second = now >> SECOND_SHIFT, kept;
	unsigned int one = count(&rare->counters[kind >> RARE_COUNTER_BITS], second);
	unsigned int other = count(&rare->counters[kind % ARRAY_SIZE(rare->counters)], second);

	if (min(one, other) >= RARE_BELOW)
		return false;
	kept = READ_ONCE(rare->second) == second ? READ_ONCE(rare->kept) : 0;
	/* The other half of the rate is left for sampling. */
	if (kept >= trace->config.max_rate / 2)
		return false;
	WRITE_ONCE(rare->second, second);
	WRITE_ONCE(rare->kept, kept + 1);
	return true;
}
