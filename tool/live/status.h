/* SPDX-License-Identifier: GPL-2.0 */
/* One line on a terminal that is rewritten as work goes on. */
#ifndef LIVE_STATUS_H
#define LIVE_STATUS_H

#include "util/util.h"

struct status_line {
	bool enabled;
	uint64_t shown_ns; /* 0 while the line is clear */
};

bool status_line_is_due(const struct status_line *line);
void status_line_show(struct status_line *line, const char *text);
void status_line_clear(struct status_line *line);

#endif
