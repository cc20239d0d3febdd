// SPDX-License-Identifier: GPL-2.0
/* Draws the status line on standard error. */
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "live/status.h"

#define REDRAW_NS (250 * NS_PER_MS)
#define ERASE_REST "\033[K"

bool status_line_is_due(const struct status_line *line)
{
	pid_t foreground;

	if (!line->enabled || now_ns() - line->shown_ns < REDRAW_NS)
		return false;
	/* In the background it would overwrite the user's prompt. */
	foreground = tcgetpgrp(STDERR_FILENO);
	return foreground <= 0 || foreground == getpgrp();
}

void status_line_show(struct status_line *line, const char *text)
{
	struct winsize size = { 0 };

	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	fprintf(stderr, "\r%.*s" ERASE_REST, (size.ws_col ?: 80) - 1, text);
	line->shown_ns = now_ns();
}

void status_line_clear(struct status_line *line)
{
	if (line->shown_ns)
		fputs("\r" ERASE_REST, stderr);
	line->shown_ns = 0;
}
