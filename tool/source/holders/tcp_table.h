/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the other end of a TCP connection, in any network namespace of this machine. */
#ifndef SOURCE_HOLDERS_TCP_TABLE_H
#define SOURCE_HOLDERS_TCP_TABLE_H

#include "model/object.h"
#include "source/holders/census.h"

/* A line of /proc/net/tcp. */
struct tcp_entry {
	struct socket_end ends[2];
	uint64_t inode; /* 0 before accept() */
	uint32_t unread;
	bool is_listener;
};

/* A zeroed one has read nothing. */
struct tcp_tables {
	struct map by_namespace; /* struct tcp_table */
	bool has_all;
};

/*
 * @ends are those of a socket of the thread @tid. Returns the entry of its peer, or NULL if that is not on this
 * machine. *@listener gets the inode of the socket that listens on the peer's port, or 0.
 */
const struct tcp_entry *tcp_find_peer(struct tcp_tables *tables, struct census *census,
				      uint32_t tid, const struct socket_end ends[2],
				      uint64_t *listener);
/* The socket with this inode, which the thread @tid has; or NULL. *@is_served says whether its port has a listener. */
const struct tcp_entry *tcp_find_socket(struct tcp_tables *tables, uint32_t tid, uint64_t inode,
					bool *is_served);
void tcp_tables_deinit(struct tcp_tables *tables);

bool tcp_parse_entry(const char *line, struct tcp_entry *entry);

#endif
