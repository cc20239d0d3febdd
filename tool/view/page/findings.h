/* SPDX-License-Identifier: GPL-2.0 */
/* The page's findings. findings.js describes the members. */
#ifndef VIEW_PAGE_FINDINGS_H
#define VIEW_PAGE_FINDINGS_H

#include "view/page/chains.h"
#include "view/view.h"

/* Adds a member to a JSON object. Times count from @begin_ns. */
void page_write_findings(struct buffer *out, const struct view *view, struct page_chains *chains,
			 uint64_t begin_ns);

#endif
