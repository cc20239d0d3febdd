/* SPDX-License-Identifier: GPL-2.0 */
/* What a terminal can show, and one line on it that is rewritten as work goes on. */
#ifndef UTIL_TERMINAL_H
#define UTIL_TERMINAL_H

#include "util/util.h"

/* COLUMNS comes first. 0 if neither says. */
unsigned int terminal_width(int fd);
bool terminal_has_colour(int fd);

struct status_line {
	bool enabled;
	uint64_t shown_ns; /* 0 while the line is clear */
};

/* The line shows only if standard error is a terminal, and nothing else is written there. */
void status_line_init(struct status_line *line, bool terminal_is_free);
bool status_line_is_due(const struct status_line *line);
void status_line_show(struct status_line *line, const char *text);
void status_line_clear(struct status_line *line);

#endif
