/* SPDX-License-Identifier: GPL-2.0 */
/* What a wait on a TCP connection was for at one instant: the network, or the other side. */
#ifndef MODEL_NETWORK_H
#define MODEL_NETWORK_H

#include "util/util.h"

enum network_part {
	NETWORK_NONE,
	NETWORK_CONNECT,
	NETWORK_RETRANSMITS,
	NETWORK_GONE,
	NETWORK_NOT_READ,
	NETWORK_ROUND_TRIP,
	NETWORK_UNCLEAR,
	NETWORK_PEER,
	/* With these two the chain goes on to the request on the peer's host. */
	NETWORK_MATCHED,
	NETWORK_LIKELY,
	/* These two are of a server's client. */
	NETWORK_SLOW_SEND,
	NETWORK_SLOW_READ,
	NR_NETWORK_PARTS
};

/* Whose time a part is. */
enum network_side {
	SIDE_NETWORK,
	SIDE_PEER,
	SIDE_UNCLEAR,
	NR_NETWORK_SIDES
};

struct network_row {
	const char *name; /* recordings and json hold it */
	enum network_side side;
	const char *words; /* a few, for a link; or NULL */
	const char *sentence; /* for a finding whose root it is; or NULL */
};

extern const struct network_row network_parts[NR_NETWORK_PARTS];

/* NETWORK_NONE for NULL, and for a name of a later release. */
enum network_part network_part_find(const char *name);
/* Interned; NULL for NETWORK_NONE. */
const char *network_part_name(enum network_part part);

/* Whether the part that has this name, or NULL, is never meant to happen. */
bool network_is_trouble(const char *name);

/* These take the name of a peer, such as "tcp 10.0.0.5:5432", or any other object's. */
bool peer_is_tcp(const char *name);
bool peer_is_loopback(const char *name);

#endif
