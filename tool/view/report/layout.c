// SPDX-License-Identifier: GPL-2.0
/* Wraps and colours lines. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "view/report/layout.h"

#define LEAST_WIDTH 20
#define LEAST_ROOM 24

static bool is_before_unit(const char *space)
{
	const char *s = space + 1 + strspn(space + 1, "mun");

	return isdigit((unsigned char)space[-1]) && s - space <= 2 && *s == 's' &&
	       !isalnum((unsigned char)s[1]);
}

/* How much of @text goes on this line. A stack is broken before a ">", if one is near. */
static size_t find_break(const char *text, size_t columns, size_t least)
{
	size_t size = text_fit(text, &columns), i;

	if (!text[size])
		return size;
	for (i = size; i > max_u64(least, size * 2 / 3); i--)
		if (starts_with(text + i, " > "))
			return i;
	for (i = size; i > least; i--)
		if (text[i] == ' ' && !is_before_unit(text + i))
			return i;
	return size;
}

void layout_line(struct view *view, enum style style, size_t indent, const char *format, ...)
{
	static const char *const codes[] = { NULL,	   "\033[1m",	 "\033[2m",
					     "\033[1;31m", "\033[1;31m", "\033[1m" };
	const char *code = view->colour ? codes[style] : NULL, *rest;
	size_t width = max_u64(view->width, LEAST_WIDTH), margin = 0, size;
	struct buffer plain = { 0 };
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	add_plain(&plain, text, "");
	free(text);
	if ((style == STYLE_HEADING || style == STYLE_ALARM) && view->out.size)
		buffer_add_string(&view->out, "\n");
	if (indent + LEAST_ROOM > width)
		indent = 4;
	for (rest = buffer_string(&plain); *rest;
	     rest += size + strspn(rest + size, " "), margin = indent) {
		size = find_break(rest, width - margin, margin ? 0 : indent);
		buffer_printf(&view->out, "%*s%s%.*s%s\n", (int)margin, "", code ?: "", (int)size,
			      rest, code ? "\033[0m" : "");
	}
	buffer_deinit(&plain);
}

size_t layout_count_lines(const struct view *view)
{
	size_t count = 0, i;

	for (i = 0; i < view->out.size; i++)
		count += view->out.data[i] == '\n';
	return count;
}
