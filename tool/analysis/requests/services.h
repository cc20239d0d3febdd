/* SPDX-License-Identifier: GPL-2.0 */
/* Collects the selected requests and calls by service. The step behind --why feeds it. */
#ifndef ANALYSIS_REQUESTS_SERVICES_H
#define ANALYSIS_REQUESTS_SERVICES_H

#include "analysis/selection.h"
#include "analysis/why/instants.h"
#include "model/service.h"

struct open_request {
	struct event *event; /* a copy */
	const struct instants *instants;
};

/* A zeroed one is empty. */
struct services {
	bool wants_unowned; /* requests of no known process can make a service of their own */
	struct map by_key; /* the explanation owns the services themselves */
	/* Those of the latest end of a recording. They count only if no recording continues it. */
	struct open_request *open;
	size_t nr_open;
	size_t nr_explained;
	struct map overflowed; /* the accept queues that have */
};

/* @event is traffic or a request. @instants are those of its host, and last until services_end(). */
void services_add(struct services *services, struct explanation *explanation,
		  const struct instants *instants, const struct event *event);
/* The service of @event's program at @endpoint, which is added if it is new. */
struct service *services_get(struct services *services, struct explanation *explanation,
			     const struct endpoint *endpoint, const struct event *event);
/* Adds all but the open requests and the overflows. */
void service_add_counts(struct service *service, const struct traffic_counts *more,
			uint64_t max_ns);
/* Call this when the timelines have all events up to @time_ns, before any later one is added. */
void services_pass_time(struct services *services, struct explanation *explanation,
			uint64_t time_ns);
/* Completes the explanation's services. */
void services_end(struct services *services, struct explanation *explanation,
		  const struct selection *selection);
void services_deinit(struct services *services);

/* Fills in the service's slow_ns and groups. @slow_ns is 0 to let its distribution decide. */
void service_break_down(struct service *service, uint64_t slow_ns);

#endif
