// SPDX-License-Identifier: GPL-2.0
/* Each cycle of threads that wait for one another. */
#include "analysis/findings/findings.h"

void find_deadlocks(struct profile *profile, const struct profile_end *end)
{
	const struct deadlock *deadlock = profile->deadlocks;
	struct finding finding;
	struct buffer text;
	size_t i;

	for (; deadlock < profile->deadlocks + profile->nr_deadlocks; deadlock++) {
		finding = (struct finding){ FINDING_DEADLOCK, .deadlock = deadlock };
		text = (struct buffer){ 0 };
		for (i = 0; i < deadlock->count; i++)
			finding.lost_ns += deadlock->waits[i]->weight_ns;
		if (deadlock->count == 1)
			buffer_add_string(
				&text, "DEADLOCK: a thread waits for a lock that it holds itself.");
		else
			buffer_printf(
				&text,
				"DEADLOCK: %zu threads wait for one another, and none can go on.",
				deadlock->count);
		findings_add(profile, finding, &text);
	}
}
