// SPDX-License-Identifier: GPL-2.0
/* Under --why: the root causes, each with its chain. Like threads are one, and so are their chains. */
#include <stdlib.h>

#include "view/report/chain_words.h"
#include "view/report/layout.h"
#include "view/report/table.h"
#include "view/report/words.h"

/* A share that rests on fewer instants can be off by a fifth of itself. */
#define FEW_INSTANTS 100
#define SMALL_PART 100
#define MAX_LINKS_SHOWN 6

struct link_key {
	const char *name, *cause, *detail;
};

/* Chains that are alike in some way. */
struct group {
	uint64_t weight_ns;
	uint64_t instants;
	const struct chain *chain; /* the heaviest of its heaviest part */
	uint64_t part_ns; /* of that part */
	size_t nr_parts;
	bool is_planned;
	bool has_unproven_sum;
};

static struct link_key key_of(const struct link *link)
{
	const struct event *event = link->share.event;

	return (struct link_key){ link_name(link), link->share.cause,
				  link->unknown				 ?:
					  link->share.part == PART_SLEEP ? event->object :
									   event->preemptor.comm };
}

static void add_part(struct map *groups, const void *key, size_t size, const struct group *part)
{
	struct group *group = map_get(groups, key, size, sizeof(*group), NULL);

	group->weight_ns += part->weight_ns;
	group->instants += part->instants;
	group->is_planned = part->is_planned && (group->is_planned || !group->nr_parts);
	group->has_unproven_sum |= part->has_unproven_sum;
	group->nr_parts++;
	if (part->weight_ns > group->part_ns ||
	    (part->weight_ns == group->part_ns && part->chain->id < group->chain->id)) {
		group->part_ns = part->weight_ns;
		group->chain = part->chain;
	}
}

/* Its key is the links up to the root, and then the root's place. */
static void add_to_places(struct map *places, const struct chain *chain)
{
	struct link_key key[MAX_LINKS + 1];
	size_t root = chain_root(chain), i;
	const char *cause = chain->links[0]->share.cause;

	for (i = 0; i <= root; i++)
		key[i] = key_of(chain->links[i]);
	key[i] = (struct link_key){ chain->links[root]->place };
	add_part(places, key, (root + 2) * sizeof(*key),
		 &(struct group){ chain->weight_ns, chain->instants, chain,
				  .has_unproven_sum = chain->has_unproven_sum,
				  .is_planned = is_planned_cause(cause) &&
						(!root || chain->links[root]->unknown) });
}

static int by_interest(const void *left, const void *right)
{
	const struct group *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(a->is_planned, b->is_planned)       ?:
		       compare_u64(b->weight_ns, a->weight_ns) ?:
		       compare_u64(a->chain->id, b->chain->id);
}

/* An unknown root is told apart by the last link that is known. */
static void group_by_root(struct map *roots, const struct explanation *explanation)
{
	struct map places = { 0 }, ways = { 0 };
	const struct link_key *key;
	const struct group *part;
	size_t i, root, first;

	for (i = 0; i < explanation->chains.count; i++)
		if (explanation->by_id[i]->weight_ns)
			add_to_places(&places, explanation->by_id[i]);
	for (i = 0; (part = map_next(&places, &i));)
		add_part(&ways, map_key(part), map_key_size(part) - sizeof(*key), part);
	for (i = 0; (part = map_next(&ways, &i));) {
		key = map_key(part);
		root = chain_root(part->chain);
		first = root - (root && part->chain->links[root]->unknown);
		add_part(roots, key + first, (root + 1 - first) * sizeof(*key), part);
	}
	map_clear(&places);
	map_clear(&ways);
}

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

static void print_sentence(struct report *report, const struct group *first)
{
	const struct explanation *explanation = report->view.profile->explanation;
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
	layout_line(&report->view, STYLE_HEADING, 0, "%s.", buffer_string(&text));
	buffer_deinit(&text);
}

void report_print_chain(struct report *report, const struct chain *chain, size_t first,
			const char *start, int indent)
{
	size_t root = chain_root(chain), skipped = root - min_u64(root, MAX_LINKS_SHOWN - 1), i;
	struct buffer text = { 0 };

	for (i = first; i <= root; i++) {
		text.size = 0;
		if (i == MAX_LINKS_SHOWN / 2 && skipped) {
			buffer_printf(&text, "%s%zu more threads",
				      root > MAX_LINKS / 2 && chain->links[MAX_LINKS / 2]->unknown ?
					      "over " :
					      "",
				      skipped + 1);
			i += skipped;
		} else {
			add_link(&text, chain->links[i], i || !root);
		}
		layout_line(&report->view, STYLE_PLAIN, indent + 3, "%*s%s%s", indent,
			    i == first ? start : "", i ? "-> " : "", buffer_string(&text));
	}
	/* Where a kernel thread only waits for the disk in turn, it adds nothing. */
	if (root + 1 < chain->count && chain->links[chain->count - 1]->share.part != PART_SLEEP) {
		text.size = 0;
		add_link(&text, chain->links[chain->count - 1], true);
		layout_line(&report->view, STYLE_FAINT, indent + 3, "%*s-> %s", indent, "",
			    buffer_string(&text));
	}
	buffer_deinit(&text);
}

static void print_root(struct report *report, const struct group *root, uint64_t total_ns)
{
	char *start = xasprintf("%8s %5s  ", human_time(root->weight_ns).text,
				percent(root->weight_ns, total_ns).text);
	struct buffer note = { 0 };

	report_print_chain(report, root->chain, 0, start, TABLE_INDENT);
	if (root->part_ns < root->weight_ns / 10 * 9)
		buffer_printf(&note, "%s of it came this way, the rest by %zu other chain%s. ",
			      percent(root->part_ns, root->weight_ns).text, root->nr_parts - 1,
			      plural(root->nr_parts - 1, "s"));
	if (root->has_unproven_sum)
		buffer_add_string(&note, "Some of it " UNPROVEN_WORDS " ");
	if (root->instants && root->instants < FEW_INSTANTS)
		buffer_printf(&note, "It rests on only %s instant%s.",
			      human_count(root->instants).text, plural(root->instants, "s"));
	if (note.size)
		layout_line(&report->view, STYLE_FAINT, TABLE_INDENT, "%*s%s", TABLE_INDENT, "",
			    buffer_string(&note));
	buffer_deinit(&note);
	free(start);
}

static void print_table(struct report *report, struct group **sorted, size_t count)
{
	uint64_t total_ns = report->view.profile->explanation->weight_ns, rest_ns = 0,
		 unknown_ns = 0;
	size_t shown = 0, i;

	layout_line(&report->view, STYLE_HEADING, TABLE_INDENT,
		    "%8s %5s  ROOT CAUSE, where -> leads to what holds the line above up", "total",
		    "share");
	for (i = 0; i < count; i++) {
		if (shown < report->view.options->top &&
		    sorted[i]->weight_ns >= sorted[0]->weight_ns / SMALL_PART) {
			print_root(report, sorted[i], total_ns);
			shown++;
			continue;
		}
		rest_ns += sorted[i]->weight_ns;
		if (sorted[i]->chain->links[chain_root(sorted[i]->chain)]->unknown)
			unknown_ns += sorted[i]->weight_ns;
	}
	if (shown < count)
		layout_line(&report->view, STYLE_FAINT, TABLE_INDENT, "%8s %5s  in %s more%s%s",
			    human_time(rest_ns).text, percent(rest_ns, total_ns).text,
			    human_count(count - shown).text,
			    unknown_ns ? ", of which unknown: " : "",
			    unknown_ns ? human_time(unknown_ns).text : "");
}

bool report_print_roots(struct report *report, bool with_sentence)
{
	struct map roots = { 0 };
	struct group **sorted;
	bool has_any;

	if (!report->view.profile->explanation)
		return false;
	group_by_root(&roots, report->view.profile->explanation);
	sorted = map_sorted(&roots, by_interest);
	has_any = roots.count;
	if (has_any && with_sentence)
		print_sentence(report, sorted[0]);
	if (has_any)
		print_table(report, sorted, roots.count);
	free(sorted);
	map_clear(&roots);
	return has_any;
}
