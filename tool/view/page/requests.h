/* SPDX-License-Identifier: GPL-2.0 */
/* The page's services and their requests. requests.js describes the members. */
#ifndef VIEW_PAGE_REQUESTS_H
#define VIEW_PAGE_REQUESTS_H

#include "model/service.h"
#include "view/page/chains.h"

/* Its index on the page. */
size_t page_service_number(const struct profile *profile, const struct service *service);
/*
 * Adds members to a JSON object. Times count from @begin_ns. Each sample of a service gives at most
 * @most_in_sample of its requests.
 */
void page_write_services(struct buffer *out, struct page_chains *chains, uint64_t begin_ns,
			 size_t most_in_sample);

#endif
