// SPDX-License-Identifier: GPL-2.0
/* Nothing here comes from a command line, which can hold a password. */
#include "model/cgroup_name.h"
#include "model/process_words.h"

#define MAX_GENERATIONS 8

/* Interpreters and common tools, of which a machine runs many. */
static bool says_little(const char *name)
{
	static const char *const globs[] = { "sh",   "[abckz]sh", "[bd]ash", "python*", "java",
					     "node", "perl",	  "ruby",    "php*",	"sudo",
					     "su",   "env",	  "xargs",   "dd",	"cat",
					     "cp",   "mv",	  "rm",	     "tar",	"*zip*",
					     "xz",   "zstd",	  "find",    "grep",	"rsync",
					     "curl", "wget",	  "sleep",   "flock",	"timeout",
					     "nice", "busybox",	  NULL };

	return matches_any(name, globs);
}

const char *program_name(const struct event *event)
{
	const struct frame *frame = event->user->frames + event->user->count;

	while (frame-- > event->user->frames && !event->user->truncation)
		if (frame->language == LANGUAGE_PYTHON && frame->file && *frame->file != '<' &&
		    !frame_is_system(frame) && !frame_is_package(frame))
			return says_little(event->process) ?
				       intern_name_printf("%s %s", event->process,
							  base_name(frame->file)) :
				       event->process;
	return *event->process ? event->process : intern("[unnamed]");
}

/* The nearest ancestor whose name says something, other than init. A thread's maker has its process's name. */
static const struct actor *find_starter(const struct event *event)
{
	const struct actor *actor = event->actor && event->task.tid == event->task.pid ?
					    event->actor->parent :
					    NULL;
	unsigned int left = MAX_GENERATIONS;

	for (; actor && actor->tid > 1 && left--; actor = actor->parent)
		if (actor->name && *actor->name && !says_little(actor->name))
			return actor;
	return NULL;
}

static void add_container(struct buffer *out, const struct event *event, const char *id)
{
	const char *letter;

	if (event->inner_pid)
		buffer_printf(out, "PID %s ", event->inner_pid);
	buffer_add_string(out, "in container ");
	if (!event->container)
		buffer_add(out, id, SHORT_ID_SIZE);
	for (letter = event->container ?: ""; *letter; letter++)
		buffer_add(out, letter, !strchr("()", *letter));
}

static void add_context(struct buffer *out, const struct event *event)
{
	const char *id = cgroup_container_id(event->cgroup),
		   *service = cgroup_service(event->cgroup);
	const struct actor *starter;

	if (id || event->container) {
		buffer_add_string(out, ", ");
		add_container(out, event, id);
	} else if (says_little(event->process)) {
		starter = find_starter(event);
		if (starter)
			buffer_printf(out, ", started by %s %u", starter->name, starter->tid);
		else if (service)
			buffer_printf(out, ", in %s", service);
	}
}

void add_whereabouts(struct buffer *out, const struct event *event)
{
	if (!event->task.pid)
		return;
	buffer_printf(out, " (%u", event->task.pid);
	add_context(out, event);
	buffer_add_string(out, ")");
}

void add_process(struct buffer *out, const struct event *event)
{
	buffer_add_string(out, on_host(event, program_name(event)));
	add_whereabouts(out, event);
}

void add_thread(struct buffer *out, const struct task *task, const struct event *event)
{
	bool has_own_name = !event || (!starts_with(event->process, task->comm) &&
				       !starts_with(task->comm, event->process));

	if (event)
		buffer_printf(out, "%s%s", on_host(event, program_name(event)),
			      has_own_name ? "/" : "");
	if (has_own_name)
		buffer_add_string(out, *task->comm ? task->comm : "[unnamed]");
	if (!task->pid)
		return;
	buffer_printf(out, " (%u", task->pid);
	if (task->tid && task->tid != task->pid)
		buffer_printf(out, "/%u", task->tid);
	if (event)
		add_context(out, event);
	buffer_add_string(out, ")");
}
