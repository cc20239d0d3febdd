// SPDX-License-Identifier: GPL-2.0
/* Times without a zone are local, as the report prints them. */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "model/time_option.h"
#include "util/map.h"
#include "util/stamp.h"
#include "util/units.h"

#define DIGITS "0123456789"
#define MAX_ZONE_HOURS 14
/* Ten digits. More are milliseconds or less. */
#define MAX_EPOCH_DIGITS 10

/* A date and time that is being read. Each take_*() moves @next past its part, if that is there. */
struct reading {
	struct time_option *when;
	const char *next;
	const char *problem; /* the first, or NULL */
	int weekday; /* or -1 */
	bool lacks_year;
	bool has_time;
	bool is_machine_made; /* it has ISO's T, or a date and seconds */
};

static void refuse(struct reading *reading, const char *problem)
{
	reading->problem = reading->problem ?: problem;
}

static void go_to(struct reading *reading, const char *next)
{
	reading->next = next + strspn(next, " ");
}

static bool take_word(struct reading *reading, const char *word)
{
	size_t size = strlen(word);

	if (!size || strncasecmp(reading->next, word, size) != 0 ||
	    isalpha((unsigned char)reading->next[size]))
		return false;
	go_to(reading, reading->next + size);
	return true;
}

static bool take_fields(struct reading *reading, const char *format, struct tm *fields)
{
	struct tm taken = *fields;
	const char *rest = strptime(reading->next, format, &taken);

	if (!rest || isdigit((unsigned char)*rest))
		return false;
	*fields = taken;
	go_to(reading, rest);
	return true;
}

static void take_weekday(struct reading *reading)
{
	struct tm fields = { 0 };

	if (!take_fields(reading, "%a", &fields))
		return;
	reading->weekday = fields.tm_wday;
	go_to(reading, reading->next + (*reading->next == ','));
}

static struct tm day_from_today(int days)
{
	time_t now = time(NULL);
	struct tm today, day = { 0 };

	localtime_r(&now, &today);
	day.tm_year = today.tm_year;
	day.tm_mon = today.tm_mon;
	day.tm_mday = today.tm_mday + days;
	timegm(&day);
	return day;
}

static void take_year(struct reading *reading)
{
	if (reading->lacks_year && strspn(reading->next, DIGITS) == strlen("2026"))
		reading->lacks_year = !take_fields(reading, "%Y", &reading->when->local);
}

static bool take_date(struct reading *reading)
{
	static const char *const days[] = { "yesterday", "today", "tomorrow" };
	size_t digits = strspn(reading->next, DIGITS);
	struct tm *date = &reading->when->local;
	int i;

	for (i = 0; i < (int)ARRAY_SIZE(days); i++) {
		if (take_word(reading, days[i])) {
			*date = day_from_today(i - 1);
			return true;
		}
	}
	if (digits && reading->next[digits] == '-') {
		if (digits != strlen("2026"))
			refuse(reading,
			       "does not begin with a year of four digits; write it like 2026-03-01");
		if (!take_fields(reading, "%Y-%m-%d", date))
			return false;
		reading->is_machine_made = toupper((unsigned char)*reading->next) == 'T';
		reading->next += reading->is_machine_made;
		return true;
	}
	if (!take_fields(reading, "%b %d", date) && !take_fields(reading, "%d %b", date))
		return false;
	go_to(reading, reading->next + (*reading->next == ','));
	reading->lacks_year = true;
	take_year(reading);
	return true;
}

static void take_fraction(struct reading *reading)
{
	const char *next = reading->next;
	uint64_t place = NS_PER_S;

	if (*next != '.' && *next != ',')
		return;
	for (next++; isdigit((unsigned char)*next); next++)
		reading->when->ns += (*next - '0') * (place /= 10);
	go_to(reading, next);
}

static bool take_half_of_day(struct reading *reading)
{
	int *hour = &reading->when->local.tm_hour;
	bool is_pm = take_word(reading, "pm") || take_word(reading, "p.m.");

	if (!is_pm && !take_word(reading, "am") && !take_word(reading, "a.m."))
		return false;
	if (*hour < 1 || *hour > 12)
		refuse(reading, "has am or pm, which need an hour from 1 to 12");
	*hour = *hour % 12 + (is_pm ? 12 : 0);
	return true;
}

static void take_time_of_day(struct reading *reading, bool has_date)
{
	struct tm *fields = &reading->when->local;
	const char *begin = reading->next;

	if (!take_fields(reading, "%H:%M", fields)) {
		reading->has_time = take_fields(reading, "%H", fields) && take_half_of_day(reading);
		reading->next = reading->has_time ? reading->next : begin;
		return;
	}
	reading->has_time = true;
	if (take_fields(reading, ":%S", fields)) {
		reading->is_machine_made |= has_date;
		take_fraction(reading);
	}
	take_half_of_day(reading);
}

/* People write a span as 3:10-3:30, so a sign begins a zone only where nothing else can be meant. */
static void take_zone_offset(struct reading *reading, bool follows_utc)
{
	const char *digits = reading->next + 1;
	size_t count = strspn(digits, DIGITS);
	bool is_west = *reading->next == '-';
	struct tm zone = { 0 };

	if (!follows_utc && count != strlen("0500") &&
	    !(count == 2 && (reading->is_machine_made || (!is_west && digits[count] == ':'))))
		refuse(reading,
		       "may be a span, or have a time zone; give a span with --from and --to, and a zone like -0500");
	reading->next = digits;
	if ((!take_fields(reading, "%H:%M", &zone) &&
	     !take_fields(reading, count > 2 ? "%H%M" : "%H", &zone)) ||
	    count == 3 || zone.tm_hour > MAX_ZONE_HOURS || zone.tm_min % 15)
		refuse(reading,
		       "ends in no time zone that exists; give a span with --from and --to, and a zone like -0500");
	reading->when->has_zone = true;
	reading->when->zone_s = (is_west ? -1 : 1) * (zone.tm_hour * 3600 + zone.tm_min * 60);
}

static void take_zone(struct reading *reading)
{
	struct time_option *when = reading->when;

	when->local.tm_isdst = -1;
	when->has_zone = take_word(reading, "UTC") || take_word(reading, "GMT") ||
			 take_word(reading, "Z");
	if (*reading->next == '+' || *reading->next == '-')
		take_zone_offset(reading, when->has_zone);
	if (when->has_zone || !reading->has_time)
		return;
	/* Only our own zone's names are known. They tell apart the hour that comes twice in autumn. */
	if (take_word(reading, tzname[0]))
		when->local.tm_isdst = 0;
	else if (take_word(reading, tzname[1]))
		when->local.tm_isdst = 1;
	else if (strspn(reading->next, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") >= strlen("CET"))
		refuse(reading,
		       "names a time zone that is not the local one; write it like +0100, or set TZ");
}

/* A date without a year is the last one that has come, as in a log. */
static void complete_date(struct reading *reading)
{
	struct tm *date = &reading->when->local, tomorrow = day_from_today(1);
	struct tm normal = { .tm_mon = date->tm_mon, .tm_mday = date->tm_mday };

	if (reading->lacks_year)
		date->tm_year = tomorrow.tm_year - (date->tm_mon * 32 + date->tm_mday >
						    tomorrow.tm_mon * 32 + tomorrow.tm_mday);
	normal.tm_year = date->tm_year;
	timegm(&normal);
	if (normal.tm_mday != date->tm_mday)
		refuse(reading,
		       intern_printf("is not a date: that month has no day %d", date->tm_mday));
	if (reading->weekday >= 0 && reading->weekday != normal.tm_wday)
		refuse(reading, "is not a date: that day is another day of the week");
}

/* Returns what is wrong with it, or NULL. */
static const char *read_date_and_time(struct time_option *when, const char *text)
{
	struct reading reading = { when, text, .weekday = -1 };
	bool has_date;

	take_weekday(&reading);
	has_date = take_date(&reading);
	when->kind = has_date ? TIME_DATE : TIME_OF_DAY;
	take_time_of_day(&reading, has_date);
	take_zone(&reading);
	take_year(&reading);
	if (*reading.next || (!has_date && (!reading.has_time || reading.weekday >= 0)))
		refuse(&reading,
		       "is not a time; write it like 14:03:07.5, '2026-03-01 14:03', 2026-03-01T14:03Z, '10 min ago' or, as an offset, 90s");
	if (has_date)
		complete_date(&reading);
	return reading.problem;
}

static int set_realtime(struct time_option *when, uint64_t realtime_ns)
{
	time_t seconds = (time_t)(realtime_ns / NS_PER_S);

	*when = (struct time_option){ TIME_DATE, .ns = realtime_ns % NS_PER_S, .has_zone = true };
	gmtime_r(&seconds, &when->local);
	return 0;
}

static int parse_epoch(struct time_option *when, const char *option, const char *text)
{
	uint64_t ns;

	if (!text[1] || text[1 + strspn(text + 1, DIGITS ".")] ||
	    strspn(text + 1, DIGITS) > MAX_EPOCH_DIGITS)
		return fail(
			"%s: '%s' is not a number of seconds since 1970; write it like @1772373900",
			option, text);
	return parse_duration(option, text + 1, NS_PER_S, &ns) ?: set_realtime(when, ns);
}

static int parse_ago(struct time_option *when, const char *option, const char *length)
{
	uint64_t now = clock_ns(CLOCK_REALTIME), ns;
	const char *unit = strchr(length, 'M');

	if (unit && !isalpha((unsigned char)unit[1]))
		return fail("%s: in '%s', M may be months or minutes; write min, or a date", option,
			    length);
	return parse_duration(option, length, 0, &ns) ?: set_realtime(when, now - min_u64(now, ns));
}

/* Whether it is a number, with or without units. "2pm" and "1 Mar" begin like one. */
static bool is_offset(const char *text)
{
	struct time_option trial = { TIME_NONE };

	return *text && !isalpha((unsigned char)*text) && !strpbrk(text, ":-/") &&
	       read_date_and_time(&trial, text);
}

int time_option_parse(struct time_option *when, const char *option, const char *text)
{
	const char *problem;
	uint64_t stamp_ns;
	size_t size;

	text = trimmed(text);
	size = strlen(text);
	*when = (struct time_option){ TIME_OFFSET };
	if (stamp_find(text, &stamp_ns))
		return set_realtime(when, stamp_ns);
	if (!strcasecmp(text, "now"))
		return set_realtime(when, clock_ns(CLOCK_REALTIME));
	if (*text == '@')
		return parse_epoch(when, option, text);
	if (*text == '-')
		return parse_ago(when, option, text + 1);
	if (size > strlen(" ago") && !strcasecmp(text + size - strlen(" ago"), " ago"))
		return parse_ago(when, option, intern_n(text, size - strlen(" ago")));
	if (*text == '+')
		return fail(
			"%s: '%s' may count from now, from --from or from the trace's start; for the last, leave the + out",
			option, text);
	if (is_offset(text))
		return parse_duration(option, text, 0, &when->ns);
	problem = read_date_and_time(when, text);
	return problem ? fail("%s: '%s' %s", option, text, problem) : 0;
}

static uint64_t to_realtime(const struct time_option *when, struct tm fields)
{
	time_t seconds;

	fields.tm_isdst = when->local.tm_isdst;
	seconds = when->has_zone ? timegm(&fields) - when->zone_s : mktime(&fields);
	return seconds < 0 ? 0 : min_u64(seconds, INT64_MAX / NS_PER_S) * NS_PER_S + when->ns;
}

uint64_t time_option_realtime(const struct time_option *when, uint64_t after_ns)
{
	time_t seconds = (time_t)(after_ns / NS_PER_S) + when->zone_s;
	struct tm fields;

	if (when->kind == TIME_DATE)
		return to_realtime(when, when->local);
	(when->has_zone ? gmtime_r : localtime_r)(&seconds, &fields);
	fields.tm_hour = when->local.tm_hour;
	fields.tm_min = when->local.tm_min;
	fields.tm_sec = when->local.tm_sec;
	fields.tm_mday += to_realtime(when, fields) < after_ns;
	return to_realtime(when, fields);
}

uint64_t time_option_resolve(const struct time_option *when, const struct profile_start *start,
			     uint64_t *after_ns)
{
	*after_ns = when->kind == TIME_OFFSET ? start->realtime_ns + when->ns :
						time_option_realtime(when, *after_ns);
	return start->time_ns + (max_u64(*after_ns, start->realtime_ns) - start->realtime_ns);
}
