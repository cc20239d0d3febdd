/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counters of rare.c. This file uses nothing of the kernel, so that a unit test can run it.
 *
 * A counter holds a count in its low bits, and the second of its last wait in the others. The count halves
 * with each second that passes, so no timer has to age the counters.
 */
#ifndef OFFCPU_REDUCE_RARE_MATH_H
#define OFFCPU_REDUCE_RARE_MATH_H

#include <linux/types.h>

/* A kind of wait is rare while its count is below this, which is up to about four waits a second. */
#define RARE_BELOW 8U
#define RARE_COUNT_BITS 5
/* A count stops here, so that frequent waits only read the shared memory. */
#define RARE_MAX_COUNT ((1U << RARE_COUNT_BITS) - 1)
#define RARE_SECOND_MASK (0xffffU >> RARE_COUNT_BITS)

static inline unsigned int rare_count_at(__u16 counter, __u32 second)
{
	__u32 age = (second - (counter >> RARE_COUNT_BITS)) & RARE_SECOND_MASK;

	return age < RARE_COUNT_BITS ? (counter & RARE_MAX_COUNT) >> age : 0;
}

/* The counter after one more wait. */
static inline __u16 rare_add_wait(__u16 counter, __u32 second)
{
	unsigned int count = rare_count_at(counter, second);

	return (second & RARE_SECOND_MASK) << RARE_COUNT_BITS | (count + (count < RARE_MAX_COUNT));
}

#endif
