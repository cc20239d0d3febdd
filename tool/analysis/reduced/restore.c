// SPDX-License-Identifier: GPL-2.0
#include "analysis/reduced/restore.h"

struct event restore_event(struct profile *profile, uint32_t host, const struct stored_link *link)
{
	struct event event = *link->event;

	event.actor = actors_get(&profile->actors, host, event.task.tid);
	event.host = profile_host(&profile->start, event.actor);
	return event;
}

const struct chain *restore_chain(struct profile *profile, uint32_t host,
				  const struct stored_chain *chain)
{
	struct explanation *explanation = profile->explanation;
	const struct link *links[MAX_LINKS];
	const struct stored_link *link;
	struct event event;
	size_t i;

	for (i = 0; i < chain->count; i++) {
		link = chain->links[i];
		event = restore_event(profile, host, link);
		links[i] = link->unknown ?
				   explanation_unknown(explanation, &event.task, link->unknown) :
				   explanation_link(explanation, &event, link->part);
	}
	return chain->count ? explanation_chain(explanation, links, chain->count) : NULL;
}

const char *restore_name(const struct profile *profile, uint32_t host, const char *name)
{
	return host < profile->start.nr_hosts ?
		       name_at_host(name, profile->start.hosts[host].name) :
		       name;
}
