// SPDX-License-Identifier: GPL-2.0
/* Draws the live screen: a head, the findings, a line for each cause, the rows or their stacks, and the keys. */
#include <stdlib.h>

#include "model/place.h"
#include "view/live/screen.h"
#include "view/live/terminal.h"
#include "view/report/layout.h"
#include "view/report/report.h"
#include "view/spark.h"

#define NAME_WIDTH 11
#define FIGURES_WIDTH 16
#define ROW_FIGURES 40 /* the columns before the name of a row */
#define MOST_STACKS 20
#define URGENT (INK_BOLD | 0xff4040)

struct pen {
	unsigned int row;
	unsigned int column;
	size_t skipped; /* lines that are still to be left out */
};

struct cause_line {
	uint64_t weight; /* first, for map_by_first_u64() */
	double rates[HISTORY_SECONDS]; /* the newest last */
};

static void put(struct pen *pen, uint32_t ink, const char *format, ...) PRINTF(3, 4);

static void put(struct pen *pen, uint32_t ink, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	if (!pen->skipped && pen->row + 1 < terminal_rows())
		pen->column = terminal_put(pen->row, pen->column, UINT32_MAX, ink, text);
	free(text);
}

static void end_line(struct pen *pen)
{
	if (pen->skipped)
		pen->skipped--;
	else
		pen->row++;
	pen->column = 0;
}

static void pad_to(struct pen *pen, uint32_t ink, unsigned int column)
{
	if (pen->column < column)
		put(pen, ink, "%*s", (int)(column - pen->column), "");
}

/* Threads on average, or waits a second. */
static double rate_of(const struct screen *screen, uint64_t weight, uint64_t ns)
{
	double rate = (double)weight / (double)(ns ?: 1);

	return screen->view.options->weight == WEIGHT_COUNT ? rate * NS_PER_S / WEIGHT_OF_ONE :
							      rate;
}

static int decimals(double rate)
{
	return rate >= 1000 ? 0 : rate >= 100 ? 1 : 2;
}

static void add_values(struct buffer *out, const struct grouping *grouping,
		       const struct value *values)
{
	size_t i;

	for (i = 0; i < grouping->count; i++) {
		buffer_add_string(out, i ? ", " : "");
		value_describe(out, values[i]);
	}
}

static void draw_head(struct pen *pen, const struct screen *screen)
{
	const struct interval *last = screen->shown.items[screen->shown.count - 1];
	uint64_t ns = last->end.duration_ns, lost_ns = 0;
	size_t i;

	for (i = 0; i < screen->shown.count; i++)
		lost_ns += screen->shown.items[i]->end.lost_ns;
	put(pen, INK_BOLD, "%s %s", last->start.host,
	    human_timestamp(last->start.realtime_ns + ns, "%T", false).text);
	if (screen->is_paused) {
		put(pen, 0, " ");
		put(pen, INK_BOLD | INK_REVERSE, " PAUSED ");
	}
	if (lost_ns)
		put(pen, URGENT, "  %s lost", human_time(lost_ns).text);
	if (last->end.untracked_threads)
		put(pen, URGENT, "  %s untraced", human_count(last->end.untracked_threads).text);
	put(pen, 0, "  %s thread%s: %.1f on a CPU, %.1f waiting for one",
	    human_count(last->threads).text, plural(last->threads, "s"),
	    (double)last->totals.oncpu_ns / (double)(ns ?: 1),
	    (double)last->totals.runq_ns / (double)(ns ?: 1));
	put(pen, INK_FAINT, "; waits under %s are sampled",
	    human_time(last->end.max_threshold_ns).text);
	end_line(pen);
}

static void draw_verdict(struct pen *pen, const struct screen *screen)
{
	const struct verdict *verdict = &screen->verdict;
	size_t i;

	for (i = 0; i < verdict->nr_findings; i++) {
		put(pen, i + 1 == screen->finding ? INK_REVERSE : INK_BOLD, "%zu. %s", i + 1,
		    verdict->headlines[i]);
		end_line(pen);
	}
	if (!verdict->nr_findings) {
		put(pen, 0, "Nothing stands out in the last %s.", human_time(verdict->ns).text);
		end_line(pen);
	}
	for (i = 0; i < verdict->nr_services; i++) {
		put(pen, 0, "%s", verdict->services[i]);
		end_line(pen);
	}
}

static void draw_finding(struct pen *pen, struct screen *screen)
{
	const char *line = screen->verdict.details[screen->finding - 1];

	end_line(pen);
	pen->skipped = screen->first_line;
	for (; *line; line = strchr(line, '\n') + 1) {
		put(pen, 0, "%.*s", (int)strcspn(line, "\n"), line);
		end_line(pen);
	}
	screen->first_line -= pen->skipped;
}

/* A column is a second, so a longer interval fills several. */
static void find_cause_lines(const struct screen *screen, struct map *lines)
{
	size_t end = HISTORY_SECONDS, left = screen->shown.count, position, width, i;
	const struct interval *interval;
	struct cause_line *line;
	const struct sum *sum;
	const char *cause;

	for (; left && end; end -= width) {
		interval = screen->shown.items[--left];
		width = min_u64((interval->end.duration_ns + NS_PER_S / 2) / NS_PER_S ?: 1, end);
		for (position = 0; (sum = map_next(&interval->sums.rows, &position));) {
			if (!screen_keeps(screen, &interval->sums, sum))
				continue;
			cause = sum_string(&interval->sums, sum, ATTRIBUTE_CAUSE);
			line = map_get(lines, cause, strlen(cause), sizeof(*line), NULL);
			line->weight += sum->weight;
			for (i = end - width; i < end; i++)
				line->rates[i] += rate_of(screen, sum->weight,
							  interval->end.duration_ns);
		}
	}
}

static void draw_cause(struct pen *pen, const struct cause_line *line, size_t seconds,
		       size_t repeats)
{
	const double *rates = line->rates + HISTORY_SECONDS - seconds;
	double peak = spark_peak(rates, seconds), now = line->rates[HISTORY_SECONDS - 1];
	uint32_t colour = cause_colour(map_key(line));
	struct buffer bars = { 0 };
	size_t i;

	for (i = 0; i < seconds * repeats; i++)
		buffer_add_string(&bars, spark_bar(rates[i / repeats], peak));
	put(pen, INK_BOLD, "%-*.*s", NAME_WIDTH, NAME_WIDTH - 1, (const char *)map_key(line));
	put(pen, colour, "%s", buffer_string(&bars));
	put(pen, INK_BOLD, " %7.*f", decimals(now), now);
	put(pen, INK_FAINT, " %7.*f", decimals(peak), peak);
	end_line(pen);
	buffer_deinit(&bars);
}

static int by_importance(const void *left, const void *right)
{
	const struct cause_line *a = *(void *const *)left, *b = *(void *const *)right;

	return cause_has(map_key(a), TRAIT_PLANNED) - cause_has(map_key(b), TRAIT_PLANNED) ?:
		       compare_u64(b->weight, a->weight);
}

static void draw_causes(struct pen *pen, const struct screen *screen)
{
	size_t room = max_u64(terminal_columns(), NAME_WIDTH + FIGURES_WIDTH + 1) - NAME_WIDTH -
		      FIGURES_WIDTH;
	size_t seconds = min_u64(room, HISTORY_SECONDS), repeats = room / seconds;
	size_t most = terminal_rows() / 4, i;
	struct cause_line **sorted;
	struct map lines = { 0 };

	find_cause_lines(screen, &lines);
	sorted = map_sorted(&lines, by_importance);
	put(pen, INK_FAINT, "%-*s%zu s ago", NAME_WIDTH,
	    screen->view.options->weight == WEIGHT_COUNT ? "waits/s" : "threads", seconds);
	pad_to(pen, 0, NAME_WIDTH + seconds * repeats);
	put(pen, INK_FAINT, " %7s %7s", "now", "peak");
	end_line(pen);
	for (i = 0; i < lines.count && i < most; i++)
		draw_cause(pen, sorted[i], seconds, repeats);
	for (; i < lines.count; i++)
		put(pen, INK_FAINT, "%s %s", i == most ? "also" : ",",
		    (const char *)map_key(sorted[i]));
	end_line(pen);
	free(sorted);
	map_clear(&lines);
}

static void draw_scope(struct pen *pen, const struct screen *screen)
{
	const struct filter *filter;

	put(pen, 0, "The last %s%s", human_time(screen->rows.ns).text,
	    screen->shows_idle ? "" : ", without idle threads");
	for (filter = screen->filters; filter < screen->filters + screen->nr_filters; filter++) {
		struct buffer text = { 0 };

		add_values(&text, &filter->grouping, filter->values);
		put(pen, 0, filter == screen->filters ? ", only " : " > ");
		put(pen, INK_BOLD, "%s", buffer_string(&text));
		buffer_deinit(&text);
	}
	end_line(pen);
}

static unsigned int draw_heading(struct pen *pen, const struct screen *screen)
{
	static const char *const names[NR_ORDERS] = { "waiting", "waits/s", "longest",
						      "blocked now" };
	unsigned int what;
	size_t i;

	for (i = 0; i < NR_ORDERS; i++)
		put(pen, INK_REVERSE | (i == screen->order ? INK_BOLD : 0), "%*s%c",
		    i == ORDER_BLOCKED ? 13 : 7 + (i == ORDER_WAITS), names[i],
		    i == screen->order ? '*' : ' ');
	for (i = 0; i < screen->grouping.count; i++)
		put(pen, INK_REVERSE | INK_BOLD, "%s%s", i ? ", " : " ",
		    attributes[screen->grouping.keys[i]].name);
	what = pen->column;
	pad_to(pen, INK_REVERSE, terminal_columns());
	end_line(pen);
	return what;
}

static bool is_grouped_by(const struct screen *screen, enum attribute_id id)
{
	return sums_have_key(&screen->rows.groups, id);
}

static void draw_main_part(struct pen *pen, const struct screen *screen, const struct sum *sum,
			   uint32_t ink)
{
	const struct sums *details = &screen->rows.details;
	const struct sum *part = sum->heaviest_part;
	const char *cause = sum_string(details, part, ATTRIBUTE_CAUSE);
	const char *object = sum_string(details, part, ATTRIBUTE_OBJECT);

	put(pen, ink, " %4.0f%% ", 100 * (double)part->weight / (double)(sum->weight ?: 1));
	put(pen, ink & INK_REVERSE ? ink : ink | cause_colour(cause), "%s", cause);
	if (object && !is_grouped_by(screen, ATTRIBUTE_OBJECT))
		put(pen, ink, " %s", object);
	if (!is_grouped_by(screen, ATTRIBUTE_PROGRAM) && !is_grouped_by(screen, ATTRIBUTE_PROCESS))
		put(pen, ink, ", %s", sum_string(details, part, ATTRIBUTE_PROGRAM));
	if (!is_grouped_by(screen, ATTRIBUTE_PLACE))
		put(pen, ink | (ink & INK_REVERSE ? 0 : INK_FAINT), ", in %s",
		    sum_string(details, part, ATTRIBUTE_PLACE));
}

static void draw_row(struct pen *pen, const struct screen *screen, const struct row *row,
		     unsigned int name_width, uint32_t ink)
{
	double waiting = (double)row->sum->weights[WEIGHT_TOTAL] / (double)screen->rows.ns;
	double waits = row->sum->count * NS_PER_S / (double)screen->rows.ns;
	struct buffer name = { 0 };
	unsigned int end;

	put(pen, ink, "%7.*f %8.*f %7s ", decimals(waiting), waiting, waits < 10 ? 1 : 0,
	    (waits > 0 ? waits : 0), human_time(row->sum->lengths.max_ns).text);
	if (row->blocked.threads)
		put(pen, ink, "%5s %7s  ", human_count(row->blocked.threads).text,
		    human_time(row->blocked.longest_ns).text);
	else
		put(pen, ink, "%15s", "");
	add_values(&name, &screen->grouping, map_key(row->sum));
	end = pen->column + name_width;
	pen->column = terminal_put(pen->row, pen->column, name_width,
				   ink & INK_FAINT ? ink : ink | INK_BOLD, buffer_string(&name));
	pad_to(pen, ink, end);
	draw_main_part(pen, screen, row->sum, ink);
	pad_to(pen, ink, terminal_columns());
	end_line(pen);
	buffer_deinit(&name);
}

static unsigned int widest_name(const struct screen *screen, size_t first, size_t count)
{
	struct buffer name = { 0 };
	size_t widest = 0;

	for (; count && first < screen->rows.count; count--, first++) {
		name.size = 0;
		add_values(&name, &screen->grouping, map_key(screen->rows.items[first].sum));
		widest = max_u64(widest, name.size);
	}
	buffer_deinit(&name);
	return min_u64(widest, terminal_columns() * 2 / 5);
}

static void draw_rows(struct pen *pen, struct screen *screen)
{
	const struct rows *rows = &screen->rows;
	unsigned int heading_row = pen->row, after_keys = draw_heading(pen, screen), width;
	size_t room = max_u64(terminal_rows(), pen->row + 1) - pen->row - 1, i;

	screen->first_row = min_u64(screen->first_row, screen->cursor);
	screen->first_row = max_u64(screen->first_row + room, screen->cursor + 1) - room;
	width = max_u64(widest_name(screen, screen->first_row, room),
			after_keys - min_u64(after_keys, ROW_FIGURES));
	put(&(struct pen){ heading_row, ROW_FIGURES + width + 2 }, INK_REVERSE, "most of it");
	for (i = screen->first_row; i < rows->count && i < screen->first_row + room; i++)
		draw_row(pen, screen, &rows->items[i], width,
			 i == screen->cursor && !screen->finding ? INK_REVERSE :
			 rows->items[i].is_planned		 ? INK_FAINT :
								   0);
	if (!rows->count)
		put(pen, 0, "Nothing waited%s.",
		    screen->shows_idle ? "" : " but idle threads: i shows those");
}

static void draw_frames(struct pen *pen, const struct name_stack *stack, bool in_kernel)
{
	size_t i;

	for (i = 0; i < stack->count; i++) {
		if (in_kernel && is_kernel_boilerplate(stack->names[i]))
			continue;
		put(pen, in_kernel ? INK_FAINT : 0, "    %s", stack->names[i]);
		end_line(pen);
	}
	if (stack->truncated) {
		put(pen, INK_FAINT, "    [truncated]");
		end_line(pen);
	}
}

static void draw_stacks(struct pen *pen, struct screen *screen)
{
	struct buffer name = { 0 };
	unsigned int first_row;
	uint64_t weight = 0;
	struct sum **sorted;
	struct sums stacks;
	const char *cause;
	size_t i;

	screen_add_up(screen, &stacks,
		      KEY_LIST(ATTRIBUTE_PROGRAM, ATTRIBUTE_CAUSE, ATTRIBUTE_USER,
			       ATTRIBUTE_KERNEL),
		      &screen->chosen);
	sorted = sums_heaviest_first(&stacks);
	for (i = 0; i < stacks.rows.count; i++)
		weight += sorted[i]->weight;
	add_values(&name, &screen->chosen.grouping, screen->chosen.values);
	put(pen, INK_REVERSE, "%zu stack%s of %s, innermost frame first", stacks.rows.count,
	    plural(stacks.rows.count, "s"), buffer_string(&name));
	pad_to(pen, INK_REVERSE, terminal_columns());
	end_line(pen);
	first_row = pen->row;
	pen->skipped = screen->first_line;
	for (i = 0; i < stacks.rows.count && i < MOST_STACKS; i++) {
		cause = sum_string(&stacks, sorted[i], ATTRIBUTE_CAUSE);
		put(pen, INK_BOLD, "%s, %s, %s, ", percent(sorted[i]->weight, weight).text,
		    human_time(sorted[i]->weights[WEIGHT_TOTAL]).text,
		    sum_string(&stacks, sorted[i], ATTRIBUTE_PROGRAM));
		put(pen, INK_BOLD | cause_colour(cause), "%s", cause);
		end_line(pen);
		draw_frames(pen, sum_names(&stacks, sorted[i], ATTRIBUTE_KERNEL), true);
		draw_frames(pen, sum_names(&stacks, sorted[i], ATTRIBUTE_USER), false);
	}
	/* The text was scrolled past its end, so the next frame shows the last lines. */
	if (pen->row == first_row)
		screen->first_line -= min_u64(screen->first_line,
					      pen->skipped + terminal_rows() / 2);
	free(sorted);
	sums_deinit(&stacks);
	buffer_deinit(&name);
}

static void draw_help(struct pen *pen, struct screen *screen)
{
	static const char *const lines[][2] = {
		{ "Up, Down", "choose a row, or above the rows a finding" },
		{ "Left, Right", "group by program, object, place, cause, process, thread, ..." },
		{ "Enter", "show this finding, or keep only this row; Backspace goes back" },
		{ "t", "show this row's stacks" },
		{ "o", "sort by the next column" },
		{ "w", "add up the last 5 seconds, 60, or 1" },
		{ "i", "show idle and dormant threads too" },
		{ "Space", "pause the screen; the trace goes on" },
		{ "s", "save the last minute as a recording, in this folder" },
		{ "q", "quit" },
		{ "", "" },
		{ "waiting", "how many threads waited, on average" },
		{ "longest", "the longest single wait" },
		{ "blocked now", "how many threads still wait, and for how long the first has" },
		{ "", "" },
		{ "", "Faint rows are waits that a program chose: sleeps, and children." },
		{ "", "Each line of bars has its own scale, from 0 to its peak." },
	};
	size_t i;

	screen->first_line = min_u64(screen->first_line, ARRAY_SIZE(lines) - 1);
	end_line(pen);
	for (i = screen->first_line; i < ARRAY_SIZE(lines); i++) {
		put(pen, INK_BOLD, "%-13s", lines[i][0]);
		put(pen, 0, "%s", lines[i][1]);
		end_line(pen);
	}
}

static void draw_foot(const struct screen *screen)
{
	static const char *const keys[][2] = {
		{ "?", "help" },    { "q", "quit" },   { "Enter", "narrow" }, { "g", "group" },
		{ "o", "sort" },    { "t", "stacks" }, { "Space", "pause" },  { "s", "save" },
		{ "Bksp", "back" }, { "w", "window" }, { "i", "idle" },
	};
	unsigned int row = terminal_rows() - 1, column = 0;
	size_t i;

	if (screen->message)
		terminal_put(row, 0, UINT32_MAX, INK_BOLD, screen->message);
	for (i = 0; !screen->message && i < ARRAY_SIZE(keys); i++) {
		if (column + strlen(keys[i][0]) + strlen(keys[i][1]) + 1 > terminal_columns())
			break;
		column = terminal_put(row, column, UINT32_MAX, INK_BOLD, keys[i][0]) + 1;
		column = terminal_put(row, column, UINT32_MAX, INK_FAINT, keys[i][1]) + 2;
	}
}

void screen_draw(struct screen *screen)
{
	static const __typeof__(&draw_rows) bodies[] = {
		[MODE_ROWS] = draw_rows,
		[MODE_STACKS] = draw_stacks,
		[MODE_FINDING] = draw_finding,
		[MODE_HELP] = draw_help,
	};
	struct pen pen = { 0 };

	terminal_begin_frame();
	if (!screen->shown.count) {
		put(&pen, 0, "Tracing the first second...");
	} else {
		draw_head(&pen, screen);
		if (screen->mode == MODE_ROWS) {
			draw_verdict(&pen, screen);
			draw_causes(&pen, screen);
		}
		if (screen->mode == MODE_ROWS || screen->mode == MODE_STACKS)
			draw_scope(&pen, screen);
		bodies[screen->mode](&pen, screen);
	}
	draw_foot(screen);
	terminal_end_frame();
}
