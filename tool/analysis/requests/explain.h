/* SPDX-License-Identifier: GPL-2.0 */
/* Divides one request among its chains. */
#ifndef ANALYSIS_REQUESTS_EXPLAIN_H
#define ANALYSIS_REQUESTS_EXPLAIN_H

#include "analysis/why/instants.h"
#include "model/service.h"

/* The profile's timelines must have all events up to the request's end. The caller frees the parts. */
struct explained_request request_explain(struct explanation *explanation,
					 const struct instants *instants,
					 const struct event *event);

#endif
