// SPDX-License-Identifier: GPL-2.0
/* Times of day are local, as the report prints them. */
#include <ctype.h>
#include <string.h>

#include "cli/units.h"
#include "filter/moment.h"

static const char *take_time_of_day(struct moment *moment, const char *text)
{
	uint64_t place = NS_PER_S;

	text = strptime(text, "%H:%M", &moment->local);
	if (!text || *text != ':')
		return text;
	text = strptime(text, ":%S", &moment->local);
	if (text && *text == '.')
		for (text++; isdigit((unsigned char)*text); text++)
			moment->ns += (*text - '0') * (place /= 10);
	return text;
}

int moment_parse(struct moment *moment, const char *option, const char *text)
{
	const char *rest;

	*moment = (struct moment){ .kind = MOMENT_OFFSET };
	if (!strchr(text, ':'))
		return parse_duration(option, text, 0, &moment->ns);
	rest = strchr(text, '-') ? strptime(text, "%Y-%m-%d", &moment->local) : NULL;
	moment->kind = rest && (*rest == ' ' || *rest == 'T') ? MOMENT_DATE : MOMENT_TIME_OF_DAY;
	rest = take_time_of_day(moment, moment->kind == MOMENT_DATE ? rest + 1 : text);
	if (!rest || *rest)
		return fail(
			"%s: '%s' is not a time; write it like 14:03:07.5, '2026-03-01 14:03' or, as an offset, 90s",
			option, text);
	return 0;
}

static uint64_t to_realtime(struct tm local, uint64_t ns)
{
	time_t seconds;

	local.tm_isdst = -1;
	seconds = mktime(&local);
	return seconds < 0 ? 0 : min_u64(seconds, INT64_MAX / NS_PER_S) * NS_PER_S + ns;
}

static uint64_t next_time_of_day(const struct moment *moment, uint64_t after_ns)
{
	time_t seconds = (time_t)(after_ns / NS_PER_S);
	struct tm local;

	localtime_r(&seconds, &local);
	local.tm_hour = moment->local.tm_hour;
	local.tm_min = moment->local.tm_min;
	local.tm_sec = moment->local.tm_sec;
	local.tm_mday += to_realtime(local, moment->ns) < after_ns;
	return to_realtime(local, moment->ns);
}

uint64_t moment_resolve(const struct moment *moment, const struct profile_start *start,
			uint64_t *after_ns)
{
	if (moment->kind == MOMENT_OFFSET)
		*after_ns = start->realtime_ns + moment->ns;
	else if (moment->kind == MOMENT_DATE)
		*after_ns = to_realtime(moment->local, moment->ns);
	else
		*after_ns = next_time_of_day(moment, *after_ns);
	return start->time_ns + (max_u64(*after_ns, start->realtime_ns) - start->realtime_ns);
}
