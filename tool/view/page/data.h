/* SPDX-License-Identifier: GPL-2.0 */
/* The profile as the page's scripts read it. data.js describes the members. */
#ifndef VIEW_PAGE_DATA_H
#define VIEW_PAGE_DATA_H

#include "view/page/long_waits.h"
#include "view/view.h"

/* A profile, or its baseline. */
struct page_part {
	struct time_sums *waits;
	const struct profile *profile; /* for its start and its gaps */
	struct span window;
};

struct page_contents {
	struct page_part parts[2]; /* the profile itself comes last */
	size_t nr_parts;
	struct time_sums *pieces; /* the profile's waits again, cut up by their chains; or NULL */
	size_t most_in_sample; /* of a service's explained requests of one length */
	struct kept_wait **long_waits;
	size_t nr_long_waits;
	uint64_t duration_ns; /* of the profile itself */
};

/* Adds members to a JSON object. */
void page_write_data(struct buffer *out, const struct view *view,
		     const struct page_contents *contents);

#endif
