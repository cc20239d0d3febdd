// SPDX-License-Identifier: GPL-2.0
/* The order is that of BCC's offcputime and offwaketime. */
#include "model/chain.h"
#include "view/folded_key.h"

const char *const waits_for_frame = "[waits for]";

void folded_sums_init(struct sums *sums, const struct view *view)
{
	sums_init(sums, view->profile, view->options->weight);
	sums_add_keys(sums, view->options->keys, view->options->nr_keys);
	SUMS_ADD_KEYS(sums, ATTRIBUTE_COMM, ATTRIBUTE_USER, ATTRIBUTE_KERNEL);
	if (view->start.has_chains)
		SUMS_ADD_KEYS(sums, ATTRIBUTE_CHAIN);
	else if (view->start.has_waker_stacks)
		SUMS_ADD_KEYS(sums, ATTRIBUTE_WAKER, ATTRIBUTE_WAKER_USER, ATTRIBUTE_WAKER_KERNEL);
}

static struct folded_key folded_key_of(const struct sums *sums, const struct sum *sum)
{
	return (struct folded_key){
		.comm = sum_string(sums, sum, ATTRIBUTE_COMM),
		.user = sum_names(sums, sum, ATTRIBUTE_USER),
		.kernel = sum_names(sums, sum, ATTRIBUTE_KERNEL),
		.waker = sums_have_key(sums, ATTRIBUTE_WAKER_KERNEL) ?
				 sum_string(sums, sum, ATTRIBUTE_WAKER) :
				 NULL,
		.waker_user = sum_names(sums, sum, ATTRIBUTE_WAKER_USER),
		.waker_kernel = sum_names(sums, sum, ATTRIBUTE_WAKER_KERNEL),
	};
}

static void visit_name(const struct frame_visitor *visitor, const char *name)
{
	visitor->visit(visitor->context, *name ? name : "[unnamed]", false);
}

static void visit_stack(const struct frame_visitor *visitor, const struct name_stack *stack,
			bool in_kernel, bool from_root)
{
	size_t i;

	if (stack->truncated && from_root)
		visit_name(visitor, "[truncated]");
	for (i = 0; i < stack->count; i++)
		visitor->visit(visitor->context, stack->names[from_root ? stack->count - 1 - i : i],
			       in_kernel);
	if (stack->truncated && !from_root)
		visit_name(visitor, "[truncated]");
}

void folded_key_visit(const struct folded_key *key, const struct frame_visitor *visitor)
{
	visit_name(visitor, key->comm);
	visit_stack(visitor, key->user, false, true);
	if (visitor->delimited && key->user->count && key->kernel->count)
		visit_name(visitor, "-");
	visit_stack(visitor, key->kernel, true, true);
	if (!key->waker)
		return;
	visit_name(visitor, "--");
	if (key->waker_kernel) {
		visit_stack(visitor, key->waker_kernel, true, false);
		if (visitor->delimited && key->waker_user->count && key->waker_kernel->count)
			visit_name(visitor, "-");
		visit_stack(visitor, key->waker_user, false, false);
	} else {
		visit_name(visitor, "[no stack]");
	}
	visit_name(visitor, key->waker);
}

static const struct name_stack *names_of(struct profile *profile, struct stack *stack)
{
	return stack_store_names(&profile->stacks, stack_store_names_id(&profile->stacks, stack));
}

static const char *unknown_frame(const struct link *link)
{
	return intern_printf("[unknown: %s]", link->unknown);
}

/* The frames of the first link have been visited. A root's stack does not show that it is not asleep. */
static void visit_links(struct profile *profile, const struct chain *chain,
			const struct frame_visitor *visitor)
{
	const struct link *link = chain->links[0];
	const struct event *event;
	size_t i;

	for (i = 1; i < chain->count; i++) {
		link = chain->links[i];
		event = link->share.event;
		visit_name(visitor, waits_for_frame);
		folded_key_visit(&(struct folded_key){ on_host(event, event->task.comm ?: ""),
						       names_of(profile, event->user),
						       names_of(profile, event->kernel) },
				 visitor);
		if (link->unknown && i + 1 < chain->count)
			visit_name(visitor, unknown_frame(link));
	}
	if (link->unknown)
		visit_name(visitor, unknown_frame(link));
	else if (link->share.part != PART_SLEEP)
		visit_name(visitor, intern_printf("[%s]", link->share.cause));
}

const struct chain *folded_sum_chain(const struct view *view, const struct sums *sums,
				     const struct sum *sum)
{
	uint64_t id = sum_value(sums, sum, ATTRIBUTE_CHAIN).number;

	return id ? view->profile->explanation->by_id[id - 1] : NULL;
}

void folded_sum_visit(const struct view *view, const struct sums *sums, const struct sum *sum,
		      const struct frame_visitor *visitor)
{
	struct folded_key key = folded_key_of(sums, sum);
	const struct chain *chain = folded_sum_chain(view, sums, sum);
	struct buffer name = { 0 };
	size_t i;

	for (i = 0; i < view->options->nr_keys; i++) {
		name.size = 0;
		value_describe(&name, sum_value(sums, sum, view->options->keys[i]));
		visit_name(visitor, profile_object_name(view->profile, buffer_string(&name)));
	}
	buffer_deinit(&name);
	folded_key_visit(&key, visitor);
	if (chain)
		visit_links(view->profile, chain, visitor);
}
