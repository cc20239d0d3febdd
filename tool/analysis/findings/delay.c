// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/digest/digest.h"
#include "analysis/findings/delay.h"
#include "model/chain_words.h"
#include "model/contention_words.h"
#include "model/network_words.h"
#include "model/words.h"

/* A longer chain keeps its start and its root. */
#define MAX_LINKS_NAMED 4

static void add_upstream(struct buffer *text, const struct explanation *explanation,
			 const struct service *service, const struct chain *chain)
{
	const struct service *upstream = NULL;
	char *sentence;
	size_t i;

	for (i = 0; i < chain->count && !upstream; i++)
		upstream = upstream_find(explanation, service->owner,
					 chain->links[i]->share.event->object.name);
	if (!upstream || !upstream->counts.answered || !service_is_request_and_answer(upstream))
		return;
	sentence = xasprintf(" Calls to %s take %s (p99 %s).", upstream->endpoint.name,
			     human_time(service_percentile(upstream, 50)).text,
			     human_time(service_percentile(upstream, 99)).text);
	/* Both causes of a finding may lead to one upstream. */
	if (!strstr(buffer_string(text), sentence))
		buffer_add_string(text, sentence);
	free(sentence);
}

/* It does not help to call a thread idle that others wait for. */
static void add_doing(struct buffer *text, const struct chain *chain, size_t index)
{
	const struct link *link = chain->links[index];

	if (index < chain_root(chain) && !strcmp(link->share.cause, CAUSE_IDLE))
		buffer_printf(text, "waits in %s", link->place);
	else
		add_link_activity(text, link, index ? chain->links[index - 1] : NULL, true);
}

/* The finding has named the service's own process already. */
static void add_doer(struct buffer *text, const struct service *service, const struct link *link)
{
	if (link->share.event->task.pid == service->process.pid &&
	    link->share.event->host == service->owner->host)
		buffer_add_string(text, link_name(link));
	else
		add_link_thread(text, link);
}

static void add_chain(struct buffer *text, const struct service *service, const struct chain *chain,
		      bool is_inferred)
{
	size_t root = chain_root(chain), i;

	if (chain->links[0]->unknown) {
		buffer_add_string(text, "the cause is unknown: ");
		add_unknown_reason(text, chain->links[0]);
		return;
	}
	add_doer(text, service, chain->links[0]);
	buffer_add_string(text, " ");
	add_doing(text, chain, 0);
	buffer_add_string(text, is_inferred ? " (inferred from the times)" : "");
	for (i = 1; i <= root; i = i + 2 < MAX_LINKS_NAMED || i == root ? i + 1 : root) {
		if (chain->links[i]->unknown) {
			buffer_add_string(text, ", and ");
			add_unknown_reason(text, chain->links[i]);
			continue;
		}
		buffer_printf(text, ". %s held up by ",
			      i == root && i > 1 ? "In the end that is" : "That is");
		add_doer(text, service, chain->links[i]);
		buffer_add_string(text, ", which ");
		add_doing(text, chain, i);
	}
}

/* The heaviest wait of a thread that has asked the JVM of @program for a collection, or NULL. */
static const struct link *find_asker(const struct explanation *explanation, const char *program)
{
	const struct chain *heaviest = NULL, *chain;
	const struct event *first;
	size_t i;

	for (i = 0; i < explanation->chains.count; i++) {
		chain = explanation->by_id[i];
		first = chain->links[0]->share.event;
		if (chain->weight_ns > (heaviest ? heaviest->weight_ns : 0) &&
		    event_program(first) == program &&
		    stack_has_frame(first->user, "VMThread::execute") && chain_is_collection(chain))
			heaviest = chain;
	}
	return heaviest ? heaviest->links[0] : NULL;
}

/* The asker waits for the whole of each pause. */
static void add_collection(struct buffer *text, const struct profile *profile, const char *program)
{
	const struct link *asker = find_asker(profile->explanation, program);
	const struct sums *waits = &profile->digest->lists[LIST_DETAILS];
	struct histogram pauses = { 0 };
	const struct sum *sum;
	size_t position = 0;

	buffer_printf(text, "%s is stopped for garbage collection", program);
	if (!asker)
		return;
	while ((sum = map_next(&waits->rows, &position)))
		if (sum_string(waits, sum, ATTRIBUTE_PROGRAM) == program &&
		    sum_string(waits, sum, ATTRIBUTE_CAUSE) == asker->share.cause &&
		    sum_string(waits, sum, ATTRIBUTE_PLACE) == asker->place)
			histogram_merge(&pauses, &sum->lengths);
	buffer_printf(text, ". %s asks for it most, in %s", link_name(asker), asker->place);
	if (pauses.nr_buckets)
		buffer_printf(text, ". Those pauses take %s, and at most %s",
			      human_time(histogram_typical(&pauses)).text,
			      human_time(pauses.max_ns).text);
	histogram_deinit(&pauses);
}

void describe_delay(struct buffer *text, const struct profile *profile,
		    const struct service *service, const struct cause_of_delay *cause,
		    struct short_string share, const char *what)
{
	const struct chain *chain = cause->chain;
	const char *program = event_program(chain->links[0]->share.event);

	buffer_printf(text, " For %s of %s, ", share.text, what);
	if (chain_is_collection(chain) &&
	    event_program(chain->links[chain_root(chain)]->share.event) == program)
		add_collection(text, profile, program);
	else
		add_chain(text, service, chain, inferred_ns(cause->by_stage) > cause->ns / 2);
	buffer_add_string(text, ".");
	add_contention(text, chain);
	add_upstream(text, profile->explanation, service, chain);
	add_network(text, profile->explanation, chain);
}
