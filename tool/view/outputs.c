// SPDX-License-Identifier: GPL-2.0
/* Output files: who owns them, and what happens when they cannot be written. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "view/outputs.h"
#include "view/summary.h"

#define FLUSH_SIZE 65536

struct output {
	struct view *view;
	const char *name;
	int fd;
	bool created; /* by us, and still empty */
	bool done; /* it takes no more */
};

static void write_failed(struct outputs *outputs, struct output *output)
{
	output->done = true;
	/* As under `| head`: the other side has all that it wants. */
	if (errno == EPIPE)
		return;
	outputs->failed = true;
	fail("cannot write %s: %s; %s", output->name, strerror(errno),
	     errno == ENOSPC || errno == EDQUOT ? "free some space, or write elsewhere with -o" :
						  "write elsewhere with -o");
}

static void flush(struct outputs *outputs, struct output *output)
{
	struct pollfd writable = { .fd = output->fd, .events = POLLOUT };
	struct buffer *out = &output->view->out;
	size_t done = 0;
	ssize_t wrote;

	while (done < out->size && !output->done) {
		wrote = write(output->fd, out->data + done, out->size - done);
		if (wrote >= 0)
			done += wrote;
		else if (errno == EAGAIN)
			poll(&writable, 1, -1);
		else if (errno != EINTR)
			write_failed(outputs, output);
	}
	out->size = 0;
}

bool outputs_flush(struct outputs *outputs)
{
	struct output *output;
	struct pollfd state;
	bool wanted = false;

	for (output = outputs->items; output < outputs->items + outputs->count; output++) {
		flush(outputs, output);
		/* A pipe's reader may have gone while there is nothing to write. */
		state = (struct pollfd){ .fd = output->fd };
		output->done |= poll(&state, 1, 0) > 0 && state.revents & POLLERR;
		wanted |= !output->done;
	}
	return wanted && !outputs->failed;
}

/* Calls @method of every view, the summary included. */
#define TELL_VIEWS(sink, method, what)                                          \
	do {                                                                    \
		struct outputs *outputs = (struct outputs *)(sink);             \
		struct view *view;                                              \
		size_t i;                                                       \
                                                                                \
		for (i = 0; i <= outputs->count; i++) {                         \
			view = nth_view(outputs, i);                            \
			if (view->type->method)                                 \
				view->type->method(view, what);                 \
			if (i < outputs->count && view->out.size >= FLUSH_SIZE) \
				flush(outputs, &outputs->items[i]);             \
		}                                                               \
	} while (0)

static struct view *nth_view(const struct outputs *outputs, size_t index)
{
	return index < outputs->count ? outputs->items[index].view : outputs->summary;
}

static void empty_files(struct outputs *outputs)
{
	struct output *output;

	for (output = outputs->items; output < outputs->items + outputs->count; output++) {
		/* EINVAL is a device or a pipe. */
		if (!output->created && output->fd != STDOUT_FILENO && ftruncate(output->fd, 0) &&
		    errno != EINVAL)
			write_failed(outputs, output);
		output->created = false;
	}
}

static void on_start(struct sink *sink, const struct profile_start *start)
{
	empty_files((struct outputs *)sink);
	TELL_VIEWS(sink, start, start);
}

static void on_event(struct sink *sink, const struct event *event)
{
	TELL_VIEWS(sink, event, event);
}

static void on_thread(struct sink *sink, const struct thread_totals *thread)
{
	TELL_VIEWS(sink, thread, thread);
}

static void on_end(struct sink *sink, const struct profile_end *end)
{
	TELL_VIEWS(sink, end, end);
	outputs_flush((struct outputs *)sink);
}

/* Only a file that we have just made is ours to give away. */
static void give_to_sudo_user(int fd)
{
	const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");

	if (!geteuid() && user && group &&
	    fchown(fd, strtoul(user, NULL, 10), strtoul(group, NULL, 10)))
		warn_later("an output file stays root's: %s", strerror(errno));
}

static int open_file(struct output *output, const char *path)
{
	output->name = path;
	output->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	output->created = output->fd >= 0;
	if (output->created)
		give_to_sudo_user(output->fd);
	else if (errno == EEXIST)
		/* With O_CREAT, fs.protected_regular refuses a file that another user laid out. */
		output->fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0600);
	if (output->fd < 0)
		return fail("cannot write %s: %s; name another file with -o", path,
			    strerror(errno));
	return 0;
}

static int check_distinct(const struct outputs *outputs)
{
	const struct output *last = &outputs->items[outputs->count - 1], *other;
	struct stat mine, theirs;

	for (other = outputs->items; other < last; other++)
		if (!fstat(last->fd, &mine) && !fstat(other->fd, &theirs) &&
		    mine.st_dev == theirs.st_dev && mine.st_ino == theirs.st_ino)
			return fail("%s and %s are the same file; give each output its own",
				    other->name, last->name);
	return 0;
}

int outputs_open(struct outputs *outputs, const char *const *paths, size_t count,
		 const struct view_type *format, const struct view_options *options)
{
	const struct view_type *type;
	struct output *output;
	const char *path;

	*outputs = (struct outputs){ .sink = { on_start, on_event, on_thread, on_end } };
	outputs->summary = view_create(&summary_view, options);
	do {
		path = count ? paths[outputs->count] : "-";
		/* Among several files, each extension speaks for its own. */
		type = count > 1 ? view_type_by_path(path) ?: format :
		       format	 ?:
				   view_type_by_path(path);
		output = APPEND(outputs->items, outputs->count);
		*output = (struct output){ view_create(type ?: &script_view, options), "the output",
					   STDOUT_FILENO, false, false };
		if ((strcmp(path, "-") != 0 && open_file(output, path)) || check_distinct(outputs))
			return -1;
	} while (outputs->count < count);
	return 0;
}

int outputs_close(struct outputs *outputs)
{
	struct output *output;

	for (output = outputs->items; output < outputs->items + outputs->count; output++) {
		/* A network filesystem reports a full disk only now. */
		if (output->fd >= 0 && close(output->fd) && !output->done)
			write_failed(outputs, output);
		if (output->created)
			unlink(output->name);
		view_destroy(output->view);
	}
	free(outputs->items);
	view_destroy(outputs->summary);
	return outputs->failed ? -1 : 0;
}

bool outputs_use_stdout(const struct outputs *outputs)
{
	size_t i;

	for (i = 0; i < outputs->count; i++)
		if (outputs->items[i].fd == STDOUT_FILENO)
			return true;
	return false;
}

bool outputs_stream_to_terminal(const struct outputs *outputs)
{
	size_t i;

	for (i = 0; i < outputs->count; i++)
		if (outputs->items[i].view->type->streamed && isatty(outputs->items[i].fd))
			return true;
	return false;
}
