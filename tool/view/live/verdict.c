// SPDX-License-Identifier: GPL-2.0
/* One second has too few requests and instants for a finding. So the last ten are replayed, as -i would read them. */
#include <stdlib.h>

#include "analysis/analysis.h"
#include "model/chain_words.h"
#include "view/live/verdict.h"
#include "view/report/layout.h"
#include "view/report/report.h"

#define JUDGED_INTERVALS 10
/* The replays take at most this part of the time. */
#define REPLAY_PART 5

struct judge {
	struct sink sink;
	struct verdict *verdict;
	struct report report;
};

static void forget_texts(struct verdict *verdict)
{
	while (verdict->nr_findings) {
		free(verdict->headlines[--verdict->nr_findings]);
		free(verdict->details[verdict->nr_findings]);
	}
	while (verdict->nr_services)
		free(verdict->services[--verdict->nr_services]);
}

static void keep_finding(struct judge *judge, const struct finding *finding)
{
	struct verdict *verdict = judge->verdict;
	struct view *view = &judge->report.view;
	struct buffer brief = { 0 };

	add_brief_finding(&brief, finding);
	view->out = (struct buffer){ 0 };
	layout_line(view, STYLE_PLAIN, 0, "%s", finding->text);
	buffer_add_string(&view->out, "\n");
	if (finding->chain)
		report_print_chain(&judge->report, finding->chain, 0, "", 2);
	verdict->headlines[verdict->nr_findings] = buffer_string(&brief);
	verdict->details[verdict->nr_findings++] = buffer_string(&view->out);
}

static void keep_service(struct verdict *verdict, const struct service *service)
{
	struct buffer text = { 0 };

	if (service->endpoint.is_peer || !service->counts.answered ||
	    !service_is_request_and_answer(service) || verdict->nr_services == MAX_SERVICES_SHOWN)
		return;
	buffer_printf(&text, "%7.1f/s  p50 %7s  p99 %7s  ",
		      (double)service->counts.answered * NS_PER_S / (double)max_u64(verdict->ns, 1),
		      human_time(service_percentile(service, 50)).text,
		      human_time(service_percentile(service, 99)).text);
	add_service(&text, service);
	verdict->services[verdict->nr_services++] = buffer_string(&text);
}

static void on_start(struct sink *sink, struct profile *profile)
{
	((struct judge *)sink)->report.view.profile = profile;
}

static void on_end(struct sink *sink, const struct profile_end *end)
{
	struct judge *judge = (struct judge *)sink;
	const struct profile *profile = judge->report.view.profile;
	size_t i;

	forget_texts(judge->verdict);
	judge->verdict->ns = profile_recorded_ns(profile, end);
	for (i = 0; i < min_u64(profile->nr_findings, MAX_FINDINGS_SHOWN); i++)
		if (profile->findings[i].rank != RANK_PLANNED)
			keep_finding(judge, &profile->findings[i]);
	for (i = 0; profile->explanation && i < profile->explanation->nr_services; i++)
		keep_service(judge->verdict, profile->explanation->services[i]);
}

void verdict_update(struct verdict *verdict, const struct intervals *intervals,
		    const struct view_options *options, const struct family *family,
		    unsigned int width)
{
	struct judge judge = { *step_nowhere(),
			       verdict,
			       { { .options = options, .width = width } } };
	size_t first = intervals->count - min_u64(intervals->count, JUDGED_INTERVALS);
	struct analysis_config config = *options->analysis;
	uint64_t start_ns = now_ns();
	struct analysis analysis;
	struct sink *sink;

	if (!intervals->count || start_ns < verdict->due_ns)
		return;
	judge.sink.start = on_start;
	judge.sink.end = on_end;
	config.only_records = false;
	config.digest.is_wanted = true;
	config.digest.nr_keys = 0;
	config.selection.threads.cgroup = intervals->items[first]->start.cgroup;
	sink = analysis_init(&analysis, &config, &judge.sink);
	family_add_all(&analysis.selector.family, family);
	analysis.selector.is_quiet = true;
	if (intervals_replay(intervals, first, sink))
		free(failure_take());
	analysis_deinit(&analysis);
	verdict->due_ns = start_ns + REPLAY_PART * (now_ns() - start_ns);
}

void verdict_deinit(struct verdict *verdict)
{
	forget_texts(verdict);
}
