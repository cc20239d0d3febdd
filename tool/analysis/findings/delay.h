/* SPDX-License-Identifier: GPL-2.0 */
/* Puts what delays a service's requests into sentences. */
#ifndef ANALYSIS_FINDINGS_DELAY_H
#define ANALYSIS_FINDINGS_DELAY_H

#include "model/service.h"
#include "util/text.h"

/* " For 97% of @what, api waits for a lock, in log. That is held up by api, which waits for fsync." */
void describe_delay(struct buffer *text, const struct profile *profile,
		    const struct service *service, const struct cause_of_delay *cause,
		    struct short_string share, const char *what);

#endif
