// SPDX-License-Identifier: GPL-2.0
#include "analysis/findings/findings.h"

/* In the order of rank. */
static const struct {
	find_function *find;
	bool is_last; /* if it finds something, the kinds below it would only say that again */
} kinds[] = {
	{ find_deadlocks, false },
	{ find_longest_step, false },
	{ find_heaviest_wait, true },
};

void findings_make(struct profile *profile, const struct profile_end *end)
{
	size_t before, i;

	for (i = 0; i < ARRAY_SIZE(kinds); i++) {
		before = profile->nr_findings;
		kinds[i].find(profile, end);
		if (kinds[i].is_last && profile->nr_findings > before)
			return;
	}
}

void findings_add(struct profile *profile, struct finding finding, struct buffer *text)
{
	finding.text = xstrdup(buffer_string(text));
	buffer_deinit(text);
	*APPEND(profile->findings, profile->nr_findings) = finding;
}
