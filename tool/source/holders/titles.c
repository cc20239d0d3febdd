// SPDX-License-Identifier: GPL-2.0
/*
 * PostgreSQL keeps its locks in its own tables. But each session's process title says whether it waits for
 * one, and whether it has a transaction open: "postgres: USER DATABASE HOST STATE".
 */
#include <stdio.h>
#include <stdlib.h>

#include "source/holders/holders.h"
#include "util/text.h"

#define TITLE_START "postgres: "
#define WAITING " waiting"
#define IN_TRANSACTION " idle in transaction"

static bool is_postgres(const char *comm)
{
	return !strncmp(comm, "postgres", sizeof("postgres")) ||
	       !strncmp(comm, "postmaster", sizeof("postmaster"));
}

/* "" for any process but a session. Only a session's title has a client's address. */
static const char *title_of(struct holders *holders, uint32_t pid)
{
	bool is_new;
	char **title = map_get(&holders->titles, &pid, sizeof(pid), sizeof(*title), &is_new);

	if (is_new)
		*title = holders_read_command(pid);
	return *title && starts_with(*title, TITLE_START) &&
			       (strstr(*title, " [local] ") || strstr(*title, ") ")) ?
		       *title :
		       "";
}

/* The word before the client's address. */
static struct short_string database_of(const char *title)
{
	const char *end = strstr(title, " [local] ") ?: strstr(title, ") "), *start;
	struct short_string name = { "" };

	while (*end != ' ')
		end--;
	for (start = end; start > title && start[-1] != ' ';)
		start--;
	snprintf(name.text, sizeof(name.text), "%.*s", (int)(end - start), start);
	return name;
}

/* A session that is idle in its transaction is the usual blocker. Failing one, it is one that works. */
static unsigned int suspicion_of(const char *title, const char *waiters)
{
	if (!*title || ends_with(title, WAITING) || ends_with(title, " idle") ||
	    strcmp(database_of(title).text, database_of(waiters).text) != 0)
		return 0;
	return strstr(title, IN_TRANSACTION) ? 2 : 1;
}

bool find_by_title(struct holders *holders, const struct sleeper *sleeper, struct holder *holder)
{
	const struct offcpu_task *waiter = &sleeper->record->header->task;
	const char *own = is_postgres(waiter->comm) ? title_of(holders, waiter->pid) : "";
	const struct proc_status *self, *all;
	unsigned int most = 0, suspicion;
	uint32_t chosen = 0;
	size_t count, i;

	self = ends_with(own, WAITING) ? census_process(&holders->census, waiter->pid) : NULL;
	if (!self)
		return false;
	all = census_processes(&holders->census, &count);
	for (i = 0; i < count; i++) {
		suspicion = all[i].parent == self->parent ?
				    suspicion_of(title_of(holders, all[i].pid), own) :
				    0;
		/* Of several that work, none stands out. Of several idle ones, the oldest does. */
		if (suspicion > most)
			chosen = all[i].pid;
		else if (suspicion == 1 && most == 1)
			chosen = 0;
		most = max_u64(most, suspicion);
	}
	holder->relation = RELATION_GUESS;
	if (holder_identify(holder, chosen))
		snprintf(holder->note, sizeof(holder->note), "%s", title_of(holders, chosen));
	return true;
}
