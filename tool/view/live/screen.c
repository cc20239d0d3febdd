// SPDX-License-Identifier: GPL-2.0
/* The live screen as a view, and what its keys do. */
#include <stdlib.h>

#include "util/text.h"
#include "view/live/screen.h"
#include "view/live/terminal.h"

#define DEFAULT_WINDOW 5

/* In the order in which the arrows go through them. */
static const enum attribute_id groupings[] = {
	ATTRIBUTE_PROGRAM, ATTRIBUTE_OBJECT,  ATTRIBUTE_PLACE, ATTRIBUTE_CAUSE,
	ATTRIBUTE_PROCESS, ATTRIBUTE_THREAD,  ATTRIBUTE_POOL,  ATTRIBUTE_CGROUP,
	ATTRIBUTE_HOLDER,  ATTRIBUTE_SYSCALL, ATTRIBUTE_WAKER,
};

int screen_check(void)
{
	return terminal_check();
}

static void say(struct screen *screen, char *message)
{
	free(screen->message);
	screen->message = message;
}

static void group_by(struct screen *screen, const struct grouping *grouping)
{
	screen->grouping = *grouping;
	screen->chosen.grouping.count = 0;
	screen->cursor = 0;
	screen->mode = MODE_ROWS;
}

static void group_by_key(struct screen *screen, enum attribute_id key)
{
	group_by(screen, &(struct grouping){ { key }, 1 });
}

static void step_grouping(struct screen *screen, size_t steps)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(groupings) && groupings[i] != screen->grouping.keys[0])
		i++;
	group_by_key(screen, groupings[(i + steps) % ARRAY_SIZE(groupings)]);
}

static bool is_filtered_by(const struct screen *screen, enum attribute_id key)
{
	size_t i;

	for (i = 0; i < screen->nr_filters; i++)
		if (screen->filters[i].grouping.keys[0] == key)
			return true;
	return false;
}

static void narrow(struct screen *screen)
{
	size_t i = screen->grouping.keys[0] == ATTRIBUTE_PROCESS ||
		   screen->grouping.keys[0] == ATTRIBUTE_THREAD;

	if (!screen->rows.count || screen->nr_filters == MAX_FILTERS)
		return;
	screen_choose_row(screen, screen->cursor);
	screen->filters[screen->nr_filters++] = screen->chosen;
	while (i + 1 < ARRAY_SIZE(groupings) && is_filtered_by(screen, groupings[i]))
		i++;
	group_by_key(screen, groupings[i]);
}

static void go_back(struct screen *screen)
{
	if (screen->mode != MODE_ROWS || !screen->nr_filters) {
		screen->mode = MODE_ROWS;
		return;
	}
	group_by(screen, &screen->filters[--screen->nr_filters].grouping);
	screen->chosen = screen->filters[screen->nr_filters];
}

static void move(struct screen *screen, long steps)
{
	size_t from = screen->mode == MODE_ROWS ? screen->cursor : screen->first_line;
	size_t to = steps < 0 ? from - min_u64(from, -steps) : from + steps;

	if (screen->mode != MODE_ROWS)
		screen->first_line = to;
	else if (screen->finding && steps > 0)
		screen->finding = (screen->finding + 1) % (screen->verdict.nr_findings + 1);
	else if (screen->finding)
		screen->finding = max_u64(screen->finding - 1, 1);
	else if (steps == -1 && !from)
		screen->finding = screen->verdict.nr_findings;
	else
		screen_choose_row(screen, to);
}

static void toggle_mode(struct screen *screen, enum mode mode)
{
	if (screen->mode == MODE_ROWS)
		screen_choose_row(screen, screen->cursor);
	screen->mode = screen->mode == mode ? MODE_ROWS : mode;
	screen->first_line = 0;
}

static void save_history(struct screen *screen)
{
	uint64_t ns = 0;
	char *name;
	size_t i;

	for (i = 0; i < screen->shown.count; i++)
		ns += screen->shown.items[i]->end.duration_ns;
	if (!ns) {
		say(screen, xstrdup("There is nothing to save yet."));
		return;
	}
	name = screen->view.options->save(&screen->shown);
	say(screen, name ? xasprintf("Saved %s as %s", human_time(ns).text, name) : failure_take());
	if (name)
		warn_later("saved %s; read it with -i", name);
	free(name);
}

static bool take_move(struct screen *screen, int key)
{
	long page = (long)terminal_rows() / 2 + 1;
	const struct {
		int key;
		long steps;
	} moves[] = {
		{ TERMINAL_UP, -1 },	       { 'k', -1 },
		{ TERMINAL_DOWN, 1 },	       { 'j', 1 },
		{ TERMINAL_PAGE_UP, -page },   { TERMINAL_PAGE_DOWN, page },
		{ TERMINAL_HOME, -INT32_MAX }, { TERMINAL_END, INT32_MAX },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(moves); i++)
		if (moves[i].key == key) {
			move(screen, moves[i].steps);
			return true;
		}
	return false;
}

static void take_command(struct screen *screen, int key)
{
	if (key == TERMINAL_RIGHT || key == 'g' || key == '\t')
		step_grouping(screen, 1);
	else if (key == TERMINAL_LEFT || key == 'G')
		step_grouping(screen, ARRAY_SIZE(groupings) - 1);
	else if (key == TERMINAL_ENTER && screen->finding)
		toggle_mode(screen, MODE_FINDING);
	else if (key == TERMINAL_ENTER && screen->mode == MODE_ROWS)
		narrow(screen);
	else if (key == TERMINAL_BACK || key == TERMINAL_ESCAPE)
		go_back(screen);
	else if (key == 'o' || key == '>')
		screen->order = (screen->order + 1) % NR_ORDERS;
	else if (key == '<')
		screen->order = (screen->order + NR_ORDERS - 1) % NR_ORDERS;
	else if (key == 'w')
		screen->window = screen->window == DEFAULT_WINDOW ? HISTORY_SECONDS :
				 screen->window == 1		  ? DEFAULT_WINDOW :
								    1;
	else if (key == 'i')
		screen->shows_idle = !screen->shows_idle;
	else if (key == ' ' || key == 'p')
		screen->is_paused = !screen->is_paused;
	else if (key == 't')
		toggle_mode(screen, MODE_STACKS);
	else if (key == '?' || key == 'h')
		toggle_mode(screen, MODE_HELP);
	else if (key == 's')
		save_history(screen);
}

static void update(struct screen *screen)
{
	if (!screen->is_paused)
		intervals_copy(&screen->shown, &screen->history.intervals);
	screen_make_rows(screen);
}

static bool screen_flush(struct view *view)
{
	struct screen *screen = (struct screen *)view;
	bool has_changed = false;
	int key;

	while ((key = terminal_next_key()) != TERMINAL_NO_KEY) {
		if (key == 'q')
			return false;
		if (key != TERMINAL_REDRAW)
			say(screen, NULL);
		if (!take_move(screen, key)) {
			take_command(screen, key);
			update(screen);
		}
		has_changed = true;
	}
	if (has_changed)
		screen_draw(screen);
	return true;
}

static void open_screen(struct screen *screen)
{
	const struct view_options *options = screen->view.options;

	screen->is_open = true;
	screen->window = DEFAULT_WINDOW;
	screen->shows_idle = options->wants_idle;
	group_by_key(screen, groupings[0]);
	if (options->nr_keys) {
		memcpy(screen->grouping.keys, options->keys, sizeof(options->keys));
		screen->grouping.count = options->nr_keys;
	}
	terminal_open();
	screen_draw(screen);
}

static void forget(struct screen *screen)
{
	screen_free_rows(screen);
	intervals_clear(&screen->shown);
	history_forget(&screen->history);
	screen->nr_filters = 0;
	screen->is_paused = false;
	group_by(screen, &screen->grouping);
	say(screen,
	    xstrdup("There were too many stacks or names to keep, so the history starts again."));
}

static void screen_start(struct view *view, const struct profile_start *start)
{
	struct screen *screen = (struct screen *)view;

	if (!screen->is_open)
		open_screen(screen);
	if (history_is_full(&screen->history))
		forget(screen);
	history_start(&screen->history, view->profile, view->options);
}

static void screen_event(struct view *view, const struct event *event)
{
	struct history *history = &((struct screen *)view)->history;

	if (!view->start.has_chains)
		intervals_add_event(&history->intervals, event);
	history_add_event(history, event);
}

/* A chain may pass through any thread, so with chains the recordings have them all. */
static void record_event(struct view *view, const struct event *event)
{
	intervals_add_event(&((struct screen *)view)->history.intervals, event);
}

static void record_thread(struct view *view, const struct thread_totals *thread)
{
	intervals_add_thread(&((struct screen *)view)->history.intervals, thread);
}

static void screen_thread(struct view *view, const struct thread_totals *thread)
{
	struct interval *interval = ((struct screen *)view)->history.intervals.current;

	if (!view->start.has_chains)
		record_thread(view, thread);
	totals_add(&interval->totals, &thread->totals);
	interval->threads++;
}

static void screen_end(struct view *view, const struct profile_end *end)
{
	struct screen *screen = (struct screen *)view;

	history_end(&screen->history, end);
	update(screen);
	/* A finding stays as it is while someone reads it. */
	if (!screen->is_paused && screen->mode != MODE_FINDING)
		verdict_update(&screen->verdict, &screen->shown, view->options,
			       view->profile->family, terminal_columns());
	screen->finding = min_u64(screen->finding, screen->verdict.nr_findings);
	screen_draw(screen);
}

static void screen_deinit(struct view *view)
{
	struct screen *screen = (struct screen *)view;

	terminal_close();
	screen_free_rows(screen);
	intervals_clear(&screen->shown);
	history_forget(&screen->history);
	verdict_deinit(&screen->verdict);
	free(screen->message);
}

const struct view_type screen_view = {
	.name = "live",
	.streamed = true,
	.cumulative = true,
	.shows_findings = true,
	.size = sizeof(struct screen),
	.start = screen_start,
	.event = screen_event,
	.thread = screen_thread,
	.unfiltered_event = record_event,
	.unfiltered_thread = record_thread,
	.end = screen_end,
	.flush = screen_flush,
	.deinit = screen_deinit,
};
