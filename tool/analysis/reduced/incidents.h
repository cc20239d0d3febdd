/* SPDX-License-Identifier: GPL-2.0 */
/* Makes one incident of the like findings of recordings that follow each other closely. */
#ifndef ANALYSIS_REDUCED_INCIDENTS_H
#define ANALYSIS_REDUCED_INCIDENTS_H

#include "model/result.h"

/* A zeroed one is empty. */
struct incidents {
	struct incident *items;
	size_t count;
	struct map latest; /* by what makes findings alike: the index of the last such incident */
};

/* Results come in the order of time. @service is that of the result, or NULL. */
void incidents_add(struct incidents *incidents, struct profile *profile,
		   const struct result *result, const struct service *service);
/* Makes them the profile's findings, which need @incidents until the profile's end has returned. */
void incidents_give(const struct incidents *incidents, struct profile *profile);
void incidents_deinit(struct incidents *incidents);

#endif
