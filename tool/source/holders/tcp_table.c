// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/PID/net shows the namespace of that process. sock_diag would be quicker, but asking it can load a
 * kernel module. A table is slow to read, so only the namespace that has the peer's address is asked.
 */
#include <arpa/inet.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>

#include "source/holders/tcp_table.h"

#define MAX_LINES 100000
#define V4_START 12 /* in a mapped address */

struct tcp_table {
	uint32_t tid; /* of some thread in the namespace */
	struct map entries; /* by their ends. A listener's are zeros, but for its port. */
	struct map by_inode; /* a copy of each */
	bool is_read;
	struct map addresses; /* a set, in the words of fib_trie and if_inet6 */
	bool has_addresses;
};

static const uint8_t mapped_v4[V4_START] = { [10] = 0xff, 0xff };

/* An address is one or four words, each in the machine's byte order. */
static bool parse_end(const char *text, struct socket_end *end)
{
	size_t words = strcspn(text, ":") / 8, i;
	uint32_t word;

	if ((words != 1 && words != 4) || text[8 * words] != ':')
		return false;
	memcpy(end->address, mapped_v4, V4_START);
	for (i = 0; i < words; i++) {
		if (sscanf(text + 8 * i, "%8" SCNx32, &word) != 1)
			return false;
		memcpy(end->address + 4 * (4 - words + i), &word, sizeof(word));
	}
	end->port = strtoul(text + 8 * words + 1, NULL, 16);
	return true;
}

/* "0: 0100007F:1F90 0100007F:D2A4 01 00000000:00000005 00:00000000 00000000 0 0 812 ..." */
bool tcp_parse_entry(const char *line, struct tcp_entry *entry)
{
	char ends[2][40];
	unsigned int state;

	if (sscanf(line, "%*s %39s %39s %x %*x:%" SCNx32 " %*s %*s %*s %*s %" SCNu64, ends[0],
		   ends[1], &state, &entry->unread, &entry->inode) != 5)
		return false;
	entry->is_listener = state == TCP_LISTEN;
	return (entry->is_listener || state == TCP_ESTABLISHED) &&
	       parse_end(ends[0], &entry->ends[0]) && parse_end(ends[1], &entry->ends[1]);
}

static void add_entry(struct tcp_table *table, char *line)
{
	struct tcp_entry entry;

	if (!tcp_parse_entry(line, &entry))
		return;
	*(struct tcp_entry *)map_get(&table->by_inode, &entry.inode, sizeof(entry.inode),
				     sizeof(entry), NULL) = entry;
	if (entry.is_listener) {
		memset(entry.ends[0].address, 0, sizeof(entry.ends[0].address));
		memset(&entry.ends[1], 0, sizeof(entry.ends[1]));
	}
	*(struct tcp_entry *)map_get(&table->entries, entry.ends, sizeof(entry.ends), sizeof(entry),
				     NULL) = entry;
}

/* fib_trie has "|-- 10.0.0.5" for each local address and each route. if_inet6 starts with the address. */
static void add_address(struct tcp_table *table, char *line)
{
	const char *word = strstr(line, "|-- ") ? strstr(line, "|-- ") + strlen("|-- ") : line;

	map_get(&table->addresses, word, strcspn(word, "\n "), 0, NULL);
}

static void read_lines(struct tcp_table *table, const char *name,
		       void (*add)(struct tcp_table *table, char *line))
{
	char path[64], line[256];
	size_t left = MAX_LINES;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%u/net/%s", table->tid, name);
	file = fopen(path, "re");
	if (!file)
		return;
	while (left-- && fgets(line, sizeof(line), file))
		add(table, line);
	fclose(file);
}

static bool is_loopback(const uint8_t *address)
{
	return !memcmp(address, mapped_v4, V4_START) ? address[V4_START] == IN_LOOPBACKNET :
						       !memcmp(address, &in6addr_loopback, 16);
}

static bool has_address(struct tcp_table *table, const uint8_t *address)
{
	char text[INET6_ADDRSTRLEN];
	size_t i;

	if (!table->has_addresses) {
		read_lines(table, "fib_trie", add_address);
		read_lines(table, "if_inet6", add_address);
		table->has_addresses = true;
	}
	if (!memcmp(address, mapped_v4, V4_START))
		inet_ntop(AF_INET, address + V4_START, text, sizeof(text));
	else
		for (i = 0; i < 16; i++)
			snprintf(text + 2 * i, 3, "%02x", address[i]);
	return map_find(&table->addresses, text, strlen(text));
}

static struct tcp_table *table_of(struct tcp_tables *tables, uint32_t tid)
{
	struct tcp_table *table;
	char link[64];

	if (!*procfs_link(tid, "ns/net", link, sizeof(link)))
		return NULL;
	table = map_get(&tables->by_namespace, link, strlen(link), sizeof(*table), NULL);
	table->tid = table->tid ?: tid;
	return table;
}

static void read_table(struct tcp_table *table)
{
	if (table->is_read)
		return;
	read_lines(table, "tcp", add_entry);
	read_lines(table, "tcp6", add_entry);
	table->is_read = true;
}

const struct tcp_entry *tcp_find_socket(struct tcp_tables *tables, uint32_t tid, uint64_t inode,
					bool *is_served)
{
	struct tcp_table *table = table_of(tables, tid);
	struct socket_end port[2] = { { .port = 0 } };
	const struct tcp_entry *entry;

	if (!table)
		return NULL;
	read_table(table);
	entry = map_find(&table->by_inode, &inode, sizeof(inode));
	port->port = entry ? entry->ends[0].port : 0;
	*is_served = map_find(&table->entries, port, sizeof(port));
	return entry;
}

static const struct tcp_entry *find_in(struct tcp_table *table, const struct socket_end ends[2],
				       uint64_t *listener)
{
	const struct socket_end swapped[2] = { ends[1], ends[0] };
	const struct socket_end port[2] = { { .port = ends[1].port } };
	const struct tcp_entry *listening;

	read_table(table);
	listening = map_find(&table->entries, port, sizeof(port));
	*listener = listening ? listening->inode : 0;
	return map_find(&table->entries, swapped, sizeof(swapped));
}

const struct tcp_entry *tcp_find_peer(struct tcp_tables *tables, struct census *census,
				      uint32_t tid, const struct socket_end ends[2],
				      uint64_t *listener)
{
	struct tcp_table *table = table_of(tables, tid);
	const struct tcp_entry *peer = NULL;
	const struct proc_status *all;
	size_t count, i;

	if (is_loopback(ends[1].address))
		return table ? find_in(table, ends, listener) : NULL;
	all = census_processes(census, &count);
	for (i = 0; i < count && !tables->has_all; i++)
		table_of(tables, all[i].pid);
	tables->has_all = true;
	for (i = 0; !peer && (table = map_next(&tables->by_namespace, &i));)
		if (has_address(table, ends[1].address))
			peer = find_in(table, ends, listener);
	return peer;
}

void tcp_tables_deinit(struct tcp_tables *tables)
{
	struct tcp_table *table;
	size_t position = 0;

	while ((table = map_next(&tables->by_namespace, &position))) {
		map_clear(&table->entries);
		map_clear(&table->by_inode);
		map_clear(&table->addresses);
	}
	map_clear(&tables->by_namespace);
}
