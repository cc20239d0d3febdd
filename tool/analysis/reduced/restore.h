/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a profile's own events and chains of those in a result. */
#ifndef ANALYSIS_REDUCED_RESTORE_H
#define ANALYSIS_REDUCED_RESTORE_H

#include "model/result.h"

/* It has no references of its own, and so lasts as long as the result. */
struct event restore_event(struct profile *profile, uint32_t host, const struct stored_link *link);
/* NULL for an empty one. An explanation has limited room, so restore only the chains that are kept. */
const struct chain *restore_chain(struct profile *profile, uint32_t host,
				  const struct stored_chain *chain);
/* A name as views show it. See on_host(). */
const char *restore_name(const struct profile *profile, uint32_t host, const char *name);

#endif
