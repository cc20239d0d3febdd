// SPDX-License-Identifier: GPL-2.0
/* Parses tables of causes. */
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/cause_table.h"
#include "symbolize/name/syscall.h"
#include "util/embed.h"
#include "util/map.h"

#define MAX_FILE_SIZE (1U << 20)
#define MAX_NAME_SIZE 32
#define MAX_QUOTED 80
#define BLANKS " \t\r"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

EMBED(builtin_text, "tool/analysis/builtin.causes");
const char *const builtin_causes = builtin_text;

struct line {
	struct cause_table *table;
	const char *origin;
	size_t number;
	bool is_builtin; /* it names the system calls of every architecture */
};

static int refuse(const struct line *line, const char *word, const char *problem)
{
	return fail("%s, line %zu: '%.*s%s' %s", line->origin, line->number, MAX_QUOTED, word,
		    strlen(word) > MAX_QUOTED ? "..." : "", problem);
}

const char *cause_table_spelling(const struct cause_table *table, const char *name)
{
	const char *line;
	size_t i;

	for (i = 0; i < table->nr_causes; i++)
		if (!strcasecmp(table->causes[i], name))
			return table->causes[i];
	/* The built-in rules are added last, so the table may not have their causes yet. */
	for (line = builtin_text; *name && line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (strcspn(line, BLANKS "\n") == strlen(name) &&
		    !strncasecmp(line, name, strlen(name)))
			return intern_n(line, strlen(name));
	}
	if (!strcasecmp(name, CAUSE_CPU_OR_QUOTA))
		return intern(CAUSE_CPU_OR_QUOTA);
	return intern(strcasecmp(name, CAUSE_OTHER) != 0 ? name : CAUSE_OTHER);
}

static const char *add_cause(struct cause_table *table, const char *name)
{
	size_t i = 0;

	name = cause_table_spelling(table, name);
	while (i < table->nr_causes && table->causes[i] != name)
		i++;
	if (i >= MAX_CAUSES)
		return NULL;
	table->causes[i] = name;
	table->nr_causes = max_u64(table->nr_causes, i + 1);
	return name;
}

/* Two fields have only a few values, so a glob that matches none is a typing error. */
static bool can_match(enum attribute_id field, const char *glob)
{
	size_t count = field == ATTRIBUTE_STATE ? OFFCPU_NR_STATES : NR_PARTS, i;

	if (field != ATTRIBUTE_STATE && field != ATTRIBUTE_PART)
		return true;
	for (i = 0; i < count; i++)
		if (!fnmatch(glob, field == ATTRIBUTE_STATE ? state_name(i) : part_names[i], 0))
			return true;
	return false;
}

/* A recording from another machine may have other values, so this is no error. */
static void warn_of_unknown(const struct line *line, enum attribute_id field, const char *glob)
{
	static const char *const kinds[] = { "file",  "socket", "pipe", "lock",
					     "child", "device", NULL };
	static const char *const evidence[] = { EVIDENCE_REQUEST,   EVIDENCE_ANSWER,
						EVIDENCE_DATA,	    EVIDENCE_ROOM,
						EVIDENCE_TIMER,	    EVIDENCE_BLOCK_IO,
						EVIDENCE_JOIN,	    EVIDENCE_MUTEX,
						EVIDENCE_CONDITION, NULL };
	const char *const *value = field == ATTRIBUTE_EVIDENCE ? evidence : kinds;

	if (field == ATTRIBUTE_EVIDENCE || field == ATTRIBUTE_OBJECT_KIND) {
		while (*value && fnmatch(glob, *value, 0))
			value++;
		if (*value)
			return;
	} else if (field != ATTRIBUTE_SYSCALL || line->is_builtin || syscall_glob_matches(glob)) {
		return;
	}
	warn_later("%s, line %zu: nothing matches %s:%.*s; check its spelling", line->origin,
		   line->number, attributes[field].name, MAX_QUOTED, glob);
}

/* Only a few kinds of name can hold a comma, such as those of C++ templates and of files. */
static bool is_comma_list(enum attribute_id field, const char *glob)
{
	return strchr(glob, ',') && field != ATTRIBUTE_OBJECT && !strpbrk(glob, "<([{?\\");
}

/* The kernel cuts a thread's name, so a longer name must also match what is left of it. */
static void add_cut_name(struct condition *condition, const char *glob)
{
	if (strcspn(glob, "*[\\") >= OFFCPU_COMM_SIZE)
		*APPEND(condition->globs, condition->count) = xasprintf("%.*s",
									OFFCPU_COMM_SIZE - 1, glob);
}

static int add_condition(const struct line *line, enum attribute_id field, char *globs)
{
	struct cause_table *table = line->table;
	struct condition *condition;
	char *glob;

	if (table->nr_conditions == MAX_CONDITIONS)
		return refuse(
			line, globs,
			"is one condition too many; the limit is 1,024, so join lines with |");
	condition = APPEND(table->conditions, table->nr_conditions);
	*condition = (struct condition){ .field = field };
	while ((glob = strsep(&globs, "|"))) {
		if (!*glob)
			return refuse(line, attributes[field].name, "has an empty glob");
		if (is_comma_list(field, glob))
			return refuse(
				line, glob,
				"has a comma; join globs with |, and write ? for a comma in a name");
		if (!can_match(field, glob))
			return refuse(line, glob,
				      field == ATTRIBUTE_STATE ?
					      "is not one of R, S, D, IO, T and I" :
					      "is not one of sleep, runq, throttled and on-cpu");
		warn_of_unknown(line, field, glob);
		*APPEND(condition->globs, condition->count) = xstrdup(glob);
		if (field == ATTRIBUTE_COMM)
			add_cut_name(condition, glob);
	}
	return 0;
}

static int refuse_field(const struct line *line, const char *word)
{
	struct buffer problem = { 0 };

	buffer_add_string(&problem, "does not start with a field and a colon; the fields are ");
	attributes_list(&problem, USE_IN_RULES, ", ");
	buffer_add_string(&problem, "; write ? for a space in a glob");
	refuse(line, word, buffer_string(&problem));
	buffer_deinit(&problem);
	return -1;
}

static int add_rule(const struct line *line, char *text)
{
	static const char letters[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
	char *rest, *name = strtok_r(text, BLANKS, &rest), *word, sleep[] = "sleep";
	struct cause_table *table = line->table;
	struct rule rule = { .first = table->nr_conditions };
	bool has_part = false;
	int field;

	if (!name || *name == '#')
		return 0;
	if (name[strspn(name, letters)] || strlen(name) > MAX_NAME_SIZE)
		return refuse(
			line, name,
			"is no name for a cause; use up to 32 letters, digits, '-', '_' and '.'");
	rule.cause = add_cause(table, name);
	if (!rule.cause)
		return refuse(line, name, "is one cause too many; the limit is 64");
	while ((word = strtok_r(NULL, BLANKS, &rest)) && *word != '#') {
		field = strchr(word, ':') ? attribute_find(word, strcspn(word, ":"), USE_IN_RULES) :
					    -1;
		if (field < 0)
			return refuse_field(line, word);
		if (add_condition(line, field, strchr(word, ':') + 1))
			return -1;
		has_part |= field == ATTRIBUTE_PART;
	}
	if (table->nr_conditions == rule.first)
		return refuse(line, name, "has no condition; add one such as user:my_function");
	if (!has_part && add_condition(line, ATTRIBUTE_PART, sleep))
		return -1;
	rule.count = table->nr_conditions - rule.first;
	*APPEND(table->rules, table->nr_rules) = rule;
	return 0;
}

int cause_table_add_text(struct cause_table *table, const char *origin, const char *text,
			 size_t size)
{
	struct line line = { table, origin, 0, text == builtin_text };
	char *copy, *rest, *next, *end;
	int result = 0;

	if (memchr(text, '\0', size))
		return fail("%s is not text; save it as UTF-8", origin);
	copy = xasprintf("%.*s", (int)size, text);
	rest = copy + (starts_with(copy, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
	for (; *rest && !result; rest = next) {
		end = rest + strcspn(rest, "\r\n");
		next = end + (starts_with(end, "\r\n") ? 2 : !!*end);
		*end = '\0';
		line.number++;
		result = add_rule(&line, rest);
	}
	free(copy);
	return result;
}

int cause_table_add_file(struct cause_table *table, const char *path)
{
	char *text = xzalloc(MAX_FILE_SIZE + 1);
	FILE *file = fopen(path, "re");
	size_t size = file ? fread(text, 1, MAX_FILE_SIZE + 1, file) : 0;
	int result;

	if (!file || ferror(file))
		result = fail("cannot read %s: %s", path, strerror(errno));
	else if (size > MAX_FILE_SIZE)
		result = fail("%s is over 1 MB, which is the limit for a table of causes", path);
	else
		result = cause_table_add_text(table, path, text, size);
	if (file)
		fclose(file);
	free(text);
	return result;
}

int cause_table_add_builtin(struct cause_table *table)
{
	if (cause_table_add_text(table, "the built-in table", builtin_text, strlen(builtin_text)))
		return -1;
	if (!add_cause(table, CAUSE_OTHER))
		return fail("there are too many causes; the limit is 64");
	if (!add_cause(table, CAUSE_CPU_OR_QUOTA))
		table->causes[table->nr_causes++] = intern(CAUSE_CPU_OR_QUOTA);
	return 0;
}

void cause_table_deinit(struct cause_table *table)
{
	struct condition *condition;

	while (table->nr_conditions) {
		condition = &table->conditions[--table->nr_conditions];
		while (condition->count)
			free(condition->globs[--condition->count]);
		free(condition->globs);
	}
	free(table->conditions);
	free(table->rules);
}

const char *cause_table_find(const struct cause_table *table, const char *option, const char *name)
{
	struct buffer names = { 0 };
	size_t i;

	for (i = 0; i < table->nr_causes && strcmp(table->causes[i], name) != 0; i++)
		buffer_printf(&names, "%s%s", i ? "|" : "", table->causes[i]);
	if (i == table->nr_causes)
		fail("%s: '%s' is not one of %s", option, name, buffer_string(&names));
	buffer_deinit(&names);
	return i < table->nr_causes ? table->causes[i] : NULL;
}
