/* SPDX-License-Identifier: GPL-2.0 */
/* The table that gives each part of a wait its cause. builtin.causes describes its lines. */
#ifndef ANALYSIS_CAUSE_TABLE_H
#define ANALYSIS_CAUSE_TABLE_H

#include "model/attribute.h"

#define MAX_CAUSES 64
#define MAX_CONDITIONS 1024

struct condition {
	enum attribute_id field;
	char **globs;
	size_t count;
};

struct rule {
	const char *cause; /* interned */
	size_t first; /* of its conditions, which lie together */
	size_t count;
};

/* A zeroed one is empty. */
struct cause_table {
	struct condition *conditions;
	size_t nr_conditions;
	struct rule *rules;
	size_t nr_rules;
	const char *causes[MAX_CAUSES + 1];
	size_t nr_causes;
};

extern const char *const builtin_causes;

/* Each adds lines after those that are there. A failure names @origin and the line. */
int cause_table_add_text(struct cause_table *table, const char *origin, const char *text,
			 size_t size);
int cause_table_add_file(struct cause_table *table, const char *path);
int cause_table_add_builtin(struct cause_table *table);
void cause_table_deinit(struct cause_table *table);

/* The interned cause of that name. Fails with a message that names @option. */
const char *cause_table_find(const struct cause_table *table, const char *option, const char *name);

/* Case does not matter in a cause's name. This is the name as the table has it, or else @name. Interned. */
const char *cause_table_spelling(const struct cause_table *table, const char *name);

#endif
