/* SPDX-License-Identifier: GPL-2.0 */
/* Judges a profile. Each kind of finding has a file in this folder, and a row in findings.c. */
#ifndef ANALYSIS_FINDINGS_FINDINGS_H
#define ANALYSIS_FINDINGS_FINDINGS_H

#include "analysis/digest/digest.h"
#include "model/finding.h"
#include "model/words.h"
#include "util/text.h"

/* Waiting is worth a word if it takes this part of the trace. */
#define LEAST_PART 50

/* At the end of a profile that has a digest. */
void findings_make(struct profile *profile, const struct profile_end *end);

/* Adds the findings of one kind with findings_add(). */
typedef void find_function(struct profile *profile, const struct profile_end *end);
find_function find_hangs, find_suffering_requests, find_longest_step, find_waiting_tasks,
	find_heaviest_waits, find_overflows;

/* Of a finding whose shares come from so many instants. */
enum certainty certainty_of(const struct chain *chain, uint64_t instants, bool is_inferred);

/* Takes @text over. */
void findings_add(struct profile *profile, struct finding finding, struct buffer *text);

#endif
