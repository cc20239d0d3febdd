// SPDX-License-Identifier: GPL-2.0
/*
 * regcomp() writes each repeat out, needs memory by the square of the result, and recurses for
 * each group. A dozen characters can ask for terabytes, so a pattern is measured first.
 */
#include <stdlib.h>
#include <string.h>

#include "cli/pattern.h"

#define MAX_SIZE 8192
#define MAX_DEPTH 100

/* From a "[" to its "]", or to the last character. */
static const char *skip_set(const char *text)
{
	char closing[] = "?]";

	text += text[1] == '^';
	text += text[1] == ']';
	while (text[1] && *++text != ']') {
		if (*text != '[' || !text[1] || !strchr(":.=", text[1]))
			continue;
		closing[0] = text[1];
		text = (strstr(text + 2, closing) ?: text) + 1;
	}
	return text;
}

/* The most copies that the "{" at *@text asks for. Moves to its "}". */
static uint64_t take_copies(const char **text)
{
	char *end;
	uint64_t copies = min_u64(strtoull(*text + 1, &end, 10), MAX_SIZE);

	if (*end == ',')
		copies = max_u64(copies + 1, min_u64(strtoull(end + 1, &end, 10), MAX_SIZE));
	*text = *end == '}' ? end : *text;
	return copies ?: 1;
}

static bool is_small(const char *text)
{
	uint64_t size = 0, last = 0, starts[MAX_DEPTH], copies;
	size_t depth = 0;

	/* @last is where the item that a repeat would copy begins. */
	for (; *text && size <= MAX_SIZE; text++) {
		if (*text == '+' || *text == '{') {
			copies = *text == '+' ? 2 : take_copies(&text);
			size = last + (size - last + 1) * copies;
			continue;
		}
		if (*text == '(' && depth == MAX_DEPTH)
			return false;
		if (*text == '(')
			starts[depth++] = size;
		if (*text != '*' && *text != '?')
			last = *text == ')' && depth ? starts[--depth] : size;
		text = *text == '[' ? skip_set(text) : text + (*text == '\\' && text[1]);
		size++;
	}
	return size <= MAX_SIZE;
}

int add_pattern(struct patterns *patterns, const char *option, const char *text)
{
	char problem[128];
	regex_t *pattern;
	int error;

	if (!is_small(text))
		return fail(
			"%s: '%.60s' is too large; the limits are %d characters with its repeats written out, and groups %d deep; repeat the option for more patterns",
			option, text, MAX_SIZE, MAX_DEPTH);
	pattern = xzalloc(sizeof(*pattern));
	error = regcomp(pattern, text, REG_EXTENDED | REG_NOSUB);
	if (!error) {
		APPEND(patterns->items, patterns->count)->compiled = pattern;
		return 0;
	}
	regerror(error, pattern, problem, sizeof(problem));
	free(pattern);
	return fail("%s: '%s' is not an extended regular expression: %s", option, text, problem);
}
