// SPDX-License-Identifier: GPL-2.0
#include "analysis/findings/findings.h"

/* In the order of rank. */
static const struct {
	find_function *find;
	bool is_of_services;
} kinds[] = {
	{ find_deadlocks, false },
	{ find_suffering_requests, true },
	{ find_longest_step, false },
	{ find_heaviest_wait, false },
};

void findings_make(struct profile *profile, const struct profile_end *end)
{
	bool only_services = profile->explanation && profile->explanation->is_only_of_services;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].is_of_services || !only_services)
			kinds[i].find(profile, end);
}

void findings_add(struct profile *profile, struct finding finding, struct buffer *text)
{
	finding.text = xstrdup(buffer_string(text));
	buffer_deinit(text);
	*APPEND(profile->findings, profile->nr_findings) = finding;
}
