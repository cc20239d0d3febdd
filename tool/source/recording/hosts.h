/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers and names the hosts and boots that a set of recordings is of. */
#ifndef SOURCE_RECORDING_HOSTS_H
#define SOURCE_RECORDING_HOSTS_H

#include "model/profile.h"

/* What gives a PID its meaning. Containers of one boot have PIDs and host names of their own. */
struct boot_key {
	const char *host;
	const char *boot;
	uint64_t number; /* inside a file that was made of several */
};

/* A zeroed one is empty. */
struct host_list {
	struct map numbers; /* by struct boot_key */
	struct map uses; /* by name: how many have wanted it */
	struct host *hosts; /* these two are by number */
	const char **boots;
	size_t count;
	bool are_concurrent; /* and not only the boots of one machine */
	uint64_t *starts; /* the time of day of each one's first file */
};

/* Notes the hosts of one file. */
void host_list_add(struct host_list *list, const struct profile_start *start);
/* Makes the host of @start the first. Call this once, after the last file has been added. */
void host_list_lead_with(struct host_list *list, const struct profile_start *start);
/* A host that its file's start does not list gets a number, and no name. */
uint32_t host_list_number(struct host_list *list, const struct boot_key *key);
void host_list_deinit(struct host_list *list);

#endif
