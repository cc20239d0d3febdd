/* SPDX-License-Identifier: GPL-2.0 */
/* The chains of the page's rows, findings and requests. chains.js describes the members. */
#ifndef VIEW_PAGE_CHAINS_H
#define VIEW_PAGE_CHAINS_H

#include "model/chain.h"
#include "view/page/names.h"

/* It is empty if all but the first two members are zero. */
struct page_chains {
	struct profile *profile;
	struct page_names *names;
	struct map links, chains; /* their numbers, by their JSON */
	struct map known; /* the numbers of chains, by their ID */
	struct buffer links_json, chains_json;
	uint64_t *instants; /* of each chain, at its number less one */
	size_t nr_instants;
};

/* Both count from 1. Those that read the same get one number. */
size_t page_link_number(struct page_chains *chains, const struct link *link);
size_t page_chains_number(struct page_chains *chains, const struct chain *chain);
/* These add members to a JSON object. */
void page_write_links(struct page_chains *chains, struct buffer *out);
void page_write_chains(struct page_chains *chains, struct buffer *out, uint64_t duration_ns);
void page_chains_deinit(struct page_chains *chains);

#endif
