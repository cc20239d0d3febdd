/* SPDX-License-Identifier: GPL-2.0 */
/* The step that adds the results of reduced recordings up, and puts them where views look for them. */
#ifndef ANALYSIS_REDUCED_RESULTS_H
#define ANALYSIS_REDUCED_RESULTS_H

#include "analysis/reduced/incidents.h"
#include "analysis/requests/services.h"
#include "analysis/step.h"

struct results {
	struct step step;
	struct services *services;
	struct incidents incidents;
	struct map totals; /* struct cause_total, by all but its time */
	struct map
		open_waits; /* by actor: a struct long_wait that the next recording may continue */
};

/* The steps from @next on must follow chains and have a digest. @services are those of the chains. */
struct sink *results_init(struct results *results, struct sink *next, struct services *services);
void results_deinit(struct results *results);

#endif
