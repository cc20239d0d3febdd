/* SPDX-License-Identifier: GPL-2.0 */
/* The findings and services of the live screen's last seconds. */
#ifndef VIEW_LIVE_VERDICT_H
#define VIEW_LIVE_VERDICT_H

#include "analysis/family.h"
#include "model/finding.h"
#include "view/intervals.h"

#define MAX_SERVICES_SHOWN 3

/* A zeroed one has judged nothing. It owns its texts, which are not escaped. */
struct verdict {
	char *headlines[MAX_FINDINGS_SHOWN];
	/* Lines that fit the width: the whole text, and the chain. */
	char *details[MAX_FINDINGS_SHOWN];
	size_t nr_findings;
	char *services[MAX_SERVICES_SHOWN];
	size_t nr_services;
	uint64_t ns; /* the time that was judged */
	uint64_t due_ns; /* of the next time */
};

/* Judges the last intervals again, if that is due. @family has the processes of -p that were born before them. */
void verdict_update(struct verdict *verdict, const struct intervals *intervals,
		    const struct view_options *options, const struct family *family,
		    unsigned int width);
void verdict_deinit(struct verdict *verdict);

#endif
