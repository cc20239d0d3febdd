// SPDX-License-Identifier: GPL-2.0
/* What a step does with the parts of a profile that it has no interest in. */
#include "analysis/step.h"

static struct sink *next_of(struct sink *sink)
{
	return ((struct step *)sink)->next;
}

void step_pass_start(struct sink *sink, struct profile *profile)
{
	((struct step *)sink)->profile = profile;
	next_of(sink)->start(next_of(sink), profile);
}

static void pass_thread(struct sink *sink, const struct thread_totals *thread)
{
	next_of(sink)->thread(next_of(sink), thread);
}

static bool pass_flush(struct sink *sink)
{
	return next_of(sink)->flush(next_of(sink));
}

static void pass_piece(struct sink *sink, const struct event *piece)
{
	next_of(sink)->piece(next_of(sink), piece);
}

static void pass_unfiltered_event(struct sink *sink, const struct event *event)
{
	next_of(sink)->unfiltered_event(next_of(sink), event);
}

static void pass_unfiltered_thread(struct sink *sink, const struct thread_totals *thread)
{
	next_of(sink)->unfiltered_thread(next_of(sink), thread);
}

void step_init(struct step *step, struct sink sink, struct sink *next)
{
	sink.start = sink.start ?: step_pass_start;
	sink.thread = sink.thread ?: pass_thread;
	sink.flush = sink.flush ?: pass_flush;
	sink.piece = pass_piece;
	sink.unfiltered_event = pass_unfiltered_event;
	sink.unfiltered_thread = pass_unfiltered_thread;
	*step = (struct step){ sink, next, NULL };
}

static void ignore_start(struct sink *sink, struct profile *profile)
{
}

static void ignore_event(struct sink *sink, const struct event *event)
{
}

static void ignore_thread(struct sink *sink, const struct thread_totals *thread)
{
}

static void ignore_end(struct sink *sink, const struct profile_end *end)
{
}

static bool want_more(struct sink *sink)
{
	return true;
}

struct sink *step_nowhere(void)
{
	static struct sink nowhere = { ignore_start, ignore_event, ignore_thread, ignore_end,
				       want_more,    ignore_event, ignore_event,  ignore_thread };

	return &nowhere;
}
