// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "source/recording/hosts.h"

/* Two boots of one name that begin to record so close together are two machines. */
#define LEAST_REBOOT_NS (20 * NS_PER_S)

uint32_t host_list_number(struct host_list *list, const struct boot_key *key)
{
	bool added;
	uint32_t *number = map_get(&list->numbers, key, sizeof(*key), sizeof(*number), &added);

	if (added)
		*number = list->numbers.count - 1;
	return *number;
}

static void add_host(struct host_list *list, const struct profile_start *start, size_t inner)
{
	struct host host = start->nr_hosts ? start->hosts[inner] : (struct host){ start->host };
	struct boot_key key = { start->host, start->boot, inner };
	size_t count = list->count, *uses;

	if (host_list_number(list, &key) < count)
		return;
	uses = map_get(&list->uses, &host.name, sizeof(host.name), sizeof(*uses), NULL);
	list->are_concurrent |= list->uses.count > 1;
	if (++*uses > 1)
		host.name = intern_printf("%s#%zu", host.name, *uses);
	list->boots = grow_array(list->boots, count, sizeof(void *));
	list->starts = grow_array(list->starts, count, sizeof(*list->starts));
	list->boots[count] = start->boot;
	list->starts[count] = start->realtime_ns;
	*APPEND(list->hosts, list->count) = host;
}

void host_list_add(struct host_list *list, const struct profile_start *start)
{
	size_t inner = 0;

	do
		add_host(list, start, inner);
	while (++inner < start->nr_hosts);
}

static bool begin_together(struct host_list *list)
{
	size_t i;

	qsort(list->starts, list->count, sizeof(*list->starts), by_first_u64);
	for (i = 1; i < list->count; i++)
		if (list->starts[i] - list->starts[i - 1] < LEAST_REBOOT_NS)
			return true;
	return false;
}

void host_list_lead_with(struct host_list *list, const struct profile_start *start)
{
	uint32_t lead = host_list_number(list, &(struct boot_key){ start->host, start->boot });
	const char *boot = list->boots[lead];
	struct host host = list->hosts[lead];
	size_t position = 0;
	uint32_t *number;

	list->are_concurrent |= begin_together(list);
	while ((number = map_next(&list->numbers, &position)))
		*number = *number == lead ? 0 : *number ?: lead;
	list->hosts[lead] = list->hosts[0];
	list->boots[lead] = list->boots[0];
	list->hosts[0] = host;
	list->boots[0] = boot;
}

void host_list_deinit(struct host_list *list)
{
	map_clear(&list->numbers);
	map_clear(&list->uses);
	free(list->hosts);
	free(list->boots);
	free(list->starts);
}
