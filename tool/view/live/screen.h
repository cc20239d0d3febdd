/* SPDX-License-Identifier: GPL-2.0 */
/* --live: a full screen that shows the last minute. */
#ifndef VIEW_LIVE_SCREEN_H
#define VIEW_LIVE_SCREEN_H

#include "view/live/history.h"
#include "view/live/verdict.h"

#define MAX_FILTERS 16

extern const struct view_type screen_view;

/* Fails if it cannot be shown. */
int screen_check(void);

/* The rest is for the screen's own files. */

enum order {
	ORDER_WAITING,
	ORDER_WAITS,
	ORDER_LONGEST,
	ORDER_BLOCKED,
	NR_ORDERS
};

enum mode {
	MODE_ROWS,
	MODE_STACKS,
	MODE_FINDING,
	MODE_HELP
};

/* What the rows are grouped by. */
struct grouping {
	enum attribute_id keys[NR_ATTRIBUTES];
	size_t count;
};

/* One row's values, under the grouping that it had. */
struct filter {
	struct grouping grouping;
	struct value values[NR_ATTRIBUTES];
};

struct row {
	const struct sum *sum;
	struct blocked blocked;
	uint64_t order_key;
	bool is_planned;
};

/* The waits that the filters keep, added up. */
struct rows {
	struct sums details; /* the grouping's keys and the cause, the object and the place */
	struct sums groups;
	struct row *items; /* one for each group, in order */
	size_t count;
	uint64_t ns; /* the time that they cover */
	uint64_t weight;
};

struct screen {
	struct view view;
	struct history history;
	struct intervals shown; /* it stays while the screen is paused */
	bool is_open;
	bool is_paused;
	bool shows_idle;
	enum mode mode;
	enum order order;
	unsigned int window; /* the seconds that the rows cover */
	struct grouping grouping;
	struct filter filters[MAX_FILTERS];
	size_t nr_filters;
	struct rows rows;
	struct filter chosen; /* the row under the cursor, once the user has moved it */
	struct verdict verdict;
	size_t finding; /* the one under the cursor, from 1; 0 while the cursor is among the rows */
	size_t cursor;
	size_t first_row;
	size_t first_line; /* of the stacks */
	char *message; /* until the next key; or NULL */
};

/* Whether a sum of an interval passes the filters, and is not hidden as idle. */
bool screen_keeps(const struct screen *screen, const struct sums *sums, const struct sum *sum);
/* Adds up the window's waits by @keys. @only may be NULL. Returns the time that they cover. */
uint64_t screen_add_up(const struct screen *screen, struct sums *sums,
		       const enum attribute_id *keys, size_t count, const struct filter *only);
void screen_make_rows(struct screen *screen);
void screen_free_rows(struct screen *screen);
void screen_choose_row(struct screen *screen, size_t index);

void screen_draw(struct screen *screen);

#endif
