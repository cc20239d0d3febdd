/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the module's records of requests and calls into the model's. */
#ifndef SOURCE_OBJECT_REQUESTS_H
#define SOURCE_OBJECT_REQUESTS_H

#include "model/profile.h"
#include "model/record.h"

/* @time_ns is the event's. */
void traffic_from_record(struct traffic *traffic, struct profile *profile,
			 const struct decoded *record, uint64_t time_ns);
void request_from_record(struct request *request, struct profile *profile,
			 const struct decoded *record, uint64_t time_ns);

#endif
