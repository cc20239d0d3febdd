// SPDX-License-Identifier: GPL-2.0
/* A new resolver is a file in this folder, and a row here. The surest come first. */
#include "analysis/resolve/resolver.h"

static const struct resolver *const resolvers[] = {
	&waker_resolver,
	&holder_resolver,
	&device_resolver,
};

const struct resolver *resolve(const struct event *sleep, uint64_t instant_ns,
			       const struct task **next)
{
	size_t i;

	*next = NULL;
	for (i = 0; i < ARRAY_SIZE(resolvers); i++)
		if (resolvers[i]->resolve(sleep, instant_ns, next))
			return resolvers[i];
	return NULL;
}
