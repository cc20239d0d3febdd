// SPDX-License-Identifier: GPL-2.0
/* Merges files by time. Each is open only during its own span, so there can be thousands. */
#include <stdlib.h>
#include <string.h>

#include "source/recording/forms.h"
#include "source/recording/open_sources.h"
#include "source/recording/replay.h"
#include "source/recording/skew.h"
#include "util/stamp.h"
#include "util/terminal.h"
#include "util/text.h"

#define FLUSH_EVERY 4096
#define PROGRESS_AFTER_NS (500 * NS_PER_MS)

struct replay {
	const struct replay_options *options;
	struct sink *sink;
	struct source *sources;
	size_t count;
	size_t nr_started;
	struct open_sources open;
	struct profile profile;
	struct profile_end end;
	uint64_t time_ns; /* of the last event */
	uint64_t end_ns;
	struct host_list *hosts;
	struct boot_key last_boot;
	uint32_t host; /* the number of that one */
	struct span *recorded; /* what the files that have ended cover */
	size_t nr_recorded;
	uint64_t size;
	uint64_t done; /* of the files that have ended */
	struct status_line line;
	uint64_t began_ns;
	struct forms forms;
	int result;
};

static void close_source(struct source *source)
{
	if (source->input)
		input_close(source->input);
	free(source->input);
	source->input = NULL;
}

static int open_source(struct source *source)
{
	source->input = xzalloc(sizeof(*source->input));
	return input_open(source->input, source->path, source->memory);
}

/* Returns whether the failure of one file ends the run. If not, it becomes a warning. */
static bool is_fatal(const struct replay *replay, const char *path, bool is_damage)
{
	uint64_t stamp_ns;
	char *problem;

	if (replay->options->paths->count == 1 || !is_damage ||
	    !(replay->options->is_folder || stamp_find(path, &stamp_ns)))
		return true;
	problem = failure_take();
	warn_later("%s", problem);
	free(problem);
	return false;
}

/* The profile has the first one's clock and host, and the labels that all agree on. */
static void merge_start(struct profile_start *all, const struct profile_start *one)
{
	struct profile_start merged = one->realtime_ns < all->realtime_ns ? *one : *all;
	const struct label *label;
	size_t i;

	merged.period_ns = max_u64(all->period_ns, one->period_ns);
	merged.has_waker_stacks = all->has_waker_stacks || one->has_waker_stacks;
	merged.has_parallelism = all->has_parallelism && one->has_parallelism;
	merged.has_objects = all->has_objects && one->has_objects;
	merged.has_chains = all->has_chains && one->has_chains;
	merged.is_chosen = all->is_chosen && one->is_chosen;
	merged.system_wide = all->system_wide || one->system_wide;
	merged.hosts = NULL;
	merged.nr_hosts = 0;
	merged.labels.count = 0;
	for (label = all->labels.items; label < all->labels.items + all->labels.count; label++)
		for (i = 0; i < one->labels.count; i++)
			if (one->labels.items[i].key == label->key &&
			    one->labels.items[i].value == label->value)
				labels_set(&merged.labels, label->key, label->value);
	*all = merged;
}

static int check_start(const struct replay *replay, const struct source *source)
{
	const struct profile_start *start = &source->input->parser.start;
	const struct replay_options *options = replay->options;

	if (start->is_reduced != replay->forms.is_reduced)
		return fail("%s is reduced; read it from a file whose name ends in " REDUCED_SUFFIX,
			    source->path);
	if (options->needs_chains && !start->has_chains)
		return fail("%s was recorded without --why, and lacks what that needs",
			    source->path);
	if (options->needs_parallelism && !start->has_parallelism)
		return fail("%s was recorded without --weight latency, and lacks what that needs",
			    source->path);
	return 0;
}

static int read_start(struct replay *replay, size_t index)
{
	const struct replay_options *options = replay->options;
	struct source *source = &replay->sources[replay->count];
	const struct reduced_copy *copy = replay->forms.copies ? &replay->forms.copies[index] :
								 NULL;
	const struct profile_start *start;
	bool is_damage;

	source->path = options->paths->items[index];
	source->memory = options->memory ? options->memory[index] : NULL;
	source->copy = copy && copy->path && !replay->forms.is_reduced ? copy : NULL;
	if (copy && replay->forms.is_reduced) {
		source->path = copy->path;
		source->memory = reduced_copy_memory(copy);
	}
	if (open_source(source) || check_start(replay, source)) {
		is_damage = source->input->is_broken;
		close_source(source);
		return is_fatal(replay, source->path, is_damage) ? -1 : 0;
	}
	start = &source->input->parser.start;
	source->realtime_ns = start->realtime_ns;
	source->time_ns = start->time_ns;
	source->boot = start->boot;
	if (!replay->count++)
		replay->profile.start = *start;
	merge_start(&replay->profile.start, start);
	host_list_add(replay->hosts, start);
	replay->size += source->input->size;
	if (source->input->size && strcmp(source->path, "-") != 0)
		close_source(source);
	return 0;
}

static void advance(struct replay *replay, struct source *source)
{
	int result = 0;

	source->next = input_next(source->input, &result);
	if (result && is_fatal(replay, source->path, true))
		replay->result = result;
}

static void begin_source(struct replay *replay, struct source *source)
{
	size_t i;

	if (!source->input && open_source(source)) {
		/* --keep may have deleted it meanwhile. */
		if (is_fatal(replay, source->path, true))
			replay->result = -1;
		close_source(source);
		return;
	}
	for (i = 0; i < replay->open.count; i++)
		if (replay->open.items[i]->boot == source->boot)
			warn_later(
				"some recordings overlap in time; a wait that is in two of them counts twice");
	advance(replay, source);
	open_sources_add(&replay->open, source);
}

/* Whose turn it is, or NULL at the end. */
static struct source *earliest(struct replay *replay)
{
	struct source *best, *next;

	for (;;) {
		best = replay->open.count ? replay->open.items[0] : NULL;
		next = replay->sources + replay->nr_started;
		if (replay->nr_started == replay->count ||
		    (replay->open.count && source_next_ns(best) <= next->begin_ns))
			return best;
		replay->nr_started++;
		begin_source(replay, next);
	}
}

/* Whether the event keeps the rules that the parser has checked, once it ends at @time_ns. */
static bool fits_at(const struct event *event, uint64_t time_ns)
{
	if (event->kind == KIND_REQUEST &&
	    event->request->ago_ns + event->request->duration_ns > time_ns)
		return false;
	return time_ns <= MAX_NS && event->duration_ns + event->trimmed_ns <= time_ns &&
	       (!event->has_waker || event->time_ns - event->waker.time_ns <= time_ns);
}

static void enter_boot(struct replay *replay, const struct profile_start *start, uint32_t inner)
{
	struct boot_key key = { start->host, start->boot, inner };

	if (!memcmp(&key, &replay->last_boot, sizeof(key)))
		return;
	replay->last_boot = key;
	replay->host = host_list_number(replay->hosts, &key);
	if (replay->host && replay->host >= replay->profile.start.nr_hosts)
		warn_later(
			"the recordings come from different boots; chains and locks stay within each, but tables count equal process IDs as one");
}

static void note_recorded(struct replay *replay, const struct source *source)
{
	const struct parser *parser = &source->input->parser;
	uint64_t length_ns = parser->end.duration_ns, from_ns = 0, to_ns;
	size_t i;

	for (i = 0; i <= parser->nr_gaps; i++) {
		to_ns = i < parser->nr_gaps ? min_u64(parser->gaps[i].begin_ns, length_ns) :
					      length_ns;
		if (from_ns < to_ns)
			*APPEND(replay->recorded,
				replay->nr_recorded) = (struct span){ source->begin_ns + from_ns,
								      source->begin_ns + to_ns };
		if (i < parser->nr_gaps)
			from_ns = parser->gaps[i].end_ns;
	}
}

static bool is_continued(const struct replay *replay, const struct source *source, uint64_t end_ns)
{
	const struct source *later, *last = replay->sources + replay->count - 1;

	for (later = source + 1; later <= last && later->begin_ns <= end_ns; later++)
		if (later->begin_ns == end_ns && later->boot == source->boot)
			return true;
	return false;
}

static void note_stop(struct replay *replay, const struct source *source)
{
	uint64_t end_ns = source->begin_ns + source->input->parser.end.duration_ns;

	if (!is_continued(replay, source, end_ns))
		profile_add_stop(&replay->profile, end_ns);
}

/* @parser is that of the source, or of its copy. */
static void play_result(struct replay *replay, const struct source *source, struct parser *parser)
{
	struct result *result = parser->result;

	if (!replay->sink->result)
		return;
	enter_boot(replay, &parser->start, 0);
	result->host = replay->host;
	result->span = (struct span){ source->begin_ns, source->begin_ns + parser->reduced_ns };
	result->is_continued = is_continued(replay, source, result->span.end_ns);
	replay->sink->result(replay->sink, result);
}

static void play_findings_of_copy(struct replay *replay, const struct source *source)
{
	struct input input;
	int result = input_open(&input, source->copy->path, reduced_copy_memory(source->copy));
	enum record_type type;

	while (!result && (type = input_next(&input, &result)) != RECORD_END)
		if (type == RECORD_FINDING)
			play_result(replay, source, &input.parser);
	if (result && is_fatal(replay, source->copy->path, true))
		replay->result = result;
	input_close(&input);
}

/* The time that --to asks for after the last recording is a gap too. */
static void find_gaps(struct replay *replay)
{
	struct profile *profile = &replay->profile;
	uint64_t until_ns = profile->start.time_ns;
	size_t i;

	if (replay->nr_recorded)
		qsort(replay->recorded, replay->nr_recorded, sizeof(*replay->recorded),
		      by_first_u64);
	for (i = 0; i < replay->nr_recorded; i++) {
		profile_add_gap(profile, until_ns, replay->recorded[i].begin_ns);
		until_ns = max_u64(until_ns, replay->recorded[i].end_ns);
	}
	profile_add_gap(profile, until_ns,
			max_u64(profile->start.time_ns + replay->end.duration_ns,
				profile->start.to_ns));
}

static void play(struct replay *replay, struct source *source)
{
	struct parser *parser = &source->input->parser;
	/* The time of day may have been set between two files. */
	uint64_t time_ns = max_u64(replay->time_ns, source_next_ns(source));

	if (source->next == RECORD_EVENT && !fits_at(&parser->event, time_ns)) {
		replay->result = fail(
			"%s has times that do not fit those of the other recordings; read it by itself",
			source->path);
		parser->end = (struct profile_end){ .cut_short = true };
		source->next = RECORD_END;
	}
	if (record_is_result(source->next)) {
		play_result(replay, source, parser);
		advance(replay, source);
		return;
	}
	if (source->next == RECORD_END) {
		if (source->copy && replay->sink->result && replay->profile.start.has_incidents)
			play_findings_of_copy(replay, source);
		profile_end_add(&replay->end, &parser->end);
		note_recorded(replay, source);
		note_stop(replay, source);
		replay->end_ns = max_u64(replay->end_ns, parser->start.time_ns + source->shift_ns +
								 parser->end.duration_ns);
		replay->done += source->input->size;
		close_source(source);
		return;
	}
	enter_boot(replay, &parser->start, parser->boot);
	if (source->next == RECORD_EVENT) {
		replay->time_ns = time_ns;
		parser->event.waker.time_ns += replay->time_ns - parser->event.time_ns;
		parser->event.time_ns = replay->time_ns;
		parser->event.actor = actors_get(&replay->profile.actors, replay->host,
						 parser->event.task.tid);
		replay->sink->event(replay->sink, &parser->event);
	} else {
		parser->thread.actor = actors_get(&replay->profile.actors, replay->host,
						  parser->thread.task.tid);
		replay->sink->thread(replay->sink, &parser->thread);
	}
	advance(replay, source);
}

static void show_progress(struct replay *replay, const struct source *source)
{
	char text[80];
	uint64_t done;

	if (now_ns() - replay->began_ns < PROGRESS_AFTER_NS || !status_line_is_due(&replay->line))
		return;
	done = replay->done + (source->input ? input_position(source->input) : 0);
	if (done <= replay->size)
		snprintf(text, sizeof(text), "Reading: %u%% of %s MB",
			 (unsigned int)scale(100, done, replay->size),
			 human_count(replay->size >> 20).text);
	else
		snprintf(text, sizeof(text), "Reading: %s MB", human_count(done >> 20).text);
	status_line_show(&replay->line, text);
}

static void play_all(struct replay *replay)
{
	struct sink *sink = replay->sink;
	struct source *source;
	uint64_t steps = 0;
	bool wanted = true;

	replay->end_ns = replay->profile.start.time_ns;
	replay->began_ns = now_ns();
	enter_boot(replay, &replay->profile.start, 0);
	sink->start(sink, &replay->profile);
	while (wanted && (source = earliest(replay))) {
		play(replay, source);
		open_sources_update(&replay->open);
		if (++steps % FLUSH_EVERY)
			continue;
		wanted = sink->flush(sink);
		show_progress(replay, source);
	}
	status_line_clear(&replay->line);
	replay->end.duration_ns = min_u64(
		max_u64(replay->end_ns, replay->time_ns) - replay->profile.start.time_ns, MAX_NS);
	find_gaps(replay);
	if (wanted)
		sink->end(sink, &replay->end);
}

static void end_replay(struct replay *replay)
{
	while (replay->count)
		close_source(&replay->sources[--replay->count]);
	profile_deinit(&replay->profile);
	free(replay->open.items);
	free(replay->recorded);
	free(replay->sources);
}

/* A pipe cannot be read twice, so it takes no part. What is wrong with a file shows in the second pass. */
static void survey(const struct replay *replay, struct skew *skew)
{
	struct replay first = { replay->options,
				&skew->sink,
				xzalloc(replay->count * sizeof(struct source)),
				.profile.start = replay->profile.start,
				.hosts = replay->hosts,
				.size = replay->size,
				.line = replay->line };
	size_t i;

	for (i = 0; i < replay->count; i++)
		if (!replay->sources[i].input)
			first.sources[first.count++] = replay->sources[i];
	if (first.count > 1) {
		clocks_place(first.sources, first.count, &first.profile.start);
		play_all(&first);
		free(failure_take());
	}
	end_replay(&first);
}

/* Gives all hosts the time of day of the one that was named first. */
static void correct_clocks(struct replay *replay)
{
	struct host_list *list = replay->hosts;
	struct source *source;
	const int64_t *ahead_ns;
	struct skew skew;
	size_t i;

	skew_init(&skew, list);
	survey(replay, &skew);
	skew_solve(&skew, replay->sources->boot);
	for (source = replay->sources; source < replay->sources + replay->count; source++) {
		ahead_ns = skew_of(&skew, source->boot);
		if (ahead_ns && source->realtime_ns - (uint64_t)*ahead_ns <= MAX_NS)
			source->realtime_ns -= (uint64_t)*ahead_ns;
	}
	for (i = 0; i < list->count; i++) {
		ahead_ns = skew_of(&skew, list->boots[i]);
		if (ahead_ns)
			list->hosts[i] = (struct host){ list->hosts[i].name, true, *ahead_ns };
	}
	skew_deinit(&skew);
}

static void join_hosts(struct replay *replay)
{
	struct profile_start *start = &replay->profile.start;

	host_list_lead_with(replay->hosts, start);
	if (!replay->hosts->are_concurrent)
		return;
	start->hosts = replay->hosts->hosts;
	start->nr_hosts = min_u64(replay->hosts->count, MAX_BOOTS);
	if (start->has_chains && !replay->forms.is_reduced)
		correct_clocks(replay);
}

int replay(const struct replay_options *options, struct sink *sink)
{
	const struct strings *paths = options->paths;
	struct host_list hosts = { { 0 } };
	struct replay replay = { options, sink, xzalloc(paths->count * sizeof(struct source)),
				 .hosts = &hosts };
	bool *wanted = xzalloc(paths->count * sizeof(*wanted));
	struct window window = choose_recordings(options, wanted);
	size_t i;

	status_line_init(&replay.line, options->shows_progress);
	replay.result = forms_choose(&replay.forms, options, wanted, &window);
	for (i = 0; i < paths->count && !replay.result; i++)
		replay.result = wanted[i] ? read_start(&replay, i) : 0;
	free(wanted);
	if (!replay.result && !replay.count)
		replay.result = fail("none of the recordings%s can be read",
				     window.is_known ? " of that time" : "");
	if (!replay.result) {
		replay.profile.start.has_incidents = replay.forms.has_incidents &&
						     replay.profile.start.has_chains;
		join_hosts(&replay);
		clocks_align(replay.sources, replay.count, window, &replay.profile.start);
		play_all(&replay);
	}
	end_replay(&replay);
	forms_deinit(&replay.forms);
	host_list_deinit(&hosts);
	return replay.result;
}
