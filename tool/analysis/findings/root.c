// SPDX-License-Identifier: GPL-2.0
#include "analysis/findings/root.h"
#include "analysis/why/roots.h"
#include "model/chain_words.h"
#include "model/words.h"

/* A root stands out if it explains this part of its subject. */
#define LEAST_ROOT_PART 10
/* Short waits give all their weight to the chains that were seen, even if that was only once. */
#define LEAST_INSTANTS 10

static bool is_of_subject(const struct link *link, const void *context)
{
	const struct subject *subject = context;
	const struct event *event = link->share.event;

	return link->share.cause == subject->cause &&
	       (!subject->program || event_program(event) == subject->program) &&
	       (!subject->cgroup || event->cgroup == subject->cgroup) &&
	       (!subject->object || event->object.name == subject->object) &&
	       (!subject->place || link->place == subject->place);
}

struct chain_group root_of(const struct profile *profile, const struct subject *subject)
{
	struct chain_group root = { 0 };

	if (profile->explanation)
		root = roots_heaviest(profile->explanation, is_of_subject, subject);
	return root.instants >= LEAST_INSTANTS && root.weight_ns >= subject->ns / LEAST_ROOT_PART ?
		       root :
		       (struct chain_group){ 0 };
}

static void add_dead_end(struct buffer *out, const struct chain *chain, size_t root)
{
	buffer_add_string(out, root > 1 ? "could not be followed beyond this: " :
					  "could not be followed: ");
	if (root > 1) {
		add_link(out, chain->links[root - 1], true);
		buffer_add_string(out, ", and ");
	}
	add_unknown_reason(out, chain->links[root]);
}

void add_root(struct buffer *out, const struct chain_group *root, const struct subject *subject)
{
	uint64_t whole_ns = max_u64(subject->ns, root->weight_ns);
	const struct link *link;
	const char *words;
	size_t index;

	if (!root->chain)
		return;
	index = chain_root(root->chain);
	link = root->chain->links[index];
	words = network_parts[network_part_find(link->share.event->network)].words;
	if (!index) {
		if (link->share.part == PART_SLEEP && words)
			buffer_printf(out, " %s of the wait is for one reason: %s.",
				      percent(root->weight_ns, whole_ns).text, words);
		else if (link->share.event->preemptor.comm &&
			 !link->contention) /* that says more */
			buffer_printf(out, " For %s of the wait, %s had the CPU.",
				      percent(root->weight_ns, whole_ns).text,
				      link->share.event->preemptor.comm);
		return;
	}
	buffer_printf(out, " In the end, %s of the wait ", percent(root->weight_ns, whole_ns).text);
	if (link->unknown) {
		add_dead_end(out, root->chain, index);
	} else {
		buffer_add_string(out, "is for ");
		add_link_thread(out, link);
		buffer_add_string(out, ", which ");
		add_link_activity(out, link, root->chain->links[index - 1], true);
	}
	buffer_add_string(out, ".");
}
