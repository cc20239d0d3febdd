/* SPDX-License-Identifier: GPL-2.0 */
/* Writes users' text so that it stays text, and numbers so that people can read them. */
#ifndef UTIL_TEXT_H
#define UTIL_TEXT_H

#include "util/util.h"

/*
 * Adds @text as valid UTF-8 on one line. Control characters and stray bytes become
 * \xNN, and each of the ASCII characters in @unsafe becomes "_".
 */
void add_plain(struct buffer *out, const char *text, const char *unsafe);
/* Adds a JSON string, in which stray bytes become U+FFFD. It is safe inside HTML too. */
void add_json(struct buffer *out, const char *text);

#define MAX_CODE_POINT 0x10ffff
/* In UTF-8. */
void add_code_point(struct buffer *out, uint32_t point);

void add_decimal(struct buffer *out, uint64_t value);
/* In decimal, with zeros up to a @width of at most 20. */
void add_padded(struct buffer *out, uint64_t value, size_t width);
void add_hex(struct buffer *out, uint64_t value);

struct short_string {
	char text[48];
};

/* "41.2 ms" and "1,234". */
struct short_string human_time(uint64_t ns);
struct short_string human_count(uint64_t count);
/* "41.2%" */
struct short_string percent(uint64_t part, uint64_t whole);
/* In local time, by a format of strftime(); with @ms, milliseconds follow it. */
struct short_string human_timestamp(uint64_t realtime_ns, const char *format, bool ms);

/* How many bytes of valid UTF-8 fit into *@columns, which is then what they take. */
size_t text_fit(const char *text, size_t *columns);

static inline const char *plural(uint64_t count, const char *ending)
{
	return count == 1 ? "" : ending;
}

#endif
