// SPDX-License-Identifier: GPL-2.0
/* Escapes text, and formats numbers. */
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "util/text.h"

/* The size of the character at @text, or 0 if it is not UTF-8. */
static size_t take_character(const char *text, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	unsigned char first = *text;
	size_t size = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2, i;

	*code = first;
	if (first < 0xc0 || first > 0xf4)
		return first < 0x80;
	*code &= 0x7f >> size;
	for (i = 1; i < size; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	if (*code < least[size] || *code > 0x10ffff || (*code >= 0xd800 && *code < 0xe000))
		return 0;
	return size;
}

/* These reverse the text after them, so one name could pass for another. */
static bool sets_direction(uint32_t code)
{
	return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* What a terminal acts on, or a parser may take for the end of a line. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029 ||
	       sets_direction(code);
}

/* Adds the leading characters that need no escaping, and returns the rest. */
static const char *add_easy(struct buffer *out, const char *text, const char *special)
{
	size_t most = strcspn(text, special), size = 0;

	while (size < most && text[size] >= 0x20 && text[size] < 0x7f)
		size++;
	buffer_add(out, text, size);
	return text + size;
}

void add_plain(struct buffer *out, const char *text, const char *unsafe)
{
	uint32_t code;
	size_t size;

	for (; *(text = add_easy(out, text, unsafe)); text += size) {
		size = take_character(text, &code);
		if (!size || is_control(code)) {
			buffer_printf(out, "\\x%02x", (unsigned char)*text);
			size = 1;
		} else {
			buffer_add(out, size == 1 ? "_" : text, size);
		}
	}
}

void add_json(struct buffer *out, const char *text)
{
	uint32_t code;
	size_t size;

	buffer_add_string(out, "\"");
	for (; *(text = add_easy(out, text, "\"\\<")); text += size ?: 1) {
		size = take_character(text, &code);
		if (size == 1 && (code == '"' || code == '\\'))
			buffer_printf(out, "\\%c", code);
		else if (size == 1 && code == '<' && text[1] != '/' && text[1] != '!')
			buffer_add_string(out, "<");
		else if (size <= 1 || is_control(code))
			buffer_printf(out, "\\u%04x", size ? code : 0xfffd);
		else
			buffer_add(out, text, size);
	}
	buffer_add_string(out, "\"");
}

void add_code_point(struct buffer *out, uint32_t point)
{
	static const unsigned char leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	unsigned int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
	unsigned char *next = buffer_reserve(out, more + 1);

	out->size += more + 1;
	*next++ = leads[more] | point >> 6 * more;
	while (more--)
		*next++ = 0x80 | (point >> 6 * more & 0x3f);
}

void add_decimal(struct buffer *out, uint64_t value)
{
	add_padded(out, value, 1);
}

/* Two digits at a time: a line of script has about thirty. */
void add_padded(struct buffer *out, uint64_t value, size_t width)
{
	char digits[20], *end = digits + sizeof(digits), *first = end;
	uint8_t pair;

	for (; value >= 10; value /= 100) {
		pair = value % 100;
		*--first = (char)('0' + pair % 10);
		*--first = (char)('0' + pair / 10);
	}
	if (value || first == end)
		*--first = (char)('0' + value);
	while (first > end - width)
		*--first = '0';
	buffer_add(out, first, end - first);
}

void add_hex(struct buffer *out, uint64_t value)
{
	char digits[16], *first = digits + sizeof(digits);

	do {
		*--first = "0123456789abcdef"[value % 16];
		value /= 16;
	} while (value);
	buffer_add(out, first, digits + sizeof(digits) - first);
}

struct short_string human_time(uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct short_string result;
	double value = (double)ns;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	snprintf(result.text, sizeof(result.text), "%.*f %s",
		 !unit || value >= 99.95 ? 0 : 1 + (value < 9.995), value, ns ? units[unit] : "s");
	return result;
}

struct short_string human_count(uint64_t count)
{
	struct short_string result = { "" };
	char digits[21], *next = result.text;
	int left = snprintf(digits, sizeof(digits), "%" PRIu64, count), i;

	for (i = 0; left--; i++) {
		*next++ = digits[i];
		if (left && left % 3 == 0)
			*next++ = ',';
	}
	return result;
}

struct short_string human_timestamp(uint64_t realtime_ns, const char *format, bool ms)
{
	time_t seconds = (time_t)(realtime_ns / NS_PER_S);
	struct short_string result = { "" };
	struct tm local = { 0 };
	size_t size;

	localtime_r(&seconds, &local);
	size = strftime(result.text, sizeof(result.text), format, &local);
	if (ms)
		snprintf(result.text + size, sizeof(result.text) - size, ".%03u",
			 (unsigned int)(realtime_ns % NS_PER_S / NS_PER_MS));
	return result;
}

/*
 * wcwidth() needs a locale with UTF-8. It gets one of its own, because the process's locale would
 * change how patterns match. EL7 has no C.UTF-8, and there the user's locale serves. Where that is
 * "C", a character counts as wide unless it is a chart's bar.
 */
static size_t character_width(uint32_t code)
{
	static locale_t utf8;
	locale_t before;
	int width;

	if (code < 0x80 || (code >= 0x2581 && code <= 0x2588))
		return 1;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "", NULL);
	before = uselocale(utf8);
	width = wcwidth((wchar_t)code);
	uselocale(before);
	return width < 0 ? 2 : width;
}

size_t text_fit(const char *text, size_t *columns)
{
	size_t done = 0, used = 0, size, width;
	uint32_t code;

	for (; text[done]; done += size, used += width) {
		size = take_character(text + done, &code) ?: 1;
		width = character_width(code);
		if (used + width > *columns)
			break;
	}
	*columns = used;
	return done;
}

struct short_string percent(uint64_t part, uint64_t whole)
{
	double value = whole ? 100.0 * (double)part / (double)whole : 0;
	struct short_string result;

	snprintf(result.text, sizeof(result.text), "%.*f%%", value < 99.95, value);
	return result;
}
