// SPDX-License-Identifier: GPL-2.0
#include "model/network_words.h"
#include "model/service.h"
#include "util/text.h"

static void add_next_step(struct buffer *out, const char *peer, const struct service *calls)
{
	const char *address = peer + strlen("tcp "), *port = strrchr(peer, ':');

	if (calls && calls->network.is_matched)
		buffer_add_string(out, " The peer's recording has no request that fits this time.");
	else
		buffer_printf(out, " To see why, run this on %.*s: sudo offcpu-read --port %s 10",
			      (int)(port - address), address, port + 1);
}

void add_network_verdict(struct buffer *out, const struct explanation *explanation,
			 const struct event *wait, enum network_part part)
{
	const char *peer = wait->object.name;
	const struct service *calls = explanation ? upstream_find(explanation, wait, peer) : NULL;
	uint64_t rtt_ns = calls ? calls->network.least_rtt_ns : 0;

	if (!network_parts[part].sentence)
		return;
	buffer_printf(out, " %s", network_parts[part].sentence);
	if (part == NETWORK_ROUND_TRIP && calls && calls->network.round_trip_ns)
		buffer_printf(out, " A call spends %s there.",
			      human_time(calls->network.round_trip_ns).text);
	else if (part == NETWORK_RETRANSMITS && calls && calls->network.retransmits)
		buffer_printf(out, " The slow calls that were recorded had %s.",
			      human_count(calls->network.retransmits).text);
	else if ((part == NETWORK_PEER || part == NETWORK_UNCLEAR) && rtt_ns)
		buffer_printf(out, " The shortest round trip took %s.", human_time(rtt_ns).text);
	if (network_parts[part].side != SIDE_NETWORK && part != NETWORK_GONE && peer_is_tcp(peer) &&
	    !peer_is_loopback(peer))
		add_next_step(out, peer, calls);
}

void add_network(struct buffer *out, const struct explanation *explanation,
		 const struct chain *chain)
{
	const struct link *root = chain ? chain->links[chain_root(chain)] : NULL;

	if (root && root->share.part == PART_SLEEP)
		add_network_verdict(out, explanation, root->share.event,
				    network_part_find(root->share.event->network));
}
