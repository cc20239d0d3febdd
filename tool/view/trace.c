// SPDX-License-Identifier: GPL-2.0
/* A timeline in Trace Event JSON: a slice for each sleep and runq, and an arrow from each waker. */
#include "util/map.h"
#include "view/folded_key.h"
#include "view/json_writer.h"
#include "view/slices.h"
#include "view/task_ids.h"

struct trace {
	struct view view;
	struct map tracks; /* by TID */
	struct map process_names; /* by PID */
	struct buffer scratch;
	uint64_t entries;
	uint64_t arrows;
};

struct track {
	const char *name;
	uint64_t busy_ns; /* the end of its last wait */
};

static void add_microseconds(struct buffer *out, const char *key, uint64_t ns)
{
	add_number(out, key, ns / NS_PER_US);
	buffer_printf(out, ".%03u", (unsigned int)(ns % NS_PER_US));
}

/* Times count from the start, so that a double holds each nanosecond. */
static void open_entry(struct trace *trace, const char *phase, const char *name,
		       const struct task *task, uint64_t time_ns)
{
	uint64_t start_ns = trace->view.start.time_ns;
	struct buffer *out = &trace->view.out;

	buffer_add_string(out, trace->entries++ ? ",\n{" : "\n{");
	add_string(out, "ph", phase);
	add_string(out, "name", name);
	add_number(out, "pid", task->pid);
	add_number(out, "tid", task->tid);
	add_microseconds(out, "ts", max_u64(time_ns, start_ns) - start_ns);
}

static void keep_name(struct trace *trace, const char *what, const struct task *task,
		      const char **kept, const char *name)
{
	if (*kept == name)
		return;
	*kept = name;
	open_entry(trace, "M", what, task, 0);
	open_object(&trace->view.out, "args");
	add_string(&trace->view.out, "name", name);
	buffer_add_string(&trace->view.out, "}}");
}

/* @process may be NULL. */
static struct track *track_of(struct trace *trace, const struct task *task, const char *process)
{
	struct track *track = map_get(&trace->tracks, &task->tid, sizeof(task->tid), sizeof(*track),
				      NULL);

	keep_name(trace, "thread_name", task, &track->name, task->comm);
	if (process)
		keep_name(trace, "process_name", task,
			  map_get(&trace->process_names, &task->pid, sizeof(task->pid),
				  sizeof(void *), NULL),
			  process);
	return track;
}

static void add_name(void *context, const char *name, bool in_kernel)
{
	struct buffer *text = context;

	buffer_printf(text, "%s%s", text->size ? " > " : "", name);
}

static void add_stacks(struct trace *trace, const char *comm, struct stack *user,
		       struct stack *kernel)
{
	struct stack_store *store = &trace->view.profile->stacks;
	struct folded_key key = { comm, stack_store_names(store, stack_store_names_id(store, user)),
				  stack_store_names(store, stack_store_names_id(store, kernel)) };

	trace->scratch.size = 0;
	folded_key_visit(&key, &(struct frame_visitor){ add_name, &trace->scratch, false });
	add_string(&trace->view.out, "stack", buffer_string(&trace->scratch));
}

static void add_details(struct trace *trace, const struct event *event)
{
	struct buffer *out = &trace->view.out;

	open_object(out, "args");
	add_number(out, "cpu", event->cpu);
	add_string(out, "state", event_is_on_cpu(event) ? NULL : state_name(event->state));
	add_string(out, "syscall", event->syscall);
	add_string(out, "preempted_by", event->preemptor.comm);
	add_flag(out, "sampled", event->sampled);
	add_flag(out, "open", event_is_open(event));
	add_stacks(trace, event->task.comm, event->user, event->kernel);
}

static void add_slice(struct trace *trace, const struct event *event, const struct share *share,
		      uint64_t begin_ns, uint64_t end_ns)
{
	struct buffer *out = &trace->view.out;

	open_entry(trace, event_is_on_cpu(event) ? "i" : "X", share->cause, &event->task, begin_ns);
	add_string(out, "cat",
		   event_is_on_cpu(event)    ? "sample" :
		   share->part == PART_SLEEP ? "sleep" :
					       "runq");
	if (event_is_on_cpu(event))
		add_string(out, "s", "t");
	else
		add_microseconds(out, "dur", end_ns - begin_ns);
	add_details(trace, event);
	if (share->part == PART_SLEEP) {
		add_string(out, "object", event->object.name);
		add_string(out, "device", event->object.device);
		add_string(out, "holder", event->holder.comm);
	}
	add_number(out, "weight_ns", share->weights[WEIGHT_TOTAL]);
	buffer_add_string(out, "}}");
}

static void add_arrow_end(struct trace *trace, const char *phase, const struct task *task,
			  uint64_t time_ns)
{
	struct buffer *out = &trace->view.out;

	open_entry(trace, phase, "wakeup", task, time_ns);
	add_string(out, "cat", "wakeup");
	add_number(out, "id", trace->arrows);
	add_string(out, "bp", *phase == 'f' ? "e" : NULL);
	close_object(out);
}

/* Both ends must lie in a slice. The waker was running, so it gets one of a nanosecond. */
static void add_arrow(struct trace *trace, const struct event *event, const struct slices *slices,
		      uint64_t end_ns)
{
	const struct waker *waker = &event->waker;
	uint64_t time_ns = slices->wakeup_ns;
	struct buffer *out = &trace->view.out;
	struct task from = slices->waker;

	track_of(trace, &from, slices->waker_process);
	open_entry(trace, "X", "wakeup", &from, time_ns);
	add_string(out, "cat", "wakeup");
	add_microseconds(out, "dur", 1);
	if (waker->kernel) {
		open_object(out, "args");
		add_stacks(trace, from.comm, waker->user, waker->kernel);
		close_object(out);
	}
	close_object(out);
	trace->arrows++;
	add_arrow_end(trace, "s", &from, time_ns);
	add_arrow_end(trace, "f", &event->task, end_ns - 1);
}

static void trace_event(struct view *view, const struct event *given)
{
	const struct event apart = event_apart(given), *event = &apart;
	struct trace *trace = (struct trace *)view;
	struct track *track = track_of(trace, &event->task, event->process);
	struct slices slices;
	size_t i;

	slices_of(&slices, event, &track->busy_ns);
	for (i = 0; i < slices.count; i++)
		add_slice(trace, event, &slices.shares[i], slices.spans[i].begin_ns,
			  slices.spans[i].end_ns);
	if (slices.has_arrow)
		add_arrow(trace, event, &slices, track->busy_ns);
}

static void trace_start(struct view *view, const struct profile_start *start)
{
	struct buffer *out = &view->out;
	size_t i;

	buffer_add_string(out, "{\"displayTimeUnit\":\"ns\"");
	open_object(out, "otherData");
	add_string(out, "offcpu.host", start->host);
	add_string(out, "offcpu.start", human_timestamp(start->realtime_ns, "%F %T", true).text);
	for (i = 0; i < start->labels.count; i++)
		add_string(out, start->labels.items[i].key, start->labels.items[i].value);
	buffer_add_string(out, "},\"traceEvents\":[");
}

static void trace_end(struct view *view, const struct profile_end *end)
{
	buffer_add_string(&view->out, "\n]}\n");
}

static void trace_deinit(struct view *view)
{
	struct trace *trace = (struct trace *)view;

	map_clear(&trace->tracks);
	map_clear(&trace->process_names);
	buffer_deinit(&trace->scratch);
}

const struct view_type trace_view = {
	.name = "trace",
	.extension = ".trace.json",
	.help = "the same as Trace Event JSON, many times larger",
	.streamed = true,
	.whole_file = true,
	.size = sizeof(struct trace),
	.start = trace_start,
	.event = trace_event,
	.end = trace_end,
	.deinit = trace_deinit,
};
