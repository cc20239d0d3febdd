/* SPDX-License-Identifier: GPL-2.0 */
/* The recent calls of each host, and the requests that another host may have made. */
#ifndef ANALYSIS_NETWORK_EXCHANGES_H
#define ANALYSIS_NETWORK_EXCHANGES_H

#include "analysis/why/instants.h"
#include "model/service.h"

/* A call or a request. It lasts until the next is added. */
struct exchange {
	struct span span;
	struct event *event; /* a copy */
	const struct instants *instants; /* of its host */
	struct explained_request explained; /* of a request, once a chain has reached it */
	bool is_explained, is_explaining;
};

static inline uint64_t exchange_ns(const struct exchange *exchange)
{
	return exchange->span.end_ns - exchange->span.begin_ns;
}

/* Turns that lie further apart say nothing about each other. */
#define NEAR_NS (5 * NS_PER_S)

static inline uint64_t apart_ns(uint64_t one, uint64_t other)
{
	return max_u64(one, other) - min_u64(one, other);
}

/* A zeroed one is empty. */
struct exchanges {
	struct map lists; /* by host and address: struct exchange_list */
	struct map by_key; /* struct match */
	struct map servers; /* by address: the host that answers there */
	size_t count;
	uint64_t oldest_ns;
	unsigned int depth; /* of the requests that are being explained inside one another */
};

/* Takes any event of KIND_REQUEST. @instants must last as long as @exchanges. */
void exchanges_add(struct exchanges *exchanges, const struct event *event,
		   const struct instants *instants);
void exchanges_deinit(struct exchanges *exchanges);

struct exchange_entry {
	uint64_t end_ns; /* first, for count_up_to() */
	struct exchange *exchange;
};

/* Exchanges in the order of their ends. */
struct nearby {
	const struct exchange_entry *first, *end;
};

/* A bounded number of the calls from @host to @peer, which ended around @time_ns. */
struct nearby exchanges_calls(const struct exchanges *exchanges, uint32_t host, const char *peer,
			      uint64_t time_ns);
/* The same for the requests of the service, on another host, that @call has probably reached. */
struct nearby exchanges_requests(const struct exchanges *exchanges, const struct event *call);
/* The request that has the key of @call, or NULL. */
struct exchange *exchanges_match(const struct exchanges *exchanges, const struct event *call);

#endif
