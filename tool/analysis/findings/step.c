// SPDX-License-Identifier: GPL-2.0
/* With chains and a COMMAND: the kind of step that takes most of its critical path. */
#include <stdlib.h>

#include "analysis/findings/findings.h"
#include "analysis/why/path.h"
#include "model/chain_words.h"
#include "model/words.h"

/* The path of a single thread is only that thread's waits, which wait.c describes better. */
static bool has_several_threads(const struct path_step *steps, size_t count)
{
	size_t i;

	for (i = 1; i < count; i++)
		if (steps[i].task.tid != steps[0].task.tid)
			return true;
	return false;
}

void find_longest_step(struct profile *profile, const struct profile_end *end)
{
	const struct explanation *explanation = profile->explanation;
	size_t count = explanation ? explanation->nr_steps : 0;
	struct buffer text = { 0 };
	struct path_step *steps;

	if (!count || !has_several_threads(explanation->steps, count))
		return;
	steps = xcopy(explanation->steps, count * sizeof(*steps));
	steps_add_up(steps, count);
	buffer_printf(&text, "The job took %s. Its longest step, at %s, is `",
		      human_time(steps_span_ns(explanation->steps, count)).text,
		      human_time(steps->duration_ns).text);
	add_object(&text, steps->command ?: steps->task.comm, NULL);
	buffer_add_string(&text, "`, which ");
	add_step_activity(&text, steps);
	buffer_add_string(&text, ".");
	findings_add(profile,
		     (struct finding){ FINDING_WAIT, .lost_ns = steps->duration_ns,
				       .rank = RANK_JOB, .is_of_job = true },
		     &text);
	free(steps);
}
