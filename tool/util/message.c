// SPDX-License-Identifier: GPL-2.0
/* Holds failures and warnings until the one place that prints them. */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

#define MAX_WARNINGS 20

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *failure;
static char *warnings[MAX_WARNINGS];
static size_t nr_warnings, nr_left_out;

int fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	pthread_mutex_lock(&lock);
	if (!failure && vasprintf(&failure, format, args) < 0)
		failure = NULL;
	pthread_mutex_unlock(&lock);
	va_end(args);
	return -1;
}

char *failure_take(void)
{
	char *text;

	pthread_mutex_lock(&lock);
	text = failure;
	failure = NULL;
	pthread_mutex_unlock(&lock);
	return text;
}

void warn_later(const char *format, ...)
{
	char text[1024];
	va_list args;
	size_t i = 0;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);

	pthread_mutex_lock(&lock);
	while (i < nr_warnings && strcmp(warnings[i], text) != 0)
		i++;
	if (i == MAX_WARNINGS)
		nr_left_out++;
	else if (i == nr_warnings)
		warnings[nr_warnings++] = xstrdup(text);
	pthread_mutex_unlock(&lock);
}

char *warning_take(void)
{
	char *text = NULL;

	pthread_mutex_lock(&lock);
	if (nr_warnings) {
		text = warnings[0];
		memmove(warnings, warnings + 1, --nr_warnings * sizeof(*warnings));
	} else if (nr_left_out) {
		text = xasprintf("%zu more warnings are not shown", nr_left_out);
		nr_left_out = 0;
	}
	pthread_mutex_unlock(&lock);
	return text;
}
