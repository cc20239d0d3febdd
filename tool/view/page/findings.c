// SPDX-License-Identifier: GPL-2.0
/* Each finding with its victim and its links, whatever its kind. */
#include "model/finding.h"
#include "view/json_writer.h"
#include "view/page/findings.h"
#include "view/page/requests.h"

/* Unlike the links of rows, these tell the threads of a pool apart. */
static void write_link(struct buffer *out, struct page_chains *chains, const struct link *link)
{
	const struct task *task = &link->share.event->task;

	page_next_item(out);
	buffer_add_string(out, "{");
	add_number(out, "link", page_link_number(chains, link));
	add_number(out, "pid", task->pid);
	add_number(out, "tid", task->tid);
	close_object(out);
}

static void write_chain(struct buffer *out, struct page_chains *chains, const struct chain *chain)
{
	size_t i;

	add_number(out, "chain", page_chains_number(chains, chain));
	add_key(out, "members");
	buffer_add_string(out, "[");
	for (i = 0; i < chain->count; i++)
		write_link(out, chains, chain->links[i]);
	buffer_add_string(out, "]");
}

static void write_cycle(struct buffer *out, struct page_chains *chains,
			const struct deadlock *deadlock, uint64_t begin_ns)
{
	uint64_t closed_ns = begin_ns;
	struct share share;
	size_t i;

	add_key(out, "members");
	buffer_add_string(out, "[");
	for (i = 0; i < deadlock->count; i++) {
		share = event_whole(deadlock->waits[i]);
		write_link(out, chains,
			   &(struct link){
				   .share = share,
				   .pool = share.event->task.comm,
				   .place = attribute_get(ATTRIBUTE_PLACE, chains->profile, &share)
						    .string });
		closed_ns = max_u64(closed_ns, event_begin_ns(share.event));
	}
	buffer_add_string(out, "]");
	add_bool(out, "isCycle", true);
	add_number(out, "since", closed_ns - begin_ns);
}

static const char *victim_of(const struct finding *finding)
{
	if (finding->service)
		return event_program(finding->service->owner);
	if (finding->deadlock)
		return event_program(finding->deadlock->waits[0]);
	return finding->program	      ?:
		       finding->chain ? event_program(finding->chain->links[0]->share.event) :
					NULL;
}

void page_write_findings(struct buffer *out, const struct view *view, struct page_chains *chains,
			 uint64_t begin_ns)
{
	const struct profile *profile = view->profile;
	const struct finding *finding;
	size_t i;

	add_key(out, "findings");
	buffer_add_string(out, "[");
	for (i = 0; i < profile->nr_findings; i++) {
		finding = &profile->findings[i];
		/* With --baseline, only a report of the same run follows requests. */
		if (finding->service && !view->start.has_chains)
			continue;
		page_next_item(out);
		buffer_add_string(out, "{");
		page_add_text(out, "kind", finding->kind);
		page_add_text(out, "text", finding->text);
		page_add_text(out, "program", victim_of(finding));
		page_add_text(out, "cause", finding->cause);
		if (finding->service)
			add_number(out, "service", page_service_number(profile, finding->service));
		if (finding->deadlock)
			write_cycle(out, chains, finding->deadlock, begin_ns);
		else if (finding->chain && view->start.has_chains)
			write_chain(out, chains, finding->chain);
		close_object(out);
	}
	buffer_add_string(out, "]");
}
