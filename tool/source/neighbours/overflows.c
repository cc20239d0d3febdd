// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel counts overflows for each network namespace, and /proc/PID/net shows that of a process. When the
 * count has risen, the listener is the one that has a queue, or the only one that there is.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/holders/tcp_table.h"
#include "source/neighbours/overflows.h"
#include "util/file.h"

#define PERIOD_NS (500 * NS_PER_MS)
#define MAX_NETWORKS 1024
#define NETWORKS_IN_POLL 8

struct watched_network {
	uint32_t inode;
	uint32_t pid; /* of some process in it */
	uint64_t count;
	bool has_count;
};

/* The ports of all listeners, and of those with a queue. Each is 0 for none, and -1 for several. */
struct listeners {
	int any, queued;
};

static uint32_t network_of(uint32_t pid)
{
	struct stat status;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/ns/net", pid);
	return stat(path, &status) ? 0 : status.st_ino;
}

/* One line has the names of the counters, and the next has their values. */
static bool parse_count(const char *text, uint64_t *count)
{
	const char *name = strstr(text, " ListenOverflows "), *value = strchr(text, '\n');

	if (!name || !value || name > value)
		return false;
	for (; value && text <= name; text++)
		value = *text == ' ' ? strchr(value + 1, ' ') : value;
	*count = value ? strtoull(value, NULL, 10) : 0;
	return value;
}

/* Returns by how much the count has risen. */
static uint64_t read_count(struct watched_network *network)
{
	char *path = xasprintf("/proc/%u/net/netstat", network->pid);
	uint64_t before = network->count;
	bool had_count = network->has_count;
	struct buffer text = { 0 };

	network->has_count = !read_file(path, &text) &&
			     parse_count(buffer_string(&text), &network->count) &&
			     network_of(network->pid) == network->inode;
	buffer_deinit(&text);
	free(path);
	return had_count && network->has_count ? network->count - min_u64(before, network->count) :
						 0;
}

static void note_port(int *known, int port)
{
	*known = !*known || *known == port ? port : -1;
}

/* The listeners come first, so the table's many connections are not read. */
static void read_listeners(struct listeners *listeners, uint32_t pid, const char *table)
{
	struct tcp_entry entry;
	char line[256];
	FILE *file;

	snprintf(line, sizeof(line), "/proc/%u/net/%s", pid, table);
	file = fopen(line, "re");
	if (!file)
		return;
	while (fgets(line, sizeof(line), file)) {
		if (strstr(line, "local_address"))
			continue;
		if (!tcp_parse_entry(line, &entry) || !entry.is_listener)
			break;
		note_port(&listeners->any, entry.ends[0].port);
		if (entry.unread)
			note_port(&listeners->queued, entry.ends[0].port);
	}
	fclose(file);
}

static const char *find_listener(struct profile *profile, uint32_t pid)
{
	struct listeners listeners = { 0 };
	char name[32];
	int port;

	read_listeners(&listeners, pid, "tcp");
	read_listeners(&listeners, pid, "tcp6");
	port = listeners.queued ?: listeners.any;
	snprintf(name, sizeof(name), "tcp :%d", port);
	return profile_object_name(profile, port > 0 ? name : SOME_LISTENER);
}

static void watch(struct overflows *overflows, uint32_t inode, uint32_t pid)
{
	struct watched_network *network = map_find(&overflows->networks, &inode, sizeof(inode));

	if (network || !inode || overflows->networks.count == MAX_NETWORKS)
		return;
	network = map_get(&overflows->networks, &inode, sizeof(inode), sizeof(*network), NULL);
	*network = (struct watched_network){ inode, pid };
	read_count(network);
}

void overflows_init(struct overflows *overflows)
{
	watch(overflows, network_of(getpid()), getpid());
}

void overflows_note_traffic(struct overflows *overflows, const struct event *traffic)
{
	if (overflows->networks.count && traffic->task.pid && !event_endpoint(traffic)->is_peer)
		watch(overflows, event_endpoint(traffic)->network, traffic->task.pid);
}

static void tell(struct profile *profile, struct sink *sink, uint64_t time_ns,
		 const struct traffic *traffic)
{
	sink->event(sink, &(struct event){ KIND_TRAFFIC, .time_ns = time_ns,
					   .actor = actors_get(&profile->actors, 0, 0),
					   .task.comm = intern(""), .process = intern(""),
					   .kernel = &empty_stack, .user = &empty_stack,
					   .traffic = traffic, .sampled = true });
}

/* A namespace whose process has gone is watched again from its next traffic on. */
void overflows_poll(struct overflows *overflows, struct profile *profile, struct sink *sink,
		    uint64_t time_ns)
{
	size_t left = min_u64(overflows->networks.count, NETWORKS_IN_POLL);
	struct watched_network *network;
	uint64_t count;

	if (!left || time_ns < overflows->due_ns)
		return;
	overflows->due_ns = time_ns + PERIOD_NS;
	while (left && overflows->networks.count) {
		network = map_next(&overflows->networks, &overflows->position);
		if (!network) {
			overflows->position = 0;
			continue;
		}
		left--;
		count = read_count(network);
		if (count)
			tell(profile, sink, time_ns,
			     &(struct traffic){
				     { find_listener(profile, network->pid), network->inode },
				     .counts.overflows = min_u64(count, UINT32_MAX) });
		if (!network->has_count)
			map_remove(&overflows->networks, network);
	}
}

void overflows_deinit(struct overflows *overflows)
{
	map_clear(&overflows->networks);
}
