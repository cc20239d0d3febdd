// SPDX-License-Identifier: GPL-2.0
/* An accept queue that overflows. Its victims never become requests, so no percentile shows them. */
#include <stdlib.h>

#include "analysis/findings/findings.h"
#include "model/chain_words.h"
#include "model/service.h"

#define LEAST_OVERFLOWS 3
/* A client tries again after this, at the soonest. */
#define RETRY_NS NS_PER_S

/* The finding that says why the service is slow to accept, or NULL. */
static struct finding *find_reason(struct profile *profile, const struct service *service)
{
	size_t i;

	for (i = 0; i < profile->nr_findings; i++)
		if (profile->findings[i].service == service)
			return &profile->findings[i];
	return NULL;
}

static void add_overflow(struct profile *profile, const struct service *service)
{
	uint64_t count = service->counts.overflows, lost_ns = min_u64(count, UINT32_MAX) * RETRY_NS;
	struct finding *reason = find_reason(profile, service);
	struct buffer text = { 0 };

	if (reason) {
		buffer_printf(&text, "%s Its accept queue", reason->text);
	} else if (service->process.pid) {
		add_service(&text, service);
		buffer_add_string(&text, " loses connections. Its accept queue");
	} else {
		buffer_printf(&text, "The accept queue of %s",
			      on_host(service->owner, service->endpoint.name));
	}
	buffer_printf(
		&text,
		" overflowed, and dropped %s attempts to connect. Each costs a client a second or more.",
		human_count(count).text);
	if (reason) {
		free(reason->text);
		reason->text = buffer_string(&text);
		reason->lost_ns += lost_ns;
		reason->rank = RANK_AWAITED;
		return;
	}
	buffer_add_string(
		&text,
		" ss -ltn shows the queues. A longer one needs a larger backlog in listen(), up to net.core.somaxconn.");
	findings_add(profile,
		     (struct finding){ FINDING_SATURATED, .lost_ns = lost_ns, .rank = RANK_AWAITED,
				       .certainty = LIKELY, .victim = service->owner,
				       .service = service },
		     &text);
}

void find_overflows(struct profile *profile, const struct profile_end *end)
{
	const struct explanation *explanation = profile->explanation;
	size_t i;

	for (i = 0; explanation && i < explanation->nr_services; i++)
		if (explanation->services[i]->counts.overflows >= LEAST_OVERFLOWS)
			add_overflow(profile, explanation->services[i]);
}
