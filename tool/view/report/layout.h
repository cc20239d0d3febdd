/* SPDX-License-Identifier: GPL-2.0 */
/* Lines that fit the view's width. Their text may hold any bytes. */
#ifndef VIEW_REPORT_LAYOUT_H
#define VIEW_REPORT_LAYOUT_H

#include "util/text.h"
#include "view/view.h"

enum style {
	STYLE_PLAIN,
	STYLE_HEADING, /* it has an empty line before it */
	STYLE_FAINT,
	STYLE_URGENT,
	STYLE_ALARM, /* both a heading and urgent */
	STYLE_STRONG,
};

/* What does not fit goes on in further lines, indented by @indent. */
void layout_line(struct view *view, enum style style, size_t indent, const char *format, ...)
	PRINTF(4, 5);
size_t layout_count_lines(const struct view *view);

#endif
