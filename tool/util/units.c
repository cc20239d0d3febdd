// SPDX-License-Identifier: GPL-2.0
/* Durations, sizes, counts, choices and lists. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/map.h"
#include "util/units.h"

#define BILLION 1000000000ULL
#define SPACES " \t\r\n"

const char *trimmed(const char *text)
{
	size_t size;

	text += strspn(text, SPACES);
	for (size = strlen(text); size && strchr(SPACES, text[size - 1]);)
		size--;
	return intern_n(text, size);
}

/* The index of @size bytes at @text among @choices, which have '|' between them; or -1. */
static int find_choice(const char *text, size_t size, const char *choices)
{
	size_t length;
	int index;

	for (index = 0; *choices; index++, choices += length + (choices[length] == '|')) {
		length = strcspn(choices, "|");
		if (length == size && !strncasecmp(text, choices, size))
			return index;
	}
	return -1;
}

/* Takes digits and a fraction, and gives them in billionths. Exact, and free of the locale. */
static bool take_decimal(const char **text, __uint128_t *billionths)
{
	const char *next = *text;
	uint64_t place = BILLION;
	bool any = false;

	for (*billionths = 0; isdigit((unsigned char)*next); next++, any = true)
		if (*billionths <= (__uint128_t)UINT64_MAX * BILLION)
			*billionths = *billionths * 10 + (*next - '0') * BILLION;
	if (*next == '.') {
		for (next++; isdigit((unsigned char)*next); next++, any = true) {
			place /= 10;
			*billionths += (__uint128_t)(*next - '0') * place;
		}
	}
	*text = next;
	return any;
}

static uint64_t times(__uint128_t billionths, uint64_t worth)
{
	if (worth && billionths > (__uint128_t)UINT64_MAX * BILLION / worth)
		return UINT64_MAX;
	return billionths * worth / BILLION;
}

/* Returns false if @size bytes at @name are no unit of time. */
static bool find_time_unit(const char *name, size_t size, uint64_t *ns)
{
	static const struct {
		const char *names;
		uint64_t ns;
	} units[] = {
		{ "ns|nsec|nanosecond|nanoseconds", 1 },
		{ "us|µs|μs|usec|usecs|microsecond|microseconds", NS_PER_US },
		{ "ms|msec|msecs|millisecond|milliseconds", NS_PER_MS },
		{ "s|sec|secs|second|seconds", NS_PER_S },
		{ "m|min|mins|minute|minutes", 60 * NS_PER_S },
		{ "h|hr|hrs|hour|hours", 3600 * NS_PER_S },
		{ "d|day|days", 86400 * NS_PER_S },
		{ "w|week|weeks", 7 * 86400 * NS_PER_S },
	};
	size_t i = 0;

	while (i < ARRAY_SIZE(units) && find_choice(name, size, units[i].names) < 0)
		i++;
	*ns = i < ARRAY_SIZE(units) ? units[i].ns : 0;
	return *ns;
}

int parse_duration(const char *option, const char *text, uint64_t bare_ns, uint64_t *ns)
{
	uint64_t unit_ns, last_unit_ns = UINT64_MAX;
	__uint128_t number;
	const char *next;
	size_t size;

	text = trimmed(text);
	next = text;
	if (take_decimal(&next, &number) && !*next) {
		if (number && !bare_ns)
			return fail("%s: '%s' needs a unit; write %sus, %sms or %ss", option, text,
				    text, text, text);
		*ns = times(number, bare_ns);
		return *ns > INT64_MAX ? fail("%s: '%s' is too long", option, text) : 0;
	}
	/* Several parts, as in 1m30s, go from the largest unit down. */
	for (*ns = 0, next = text; *next || next == text; last_unit_ns = unit_ns) {
		size = 0;
		if (take_decimal(&next, &number)) {
			next += strspn(next, " ");
			size = strcspn(next, "0123456789. ");
		}
		if (!find_time_unit(next, size, &unit_ns) || unit_ns >= last_unit_ns)
			return fail(
				"%s: '%s' is not a duration; write it like 500us, 10ms, 1.5s or 1m30s",
				option, text);
		if (times(number, unit_ns) > INT64_MAX - *ns)
			return fail("%s: '%s' is too long", option, text);
		*ns += times(number, unit_ns);
		next += size + strspn(next + size, " ");
	}
	return 0;
}

int parse_size(const char *option, const char *text, uint64_t least, uint64_t most, uint64_t *bytes)
{
	static const char prefixes[] = "KMGT";
	const char *unit = trimmed(text), *prefix;
	__uint128_t number;
	bool good = take_decimal(&unit, &number);

	unit += strspn(unit, " ");
	prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
	unit += !!prefix;
	if (!good || (*unit && strcasecmp(unit, "B") != 0 && strcasecmp(unit, "iB") != 0))
		return fail("%s: '%s' is not a size; write it like 8192, 64K or 4M", option, text);
	*bytes = times(number, prefix ? 1024ULL << 10 * (prefix - prefixes) : 1);
	if (*bytes < least || *bytes > most)
		return fail("%s: '%s' is out of range; give from %" PRIu64 "K to %" PRIu64 "%c",
			    option, text, least >> 10, most >> (most >> 40 ? 40 : 20),
			    most >> 40 ? 'T' : 'M');
	return 0;
}

int parse_count(const char *option, const char *text, uint64_t least, uint64_t most,
		uint64_t *count)
{
	char *end;

	text = trimmed(text);
	*count = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || *count < least || *count > most)
		return fail("%s: '%s' is not a whole number from %" PRIu64 " to %" PRIu64, option,
			    text, least, most);
	return 0;
}

int parse_choice(const char *option, const char *text, const char *choices)
{
	int index = find_choice(trimmed(text), strlen(trimmed(text)), choices);

	return index >= 0 ? index : fail("%s: '%s' is not one of %s", option, text, choices);
}

int parse_list(const char *option, const char *text,
	       int (*each)(const char *option, const char *item, void *context), void *context)
{
	char *copy = xstrdup(text), *rest = copy;
	int result = 0;

	while (rest && !result)
		result = each(option, trimmed(strsep(&rest, ",")), context);
	free(copy);
	return result;
}
