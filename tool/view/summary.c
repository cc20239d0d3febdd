// SPDX-License-Identifier: GPL-2.0
/* Adds up all that was traced, and explains what is missing from it. */
#include <stdlib.h>

#include "util/text.h"
#include "view/advice.h"
#include "view/jobs.h"
#include "view/summary.h"

struct summary {
	struct view view;
	struct offcpu_totals totals;
	struct profile_end end;
	struct actor_set threads; /* of this interval */
	uint64_t most_threads;
	uint64_t intervals;
	uint64_t recorded_ns; /* between --from and --to */
	uint64_t unrecorded_ns;
	uint64_t samples;
	uint64_t sampled_ns;
	uint64_t waited_ns;
	struct advice advice;
	struct jobs jobs; /* of this interval */
};

static void summary_event(struct view *view, const struct event *event)
{
	struct summary *summary = (struct summary *)view;

	summary->samples += event_is_on_cpu(event);
	*(event_is_on_cpu(event) ? &summary->sampled_ns : &summary->waited_ns) += event->weight_ns;
	advice_add(&summary->advice, event, view->start.has_waker_stacks);
	if (event->kind == KIND_SAMPLE && event->parallelism)
		jobs_add_sample(&summary->jobs, event, view->start.system_wide);
}

static void summary_thread(struct view *view, const struct thread_totals *thread)
{
	struct summary *summary = (struct summary *)view;

	actor_set_add(&summary->threads, thread->actor);
	totals_add(&summary->totals, &thread->totals);
	if (view->start.has_parallelism && view->start.system_wide)
		jobs_add_thread(&summary->jobs, thread);
}

static void add_split(struct summary *summary)
{
	const struct offcpu_totals *totals = &summary->totals;
	struct buffer *out = &summary->view.out;

	if (summary->end.cut_short) {
		buffer_printf(out, "The recording holds %s, and lacks its threads' totals.\n",
			      human_time(summary->end.duration_ns).text);
		return;
	}
	buffer_add_string(out, "Traced ");
	if (summary->intervals > 1)
		buffer_printf(out, "%s intervals with up to ",
			      human_count(summary->intervals).text);
	buffer_printf(out, "%s thread%s for %s: %s on-CPU, %s asleep, %s in the run queue.\n",
		      human_count(summary->most_threads).text, plural(summary->most_threads, "s"),
		      human_time(summary->end.duration_ns).text, human_time(totals->oncpu_ns).text,
		      human_time(totals->sleep_ns).text, human_time(totals->runq_ns).text);
}

static bool is_coarse(const struct summary *summary)
{
	return summary->end.max_threshold_ns > summary->end.threshold_ns;
}

static bool misses_the_window(const struct summary *summary)
{
	return !summary->recorded_ns && (summary->view.start.from_ns || summary->view.start.to_ns);
}

static void add_records(struct summary *summary)
{
	const struct offcpu_totals *totals = &summary->totals;
	uint64_t waits = summary->end.records - summary->samples;
	struct buffer *out = &summary->view.out;

	if (summary->view.start.is_reduced) {
		buffer_add_string(
			out,
			"The recordings were read from their reduced copies, which list only the longest waits.\n");
		return;
	}
	buffer_printf(out, "%s record%s for %s of waiting", human_count(waits).text,
		      waits == 1 ? " accounts" : "s account", human_time(summary->waited_ns).text);
	if (summary->view.start.period_ns)
		buffer_printf(out, ", and %s sample%s for %s on-CPU",
			      human_count(summary->samples).text, plural(summary->samples, "s"),
			      human_time(summary->sampled_ns).text);
	if (totals->filtered_ns > totals->dropped_ns)
		buffer_printf(out, "; %s was filtered out",
			      human_time(totals->filtered_ns - totals->dropped_ns).text);
	if (totals->dropped_ns)
		buffer_printf(out, "; %s of shorter waits was dropped",
			      human_time(totals->dropped_ns).text);
	buffer_add_string(out, summary->end.lost || summary->end.lost_samples ||
					       summary->end.cut_short || is_coarse(summary) ||
					       summary->unrecorded_ns ||
					       misses_the_window(summary) ?
				       ".\n" :
				       "; nothing was lost.\n");
	if (summary->unrecorded_ns && summary->recorded_ns)
		buffer_printf(out, "%s of the span was not recorded.\n",
			      human_time(summary->unrecorded_ns).text);
}

static void add_trace_advice(struct summary *summary)
{
	const struct profile_end *end = &summary->end;
	const char *why =
		end->interrupted ?
			"a second signal ended the output early: write to a faster one," :
		end->over_rate ?
			"a user's records are limited by the module's user_rate: use sudo," :
			"a ring was full: raise --buffer-size,";
	struct buffer *out = &summary->view.out;

	if (end->lost)
		buffer_printf(
			out,
			"%s record%s lost, with %s of waiting, because %s or raise --threshold.\n",
			human_count(end->lost).text, end->lost == 1 ? " was" : "s were",
			human_time(end->lost_ns).text, why);
	if (end->lost_samples)
		buffer_printf(out, "%s on-CPU sample%s lost, because %s or lower -F.\n",
			      human_count(end->lost_samples).text,
			      end->lost_samples == 1 ? " was" : "s were", why);
	if (end->untracked_threads)
		buffer_printf(
			out,
			"%s thread%s found no room in the table and went untraced: raise --max-threads, or narrow the trace.\n",
			human_count(end->untracked_threads).text,
			plural(end->untracked_threads, "s"));
	if (is_coarse(summary))
		buffer_printf(
			out,
			"The threshold rose to %s to keep to --max-rate; shorter waits were sampled%s.\n",
			human_time(end->max_threshold_ns).text,
			end->kept_rare ? ", except for rare ones" : "");
}

static void explain_emptiness(struct summary *summary, uint64_t length_ns)
{
	const struct profile_start *start = &summary->view.start;
	const struct offcpu_totals *totals = &summary->totals;
	struct buffer *out = &summary->view.out;

	if (!summary->end.records && misses_the_window(summary)) {
		buffer_printf(
			out,
			"The time between --from and --to was not recorded: what was read began at %s and ended at %s.\n",
			human_timestamp(start->realtime_ns, "%F %T %Z", false).text,
			human_timestamp(start->realtime_ns + length_ns, "%F %T %Z", false).text);
		return;
	}
	if (summary->end.records || summary->end.lost || summary->end.cut_short ||
	    start->is_reduced)
		return;
	if (start->from_ns || start->to_ns)
		buffer_printf(
			out,
			"No wait matched the filters between --from and --to: the trace began at %s.\n",
			human_timestamp(start->realtime_ns, "%F %T %Z", false).text);
	else if (!summary->most_threads)
		buffer_add_string(out,
				  "No thread matched: check -p, -t, --comm, --cgroup and -C.\n");
	else if (totals->filtered_ns)
		buffer_add_string(
			out,
			"No wait matched the filters: loosen --state, -m, -M, --short-waits, --no-open-waits, --cause, --focus or --ignore.\n");
	else if (totals->waits)
		buffer_add_string(
			out, "There was too little waiting for a sample: try --threshold 0.\n");
	else
		buffer_add_string(out, "No traced thread waited.\n");
}

static void summary_end(struct view *view, const struct profile_end *end)
{
	struct summary *summary = (struct summary *)view;
	uint64_t whole_ns = profile_whole_ns(view->profile, end);

	summary->intervals++;
	summary->most_threads = max_u64(summary->most_threads, summary->threads.count);
	profile_end_add(&summary->end, end);
	summary->end.duration_ns -= end->duration_ns - whole_ns;
	summary->recorded_ns += profile_recorded_ns(view->profile, end);
	summary->unrecorded_ns += profile_unrecorded_ns(view->profile);
	view->out.size = 0;
	add_split(summary);
	add_records(summary);
	/* The time on no CPU is what the samples leave, so they must all be there. */
	if (summary->intervals == 1 && !view->start.from_ns && !view->start.to_ns &&
	    view->start.has_parallelism && !view->options->filters_samples)
		jobs_write(&summary->jobs, &view->out, view->start.system_wide, whole_ns);
	add_trace_advice(summary);
	explain_emptiness(summary, end->duration_ns);
	advice_write(&summary->advice, &view->out);
	free(summary->threads.flags);
	summary->threads = (struct actor_set){ 0 };
	jobs_clear(&summary->jobs);
}

static void summary_deinit(struct view *view)
{
	struct summary *summary = (struct summary *)view;

	free(summary->threads.flags);
	summary->threads = (struct actor_set){ 0 };
	jobs_clear(&summary->jobs);
	advice_deinit(&summary->advice);
}

const struct view_type summary_view = {
	.name = "summary",
	.cumulative = true,
	.size = sizeof(struct summary),
	.event = summary_event,
	.thread = summary_thread,
	.end = summary_end,
	.deinit = summary_deinit,
};
