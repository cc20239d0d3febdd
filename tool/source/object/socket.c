// SPDX-License-Identifier: GPL-2.0
/* Whoever opened a connection asks, and whoever accepted it answers. */
#include <arpa/inet.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "model/event.h"
#include "source/object/socket.h"
#include "source/object/transfer.h"

#define SERVING (OFFCPU_FD_LISTENING | OFFCPU_FD_ACCEPTED)
#define ASKING (OFFCPU_FD_SENT_LAST | OFFCPU_FD_CONNECTING)

static const unsigned char mapped_v4[12] = { [10] = 0xff, 0xff };

static bool is_inet(const struct offcpu_descriptor *info)
{
	return info->family == AF_INET || info->family == AF_INET6;
}

static struct socket_end end_of(int family, const uint8_t *address, uint16_t port)
{
	size_t start = family == AF_INET ? sizeof(mapped_v4) : 0;
	struct socket_end end = { .port = port };

	memcpy(end.address, mapped_v4, start);
	memcpy(end.address + start, address, sizeof(end.address) - start);
	return end;
}

struct identity descriptor_identity(const struct offcpu_descriptor *info)
{
	struct identity identity = { info->inode ? IDENTITY_INODE : IDENTITY_NONE };

	if (S_ISSOCK(info->mode) && is_inet(info)) {
		identity.kind = IDENTITY_ENDS;
		identity.ends[0] = end_of(info->family, info->local_address, info->local_port);
		identity.ends[1] = end_of(info->family, info->peer_address, info->peer_port);
	} else if (info->inode) {
		identity.inode.device = info->device;
		identity.inode.number = info->inode;
	}
	return identity;
}

static void add_peer(struct buffer *out, const struct offcpu_descriptor *info)
{
	bool is_mapped = info->family == AF_INET6 &&
			 !memcmp(info->peer_address, mapped_v4, sizeof(mapped_v4));
	int family = is_mapped ? AF_INET : info->family;
	char address[INET6_ADDRSTRLEN];

	inet_ntop(family, info->peer_address + (is_mapped ? sizeof(mapped_v4) : 0), address,
		  sizeof(address));
	buffer_printf(out, family == AF_INET ? "%s:%u" : "[%s]:%u", address, info->peer_port);
}

/* As ss(8) writes it, an abstract name has "@" for each NUL. */
static void add_unix_name(struct buffer *out, const struct descriptor *socket)
{
	size_t size = socket->info->name_size, i;

	if (*socket->name)
		size = strnlen(socket->name, size);
	for (i = 0; i < size; i++)
		buffer_add(out, socket->name[i] ? &socket->name[i] : "@", 1);
}

void socket_name(struct buffer *out, const struct descriptor *socket)
{
	const struct offcpu_descriptor *info = socket->info;

	if (info->family == AF_UNIX && info->name_size) {
		buffer_add_string(out, "unix ");
		add_unix_name(out, socket);
	} else if (is_inet(info) && (info->type == SOCK_STREAM || info->type == SOCK_DGRAM)) {
		buffer_add_string(out, info->protocol == IPPROTO_SCTP ? "sctp " :
				       info->type == SOCK_STREAM      ? "tcp " :
									"udp ");
		if (info->peer_port && !(info->flags & SERVING))
			add_peer(out, info);
		else if (info->flags & OFFCPU_FD_OPENED)
			buffer_add_string(out, "[no peer]");
		else
			buffer_printf(out, ":%u", info->local_port);
	} else {
		buffer_printf(out, "%s:[%" PRIu64 "]",
			      info->family == AF_UNIX	 ? "unix" :
			      info->family == AF_NETLINK ? "netlink" :
							   "socket",
			      (uint64_t)info->inode);
	}
}

static const char *evidence_of(const struct offcpu_descriptor *info)
{
	uint32_t flags = info->flags;

	if (!S_ISSOCK(info->mode) || flags & OFFCPU_FD_HIDDEN)
		return NULL;
	if (flags & OFFCPU_FD_CONNECTING)
		return EVIDENCE_ANSWER;
	if ((flags & (OFFCPU_FD_READ | OFFCPU_FD_WRITE)) == OFFCPU_FD_WRITE)
		return EVIDENCE_ROOM;
	if (!(flags & OFFCPU_FD_READ))
		return NULL;
	if (flags & OFFCPU_FD_OPENED)
		return EVIDENCE_ANSWER;
	/* A datagram socket with a well-known address and no peer serves whoever writes to it. */
	if (flags & SERVING || (flags & OFFCPU_FD_BOUND && is_inet(info) && !info->peer_port))
		return EVIDENCE_REQUEST;
	return NULL;
}

enum network_part socket_stall(const struct offcpu_descriptor *info)
{
	if (info->flags & OFFCPU_FD_NO_WINDOW)
		return info->flags & OFFCPU_FD_ACCEPTED ? NETWORK_SLOW_READ : NETWORK_NOT_READ;
	if (info->flags & OFFCPU_FD_RESENDING)
		return info->flags & OFFCPU_FD_CONNECTING ? NETWORK_CONNECT : NETWORK_GONE;
	return NETWORK_NONE;
}

/* Which member of a set says most about the wait: a higher one wins. */
enum rank {
	RANK_SILENT_CONNECTION, /* opened over TCP, with no request under way */
	RANK_OTHER,
	RANK_SERVING,
	RANK_LISTENING,
	RANK_UNCLEAR_CONNECTION, /* opened, of a kind that does not show whether a request is under way */
	RANK_PENDING,
	RANK_READY,
	RANK_READY_ANSWER,
};

static enum rank rank_of(const struct offcpu_descriptor *info)
{
	const char *evidence = evidence_of(info);
	bool serves = evidence && !strcmp(evidence, EVIDENCE_REQUEST);

	if (info->flags & OFFCPU_FD_READY)
		return evidence && !serves ? RANK_READY_ANSWER : RANK_READY;
	if (!evidence)
		return RANK_OTHER;
	if (serves)
		return info->flags & OFFCPU_FD_ACCEPTED ? RANK_SERVING : RANK_LISTENING;
	if (info->flags & ASKING || !strcmp(evidence, EVIDENCE_ROOM))
		return RANK_PENDING;
	return is_inet(info) && info->type == SOCK_STREAM ? RANK_SILENT_CONNECTION :
							    RANK_UNCLEAR_CONNECTION;
}

static const struct descriptor *choose_in_set(const struct decoded *record, const char **evidence)
{
	const struct descriptor *best = record->descriptors, *member;
	bool is_alone = record->set->size == 1 && !record->set->flags;
	enum rank rank;

	for (member = best + 1; member < record->descriptors + record->nr_descriptors; member++)
		if (rank_of(member->info) > rank_of(best->info))
			best = member;
	rank = rank_of(best->info);
	*evidence = evidence_of(best->info);
	if (is_alone || rank == RANK_PENDING || rank == RANK_READY_ANSWER)
		return best;
	/*
	 * A member of a lower rank can only show that the thread was idle, and only if the module
	 * examined every member.
	 */
	if (rank == RANK_UNCLEAR_CONNECTION || rank == RANK_SILENT_CONNECTION ||
	    (rank != RANK_READY && record->set->flags & OFFCPU_SET_PARTIAL) ||
	    (*evidence && strcmp(*evidence, EVIDENCE_REQUEST) != 0))
		*evidence = NULL;
	return best;
}

const struct descriptor *choose_descriptor(const struct decoded *record, const struct stack *kernel,
					   const char **evidence)
{
	const struct descriptor *chosen = record->descriptors;

	*evidence = NULL;
	if (!record->nr_descriptors)
		return NULL;
	if (record->set)
		return choose_in_set(record, evidence);
	if (record->nr_descriptors > 1)
		chosen = transfer_side(record->descriptors, kernel);
	*evidence = chosen ? evidence_of(chosen->info) : NULL;
	return chosen;
}
