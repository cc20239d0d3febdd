/* SPDX-License-Identifier: GPL-2.0 */
/* Every option, once, for the parser and for --help. */
#ifndef CLI_TABLE_H
#define CLI_TABLE_H

/* An option with a letter is known by it. */
enum {
	OPT_NO_CHILDREN = 128,
	OPT_THRESHOLD,
	OPT_OFF_CPU_THRESH,
	OPT_MAX_RATE,
	OPT_SHORT_WAITS,
	OPT_STATE,
	OPT_NO_OPEN_WAITS,
	OPT_UNWIND,
	OPT_STACK_SIZE,
	OPT_LINES,
	OPT_FORMAT,
	OPT_BUFFER_SIZE,
	OPT_MAX_THREADS,
	OPT_COMM,
	OPT_CGROUP,
	OPT_CGROUP_OF,
	OPT_FOCUS,
	OPT_IGNORE,
	OPT_CAUSE,
	OPT_NO_IDLE,
	OPT_CAUSES,
	OPT_LIST_CAUSES,
	OPT_FROM,
	OPT_TO,
	OPT_WAKERS,
	OPT_WALL,
	OPT_CONTEXT,
	OPT_WEIGHT,
	OPT_TOP,
	OPT_UNIT,
	OPT_STACK_STORAGE_SIZE,
	OPT_INTERVAL,
	OPT_KEEP,
	OPT_LABEL,
	OPT_EXEC,
	NR_OPTION_IDS
};

/* An entry without an id is a heading. One without help ends the table. */
struct option_spec {
	int id;
	const char *name;
	const char *value; /* NULL if it takes none */
	const char *help;
};

extern const struct option_spec option_specs[];

#endif
