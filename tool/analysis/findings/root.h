/* SPDX-License-Identifier: GPL-2.0 */
/* The root cause of the waits that a finding is about. */
#ifndef ANALYSIS_FINDINGS_ROOT_H
#define ANALYSIS_FINDINGS_ROOT_H

#include "model/chain.h"
#include "util/text.h"

/* Some waits of the selected threads. A NULL string matches any. */
struct subject {
	const char *program, *cause, *object, *place;
	uint64_t ns;
	const char *cgroup;
};

/* The heaviest root of @subject. Zero if it is too small to stand out, or there are no chains. */
struct chain_group root_of(const struct profile *profile, const struct subject *subject);
/* Adds a sentence, unless @root is zero or would only repeat the subject. */
void add_root(struct buffer *out, const struct chain_group *root, const struct subject *subject);

#endif
