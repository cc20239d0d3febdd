/* SPDX-License-Identifier: GPL-2.0 */
/* The report's phrases for chains. */
#ifndef MODEL_CHAIN_WORDS_H
#define MODEL_CHAIN_WORDS_H

#include "model/service.h"

/* "for fsync of /data/log (vda)" or "on a CPU", and with @place, ", in commit > fdatasync". */
void add_link_reason(struct buffer *out, const struct link *link, bool place);
/* "redis-server (812)" */
void add_link_thread(struct buffer *out, const struct link *link);
/* "sleeps in reload_config while it holds ledger". @waiter is the link before it, or NULL. */
void add_link_activity(struct buffer *out, const struct link *link, const struct link *waiter,
		       bool place);
/* "redis-server (812) waits for fsync of /data/log (vda), in commit > fdatasync" */
void add_link(struct buffer *out, const struct link *link, bool place);
/* Why a link is unknown, and what to do about it. */
void add_unknown_reason(struct buffer *out, const struct link *link);
void add_step(struct buffer *out, const struct path_step *step, bool place);
/* Only what the step does: "sleeps". */
void add_step_activity(struct buffer *out, const struct path_step *step);
/* "nginx (812) on tcp :80", or for its calls, "nginx (812) to tcp 10.0.0.5:9000". */
void add_service(struct buffer *out, const struct service *service);

#endif
