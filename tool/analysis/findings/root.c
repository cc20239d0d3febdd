// SPDX-License-Identifier: GPL-2.0
/* Under --why: the heaviest root cause. */
#include "analysis/findings/findings.h"
#include "model/chain_words.h"

/* The pool or else the program whose waits are explained, or NULL if there are several. */
static const char *find_subject(const struct explanation *explanation)
{
	const struct link *first = explanation->by_id[0]->links[0], *link;
	bool is_one_pool = true;
	size_t i;

	for (i = 1; i < explanation->chains.count; i++) {
		link = explanation->by_id[i]->links[0];
		if (link->share.event->process != first->share.event->process)
			return NULL;
		is_one_pool &= link->pool == first->pool;
	}
	return is_one_pool ? link_name(first) : first->share.event->process;
}

static void add_finding(struct profile *profile, const struct chain_group *first)
{
	const struct explanation *explanation = profile->explanation;
	size_t index = chain_root(first->chain);
	const struct link *root = first->chain->links[index];
	struct buffer text = { 0 };

	buffer_printf(&text, "%s waited %s. In the end, %s of that %s",
		      find_subject(explanation) ?: "The threads",
		      human_time(explanation->weight_ns).text,
		      percent(first->weight_ns, explanation->weight_ns).text,
		      root->unknown && index ? "could not be followed beyond this: " : "was ");
	if (root->unknown && index) {
		add_link(&text, first->chain->links[index - 1], true);
		buffer_add_string(&text, ", and ");
		add_unknown_reason(&text, root);
	} else if (root->unknown) {
		add_link(&text, root, false);
	} else if (!index) {
		buffer_printf(&text, "%s's own waiting ", link_name(root));
		add_link_reason(&text, root, true);
	} else {
		buffer_printf(&text, "for %s, which %s ", link_name(root),
			      root->share.part == PART_ON_CPU ? "ran" : "waited");
		add_link_reason(&text, root, true);
	}
	buffer_add_string(&text, ".");
	findings_add(profile,
		     (struct finding){ FINDING_WAIT, .lost_ns = first->weight_ns,
				       .chain = first->chain },
		     &text);
}

void find_root_cause(struct profile *profile, const struct profile_end *end)
{
	if (profile->explanation && profile->explanation->nr_roots)
		add_finding(profile, profile->explanation->roots);
}
