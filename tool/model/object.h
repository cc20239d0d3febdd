/* SPDX-License-Identifier: GPL-2.0 */
/* What a thread waits on. Its name is for people, and many objects can share one: "tcp :80" is every client. */
#ifndef MODEL_OBJECT_H
#define MODEL_OBJECT_H

#include "util/util.h"

/* Recordings hold these numbers. */
enum identity_kind {
	IDENTITY_NONE,
	IDENTITY_INODE, /* a file, a pipe, or a socket without IP addresses */
	IDENTITY_ENDS, /* an IP socket */
	IDENTITY_ADDRESS, /* a lock, in the memory of the waiter's process */
	NR_IDENTITY_KINDS
};

/* An IPv4 address is mapped into IPv6, as ::ffff:a.b.c.d, so that both sides of a connection agree. */
struct socket_end {
	uint8_t address[16];
	uint16_t port;
};

/* What tells an object from all others on its host. */
struct identity {
	enum identity_kind kind;
	union {
		struct {
			uint64_t number;
			uint32_t device; /* of its filesystem, as st_dev */
		} inode;
		struct socket_end ends[2]; /* the local one, and the peer */
		uint64_t address;
	};
};

/* Each string is NULL if it is not known. */
struct object {
	const char *name;
	const char *kind;
	const char *device; /* the name of a file's disk or mount */
	struct identity identity;
};

#endif
