// SPDX-License-Identifier: GPL-2.0
/*
 * Events and results cannot be added up with each other. So if one file of a span is reduced, all are read
 * in that form. A long span gets the findings of each file, because one verdict on a day hides its bad minutes.
 */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/recording/forms.h"
#include "source/recording/input.h"
#include "util/stamp.h"
#include "util/text.h"

#define LONG_SPAN_NS (3600 * NS_PER_S)

struct form {
	struct span span; /* real times; the end is known only of a reduced one */
	bool is_known; /* it is wanted, and is no pipe */
	bool is_reduced;
};

struct choice {
	const struct replay_options *options;
	struct form *forms; /* one for each of the paths */
	bool *wanted;
	struct window window;
};

/* What is wrong with a file shows again when it is played. */
static struct form peek(const char *path, const struct buffer *memory)
{
	struct form form = { { 0 } };
	struct input input;
	struct stat status;

	if (!memory && (!strcmp(path, "-") || stat(path, &status) || !S_ISREG(status.st_mode)))
		return form;
	form.is_known = !input_open(&input, path, memory);
	form.is_reduced = form.is_known && input.parser.start.is_reduced;
	form.span.begin_ns = input.parser.start.realtime_ns;
	/* An end of 0 would mean that there is no such file. */
	form.span.end_ns = (form.span.begin_ns + input.parser.reduced_ns) ?: 1;
	input_close(&input);
	free(failure_take());
	return form;
}

static struct form form_of(const char *path)
{
	struct form form = { .is_known = true };

	if (ends_with(path, REDUCED_SUFFIX) || !stamp_find(path, &form.span.begin_ns))
		return peek(path, NULL);
	form.span.end_ns = form.span.begin_ns;
	return form;
}

static bool is_in_window(struct span span, struct window window)
{
	return span.end_ns > window.from_ns && span.begin_ns < window.to_ns;
}

/* Of the files that are still wanted. */
static struct span span_of_all(const struct choice *choice, bool only_reduced)
{
	struct span all = { UINT64_MAX, 0 };
	const struct form *form;
	size_t i;

	for (i = 0; i < choice->options->paths->count; i++) {
		form = &choice->forms[i];
		if (!choice->wanted[i] || !form->is_known || (only_reduced && !form->is_reduced))
			continue;
		all.begin_ns = min_u64(all.begin_ns, form->span.begin_ns);
		all.end_ns = max_u64(all.end_ns, form->span.end_ns);
	}
	return all;
}

/* Offsets count from the first file, which may then be left out. */
static void resolve_offsets(struct choice *choice)
{
	const struct time_option *from = choice->options->from, *to = choice->options->to;
	struct profile_start start = { .realtime_ns = span_of_all(choice, false).begin_ns };
	uint64_t after_ns = start.realtime_ns - min_u64(start.realtime_ns, LOOK_BACK_NS);

	if (choice->window.is_known || !from || start.realtime_ns == UINT64_MAX)
		return;
	start.time_ns = start.realtime_ns;
	if (from->kind)
		choice->window.from_ns = time_option_resolve(from, &start, &after_ns);
	if (to->kind)
		choice->window.to_ns = time_option_resolve(to, &start, &after_ns);
	choice->window.is_known = from->kind || to->kind;
}

/* Returns how many reduced files were wanted. */
static size_t drop_reduced(struct choice *choice, bool only_outside)
{
	size_t count = 0, i;

	for (i = 0; i < choice->options->paths->count; i++) {
		if (!choice->wanted[i] || !choice->forms[i].is_reduced)
			continue;
		count++;
		choice->wanted[i] = only_outside &&
				    is_in_window(choice->forms[i].span, choice->window);
	}
	return count;
}

static bool wants_any(const struct choice *choice)
{
	return memchr(choice->wanted, true, choice->options->paths->count);
}

/* Whoever has not said where to begin gets the files that are still whole. */
static int do_without_reduced(struct choice *choice, uint64_t until_ns)
{
	const struct replay_options *options = choice->options;
	struct short_string until = human_timestamp(until_ns + NS_PER_S - 1, "%F %T", false);
	const char *obstacle = options->obstacle ?: "this";

	drop_reduced(choice, false);
	if ((options->from && options->from->kind) || !wants_any(choice) ||
	    span_of_all(choice, false).begin_ns >= choice->window.to_ns)
		return fail(
			"the recordings up to %s are reduced, and %s needs whole ones; give a later --from, or ask for --format report with no filter",
			until.text, obstacle);
	warn_later(
		"the recordings up to %s are reduced, and are left out, because %s needs whole ones",
		until.text, obstacle);
	return 0;
}

static bool has_copy(const char *path)
{
	char *copy = xasprintf("%s" REDUCED_SUFFIX, path);
	bool result = !access(copy, R_OK);

	free(copy);
	return result;
}

/* Without any copy, the files are not those of --keep, and are judged as one. */
static bool is_long_with_copies(const struct choice *choice)
{
	size_t i;

	if (span_overlap(span_of_all(choice, false),
			 (struct span){ choice->window.from_ns, choice->window.to_ns }) <=
	    LONG_SPAN_NS)
		return false;
	for (i = 0; i < choice->options->paths->count; i++)
		if (choice->wanted[i] && has_copy(choice->options->paths->items[i]))
			return true;
	return false;
}

/* The newest file has no copy yet, and nor has one of an earlier release. */
static struct form find_copy(const struct choice *choice, size_t index, struct reduced_copy *copy)
{
	const char *path = choice->options->paths->items[index];
	struct form form = choice->forms[index];
	char *problem;

	copy->path = xasprintf("%s%s", path, form.is_reduced ? "" : REDUCED_SUFFIX);
	if (!form.is_reduced)
		form = peek(copy->path, NULL);
	if (form.is_reduced)
		return form;
	if (choice->options->reduce(path, &copy->memory)) {
		problem = failure_take();
		warn_later("%s", problem);
		free(problem);
	}
	return copy->memory.data ? peek(copy->path, &copy->memory) : (struct form){ { 0 } };
}

static void forget_copy(struct reduced_copy *copy)
{
	free(copy->path);
	buffer_deinit(&copy->memory);
	*copy = (struct reduced_copy){ NULL };
}

static void find_copies(struct choice *choice, struct forms *forms)
{
	struct form *form;
	size_t i;

	forms->count = choice->options->paths->count;
	forms->copies = xzalloc(forms->count * sizeof(*forms->copies));
	for (i = 0; i < forms->count; i++) {
		form = &choice->forms[i];
		if (choice->wanted[i] && form->span.begin_ns < choice->window.to_ns)
			*form = find_copy(choice, i, &forms->copies[i]);
		if (form->is_reduced && is_in_window(form->span, choice->window))
			continue;
		forget_copy(&forms->copies[i]);
		choice->wanted[i] &= !forms->is_reduced;
	}
}

/* A reduced file cannot be cut. */
static struct window widened(const struct choice *choice)
{
	struct span all = span_of_all(choice, true);
	struct window window = choice->window;

	window.from_ns = min_u64(window.from_ns, all.begin_ns);
	window.to_ns = max_u64(window.to_ns, all.end_ns);
	return window;
}

static int choose(struct choice *choice, struct forms *forms, struct window *window)
{
	const struct replay_options *options = choice->options;
	struct span reduced;

	resolve_offsets(choice);
	if (drop_reduced(choice, true))
		*window = choice->window;
	reduced = span_of_all(choice, true);
	if (reduced.end_ns && (!options->reduce || options->obstacle))
		return do_without_reduced(choice, reduced.end_ns);
	forms->has_incidents = reduced.end_ns || (options->reduce && is_long_with_copies(choice));
	forms->is_reduced = reduced.end_ns || (forms->has_incidents && !options->lists_waits);
	if (forms->has_incidents)
		find_copies(choice, forms);
	if (forms->is_reduced)
		*window = widened(choice);
	return wants_any(choice) || !window->is_known ?
		       0 :
		       fail("the time between --from and --to was not recorded");
}

int forms_choose(struct forms *forms, const struct replay_options *options, bool *wanted,
		 struct window *window)
{
	struct choice choice = { options, NULL, wanted, *window };
	int result;
	size_t i;

	*forms = (struct forms){ false };
	if (options->memory)
		return 0;
	choice.forms = xzalloc(options->paths->count * sizeof(*choice.forms));
	for (i = 0; i < options->paths->count; i++)
		if (wanted[i])
			choice.forms[i] = form_of(options->paths->items[i]);
	result = choose(&choice, forms, window);
	free(choice.forms);
	return result;
}

void forms_deinit(struct forms *forms)
{
	while (forms->count)
		forget_copy(&forms->copies[--forms->count]);
	free(forms->copies);
}

void drop_reduced_copies(struct strings *paths)
{
	struct map listed = { 0 };
	size_t kept = 0, i;
	const char *path;

	for (i = 0; i < paths->count; i++)
		map_get(&listed, paths->items[i], strlen(paths->items[i]), 0, NULL);
	for (i = 0; i < paths->count; i++) {
		path = paths->items[i];
		if (!ends_with(path, REDUCED_SUFFIX) ||
		    !map_find(&listed, path, strlen(path) - strlen(REDUCED_SUFFIX)))
			paths->items[kept++] = path;
	}
	paths->count = kept;
	map_clear(&listed);
}
