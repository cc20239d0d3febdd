// SPDX-License-Identifier: GPL-2.0
/* When there are too many, the older half of the time goes. */
#include <stdlib.h>

#include "analysis/network/exchanges.h"

#define MAX_EXCHANGES 131072
#define MAX_ADDRESSES 65536
#define NEARBY 64
/* Clocks are corrected once for a profile, and drift. */
#define CLOCK_SLACK_NS NS_PER_S
#define SEVERAL_HOSTS UINT32_MAX

struct list_key {
	const char *address;
	uint32_t host, is_of_calls;
};

struct exchange_list {
	struct exchange_entry *entries;
	size_t count;
	struct list_key route; /* of calls: where the last match was; no address for none */
};

struct match {
	struct exchange *sides[2]; /* the request, and the call */
};

static struct list_key key_of(const struct event *event)
{
	const struct request *request = event->request;

	return (struct list_key){ request->listener.is_peer ? request->listener.name :
							      request->transport.address,
				  event->actor->host, request->listener.is_peer };
}

static struct match *match_of(const struct exchanges *exchanges, const struct event *event)
{
	const uint64_t *key = &event->request->transport.key;

	return *key ? map_find(&exchanges->by_key, key, sizeof(*key)) : NULL;
}

/* Equal keys could be chance, so the times must fit too. */
static bool fits(const struct exchange *request, const struct event *call)
{
	struct span span = event_request_span(call);
	uint64_t ns = call->request->duration_ns;

	return request->event->actor->host != call->actor->host &&
	       request->span.begin_ns + CLOCK_SLACK_NS >= span.begin_ns &&
	       request->span.begin_ns <= span.end_ns + CLOCK_SLACK_NS &&
	       (call->request->outcome != REQUEST_ANSWERED ||
		request->event->request->outcome != REQUEST_ANSWERED ||
		exchange_ns(request) <= ns + ns / 8 + NS_PER_MS);
}

struct exchange *exchanges_match(const struct exchanges *exchanges, const struct event *call)
{
	const struct match *match = match_of(exchanges, call);

	return match && match->sides[0] && fits(match->sides[0], call) ? match->sides[0] : NULL;
}

static void destroy(struct exchanges *exchanges, struct exchange *exchange)
{
	struct match *match = match_of(exchanges, exchange->event);
	bool is_call = event_is_call(exchange->event);

	if (match && match->sides[is_call] == exchange)
		match->sides[is_call] = NULL;
	if (match && !match->sides[0] && !match->sides[1])
		map_remove(&exchanges->by_key, match);
	explained_request_deinit(&exchange->explained);
	event_destroy(exchange->event);
	free(exchange);
	exchanges->count--;
}

static void drop_until(struct exchanges *exchanges, uint64_t time_ns)
{
	struct exchange_list **lists = map_sorted(&exchanges->lists, NULL), *list;
	size_t left = exchanges->lists.count, old, i;

	while (left--) {
		list = lists[left];
		old = count_up_to(list->entries, list->count, sizeof(*list->entries), time_ns);
		for (i = 0; i < old; i++)
			destroy(exchanges, list->entries[i].exchange);
		list->count -= old;
		memmove(list->entries, list->entries + old, list->count * sizeof(*list->entries));
		if (list->count)
			continue;
		free(list->entries);
		map_remove(&exchanges->lists, list);
	}
	free(lists);
	exchanges->oldest_ns = time_ns;
}

static void insert(struct exchange_list *list, struct exchange *exchange)
{
	struct exchange_entry *slot = APPEND(list->entries, list->count);

	for (; slot > list->entries && slot[-1].end_ns > exchange->span.end_ns; slot--)
		*slot = slot[-1];
	*slot = (struct exchange_entry){ exchange->span.end_ns, exchange };
}

static void note_key(struct exchanges *exchanges, struct exchange *exchange)
{
	const uint64_t *key = &exchange->event->request->transport.key;
	struct match *match = map_get(&exchanges->by_key, key, sizeof(*key), sizeof(*match), NULL);
	struct exchange_list *calls;
	struct list_key name;

	match->sides[event_is_call(exchange->event)] = exchange;
	if (!match->sides[1] || !exchanges_match(exchanges, match->sides[1]->event))
		return;
	name = key_of(match->sides[1]->event);
	calls = map_find(&exchanges->lists, &name, sizeof(name));
	calls->route = key_of(match->sides[0]->event);
}

/* Containers of many hosts have the same address. */
static void note_server(struct exchanges *exchanges, struct list_key key)
{
	uint32_t *host = map_find(&exchanges->servers, &key.address, sizeof(key.address));

	if (host && *host != key.host)
		*host = SEVERAL_HOSTS;
	else if (!host && exchanges->servers.count < MAX_ADDRESSES)
		*(uint32_t *)map_get(&exchanges->servers, &key.address, sizeof(key.address),
				     sizeof(*host), NULL) = key.host;
}

void exchanges_add(struct exchanges *exchanges, const struct event *event,
		   const struct instants *instants)
{
	struct list_key key = key_of(event);
	struct exchange *exchange;

	if (!key.address || (!key.is_of_calls && !event->host) ||
	    event->request->outcome == REQUEST_OVERDUE)
		return;
	exchanges->oldest_ns = exchanges->count ? exchanges->oldest_ns : event->time_ns;
	while (exchanges->count >= MAX_EXCHANGES)
		drop_until(exchanges, exchanges->oldest_ns / 2 + event->time_ns / 2 + 2);
	exchange =
		xcopy(&(struct exchange){ event_request_span(event), event_copy(event), instants },
		      sizeof(*exchange));
	insert(map_get(&exchanges->lists, &key, sizeof(key), sizeof(struct exchange_list), NULL),
	       exchange);
	exchanges->count++;
	if (event->host && event->request->transport.key)
		note_key(exchanges, exchange);
	if (!key.is_of_calls)
		note_server(exchanges, key);
}

static struct nearby around(const struct exchanges *exchanges, struct list_key key,
			    uint64_t time_ns)
{
	const struct exchange_list *list = map_find(&exchanges->lists, &key, sizeof(key));
	size_t middle;

	if (!list)
		return (struct nearby){ NULL };
	middle = count_up_to(list->entries, list->count, sizeof(*list->entries), time_ns);
	return (struct nearby){ list->entries + middle - min_u64(middle, NEARBY),
				list->entries + min_u64(middle + NEARBY, list->count) };
}

struct nearby exchanges_calls(const struct exchanges *exchanges, uint32_t host, const char *peer,
			      uint64_t time_ns)
{
	return around(exchanges, (struct list_key){ peer, host, true }, time_ns);
}

struct nearby exchanges_requests(const struct exchanges *exchanges, const struct event *call)
{
	struct list_key key = key_of(call);
	const struct exchange_list *calls = map_find(&exchanges->lists, &key, sizeof(key));
	const uint32_t *host = map_find(&exchanges->servers, &key.address, sizeof(key.address));

	if (calls && calls->route.address)
		return around(exchanges, calls->route, event_requests_end_ns(call));
	if (!host || *host == key.host)
		return (struct nearby){ NULL };
	return around(exchanges, (struct list_key){ key.address, *host },
		      event_requests_end_ns(call));
}

void exchanges_deinit(struct exchanges *exchanges)
{
	drop_until(exchanges, UINT64_MAX);
	map_clear(&exchanges->lists);
	map_clear(&exchanges->by_key);
	map_clear(&exchanges->servers);
}
