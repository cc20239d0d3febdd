// SPDX-License-Identifier: GPL-2.0
/* Every time is forced into order here, so that a broken record cannot break the analysis. */
#include <sys/socket.h>

#include "model/histogram.h"
#include "source/object/requests.h"
#include "source/object/socket.h"
#include "util/siphash.h"

#define KEY_BITS 48

/* An endpoint has the name that a wait on its socket has. */
static struct endpoint endpoint_of(struct profile *profile, const struct offcpu_endpoint *raw)
{
	bool is_peer = raw->flags & OFFCPU_ENDPOINT_PEER;
	struct offcpu_descriptor info = { .flags = is_peer ? OFFCPU_FD_OPENED : OFFCPU_FD_ACCEPTED,
					  .family = raw->family,
					  .type = SOCK_STREAM,
					  .local_port = raw->port,
					  .peer_port = raw->port };
	struct buffer path = { 0 }, name = { 0 };
	struct endpoint endpoint;

	buffer_add_string(&path, raw->flags & OFFCPU_ENDPOINT_CUT ? "..." : "");
	buffer_add(&path, raw->name, min_u64(raw->name_size, sizeof(raw->name)));
	info.name_size = path.size;
	memcpy(info.peer_address, raw->name, sizeof(info.peer_address));
	socket_name(&name, &(struct descriptor){ &info, path.data });
	endpoint = (struct endpoint){ profile_object_name(profile, buffer_string(&name)),
				      raw->network, is_peer,
				      raw->flags & OFFCPU_ENDPOINT_NO_QUEUE };
	buffer_deinit(&path);
	buffer_deinit(&name);
	return endpoint;
}

void traffic_from_record(struct traffic *traffic, struct profile *profile,
			 const struct decoded *record, uint64_t time_ns)
{
	const struct offcpu_traffic *raw = record->traffic;
	size_t count = min_u64(min_u64(raw->answered, record->nr_lengths), MAX_TRAFFIC_LENGTHS), i;
	uint64_t total_ns = min_u64(raw->total_ns, INT64_MAX / 2);

	*traffic = (struct traffic){
		endpoint_of(profile, &raw->endpoint),
		time_ns - min_u64(raw->first_ns / 2 + raw->last_ns / 2, time_ns),
		min_u64(raw->max_ns, total_ns),
		{ count, total_ns, min_u64(raw->queued_ns, INT64_MAX / 2), raw->opening,
		  raw->irregular, raw->abandoned, raw->open, raw->missed },
	};
	for (i = 0; i < count; i++)
		traffic->lengths[i] = histogram_code_of((uint64_t)record->lengths[i]
							<< OFFCPU_LENGTH_SHIFT);
}

/* The two sequence numbers go no further than this. Their key has fewer bits than they have. */
static struct transport transport_of(struct profile *profile, const struct offcpu_request *raw)
{
	const struct offcpu_transport *shown = &raw->transport;
	struct offcpu_endpoint as_peer = raw->endpoint;
	struct transport transport = {
		.local_port = shown->local_port,
		.retransmits = shown->retransmits,
		.resent_us = shown->resent_us,
		.blocked_us = shown->blocked_us,
		.sent_us = shown->sent_us,
		.ack_us = shown->ack_us,
		.least_rtt_us = shown->least_rtt_us,
		.is_connect = raw->flags & OFFCPU_REQUEST_CONNECT,
		.is_resending = raw->flags & OFFCPU_REQUEST_RESENDING,
	};

	if (!shown->local_port)
		return (struct transport){ 0 };
	as_peer.flags = OFFCPU_ENDPOINT_PEER;
	transport.address = endpoint_of(profile, &as_peer).name;
	/* No other host has the other end of a connection over loopback. */
	if ((shown->question_seq || shown->answer_seq) && !peer_is_loopback(transport.address))
		transport.key = siphash_of_key(shown->question_seq, shown->answer_seq) >>
				(64 - KEY_BITS);
	if (raw->endpoint.flags & OFFCPU_ENDPOINT_PEER || peer_is_loopback(transport.address))
		transport.address = NULL;
	return transport;
}

static uint64_t offset_within(uint64_t time_ns, uint64_t begin_ns, uint64_t least, uint64_t most)
{
	return min_u64(max_u64(time_ns, begin_ns + least) - begin_ns, most);
}

void request_from_record(struct request *request, struct profile *profile,
			 const struct decoded *record, uint64_t time_ns)
{
	const struct offcpu_request *raw = record->request;
	uint64_t end_ns = min_u64(raw->end_ns, time_ns), begin_ns = min_u64(raw->begin_ns, end_ns);
	uint64_t ns = end_ns - begin_ns;

	*request = (struct request){
		.listener = endpoint_of(profile, &raw->endpoint),
		.outcome = raw->flags & OFFCPU_REQUEST_OVERDUE	 ? REQUEST_OVERDUE :
			   raw->flags & OFFCPU_REQUEST_OPEN	 ? REQUEST_OPEN :
			   raw->flags & OFFCPU_REQUEST_ABANDONED ? REQUEST_ABANDONED :
								   REQUEST_ANSWERED,
		.ago_ns = time_ns - end_ns,
		.duration_ns = ns,
		.read_ns = offset_within(raw->read_ns, begin_ns, 0, ns),
		.writer_pid = raw->writer_pid,
		.writer_tid = raw->writer_tid,
		.is_sent_alone = raw->flags & OFFCPU_REQUEST_SENT_ALONE,
		.transport = transport_of(profile, raw),
	};
	request->shared_ns = offset_within(raw->shared_ns, begin_ns, request->read_ns, ns);
	request->answer_ns = offset_within(raw->answer_ns, begin_ns, request->shared_ns, ns);
	if (!record->call)
		return;
	request->peer = endpoint_of(profile, &record->call->peer).name;
	request->callee_pid = record->call->callee_pid;
	request->callee_tid = record->call->callee_tid;
	request->is_callee_shared = record->call->callee_is_shared;
	request->call_begin_ns = offset_within(record->call->begin_ns, begin_ns, 0, ns);
	request->call_end_ns = offset_within(record->call->end_ns, begin_ns, request->call_begin_ns,
					     ns);
}
