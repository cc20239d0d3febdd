// SPDX-License-Identifier: GPL-2.0
#include "model/network.h"
#include "util/map.h"

const struct network_row network_parts[NR_NETWORK_PARTS] = {
	[NETWORK_NONE] = { NULL, SIDE_UNCLEAR },
	[NETWORK_CONNECT] = { "connect-dropped", SIDE_UNCLEAR, "a dropped attempt to connect",
			      "Attempts to connect are dropped, and tried again a second or more later. The peer's accept queue is full, or the network loses or filters packets." },
	[NETWORK_RETRANSMITS] = { "retransmits", SIDE_NETWORK, "retransmits",
				  "The network loses packets, and that time goes to retransmits." },
	[NETWORK_GONE] = { "peer-gone", SIDE_UNCLEAR, "no acknowledgement",
			   "The peer has gone, or cannot be reached: it acknowledges none of the retransmits. On a new connection, its accept queue may be full." },
	[NETWORK_NOT_READ] = { "peer-not-reading", SIDE_PEER, "the peer does not read",
			       "The peer does not read: its window is closed. The network is not at fault." },
	[NETWORK_ROUND_TRIP] = { "round-trip", SIDE_NETWORK, "the network's round trip",
				 "That time is the network's, and not the peer's." },
	[NETWORK_UNCLEAR] = { "unclear", SIDE_UNCLEAR, "the peer or the network",
			      "From this host, TCP cannot tell whether that time is the peer's or the network's." },
	[NETWORK_PEER] = { "peer", SIDE_PEER, "the peer's own time",
			   "That time is the peer's, unless its answers get lost: the peer had acknowledged the question." },
	[NETWORK_MATCHED] = { "matched", SIDE_PEER },
	[NETWORK_LIKELY] = { "likely-matched", SIDE_PEER, "a likely match" },
	[NETWORK_SLOW_SEND] = { "client-sending", SIDE_UNCLEAR, "the rest of the request",
				"The request arrives slowly: the client is slow to send it, or the network to carry it." },
	[NETWORK_SLOW_READ] = { "client-not-reading", SIDE_PEER, "the client does not read",
				"The client is slow to read the answer: its window is closed." },
};

enum network_part network_part_find(const char *name)
{
	size_t part = name ? NR_NETWORK_PARTS - 1 : NETWORK_NONE;

	while (part && strcmp(network_parts[part].name, name) != 0)
		part--;
	return part;
}

const char *network_part_name(enum network_part part)
{
	return part ? intern_constant(network_parts[part].name) : NULL;
}

bool network_is_trouble(const char *name)
{
	enum network_part part = network_part_find(name);

	return part == NETWORK_CONNECT || part == NETWORK_RETRANSMITS || part == NETWORK_GONE;
}

/* "tcp :80" is a listener, and "tcp [no peer]" has no port. */
bool peer_is_tcp(const char *name)
{
	return name && starts_with(name, "tcp ") && name[4] != ':' && strchr(name, ':');
}

bool peer_is_loopback(const char *name)
{
	return starts_with(name, "tcp 127.") || starts_with(name, "tcp [::1]");
}
