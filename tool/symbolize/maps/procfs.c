// SPDX-License-Identifier: GPL-2.0
/* /proc/PID/maps, mountinfo, stat and status. Users choose the names and paths in them. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbolize/maps/procfs.h"
#include "util/map.h"
#include "util/file.h"

/* Takes a number and the @separator after it, or sets *@text to NULL. */
static uint64_t take_number(char **text, int base, char separator)
{
	uint64_t value;
	char *end;

	if (!*text)
		return 0;
	value = strtoull(*text, &end, base);
	*text = end != *text && *end == separator ? end + 1 : NULL;
	return value;
}

static bool parse_mapping(char *text, struct map_line *line)
{
	line->start = take_number(&text, 16, '-');
	line->end = take_number(&text, 16, ' ');
	if (!text || strnlen(text, 5) < 5)
		return false;
	line->executable = text[2] == 'x';
	text += 5;
	line->offset = take_number(&text, 16, ' ');
	line->id.major = take_number(&text, 16, ':');
	line->id.minor = take_number(&text, 16, ' ');
	if (!text)
		return false;
	line->id.inode = strtoull(text, &text, 10);
	line->path = text + strspn(text, " ");
	return line->start < line->end;
}

bool procfs_next_mapping(char **text, struct map_line *line)
{
	while (*text)
		if (parse_mapping(strsep(text, "\n"), line))
			return true;
	return false;
}

uint64_t procfs_start_stack(const char *text)
{
	/* The name, field 2, may hold spaces and brackets. */
	const char *field = strrchr(text, ')');
	int number;

	for (number = 3; field && number <= 28; number++)
		field = strchr(field + 1, ' ');
	return field ? strtoull(field, NULL, 10) : 0;
}

/* Number @index on a line, or its last if there are fewer. 0 without the line. */
static uint64_t status_number(const char *text, const char *label, unsigned int index)
{
	const char *next = strstr(text, label);
	uint64_t value = 0;
	char *end;

	for (next = next ? next + strlen(label) : ""; *next == '\t'; next = end) {
		value = strtoull(next, &end, 10);
		if (!index-- || end == next)
			break;
	}
	return value;
}

bool procfs_parse_status(const char *text, struct proc_status *status)
{
	const char *state = strstr(text, "\nState:\t");

	if (!state)
		return false;
	status->state = state[strlen("\nState:\t")];
	status->has_memory = strstr(state, "\nVmSize:");
	status->pid = status_number(state, "\nTgid:", 0);
	status->parent = status_number(state, "\nPPid:", 0);
	status->inner_pid = status_number(state, "\nNStgid:", -1U) ?: status->pid;
	status->inner_tid = status_number(state, "\nNSpid:", -1U) ?:
								    status_number(state, "\nPid:", 0);
	status->uid = status_number(state, "\nUid:", 1);
	status->threads = status_number(state, "\nThreads:", 0);
	status->tracer = status_number(state, "\nTracerPid:", 0);
	status->switches = status_number(state, "\nvoluntary_ctxt_switches:", 0) +
			   status_number(state, "\nnonvoluntary_ctxt_switches:", 0);
	status->memory_kb = status_number(state, "\nVmRSS:", 0) +
			    status_number(state, "\nVmSwap:", 0);
	text += starts_with(text, "Name:\t") ? strlen("Name:\t") : strlen(text);
	snprintf(status->name, sizeof(status->name), "%.*s", (int)strcspn(text, "\n"), text);
	return true;
}

int procfs_read(uint32_t id, const char *name, struct buffer *text)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/%s", id, name);
	return read_file(path, text);
}

bool procfs_status(uint32_t id, struct proc_status *status)
{
	struct buffer text = { 0 };
	bool found = !procfs_read(id, "status", &text) && procfs_parse_status(text.data, status);

	buffer_deinit(&text);
	return found;
}

bool procfs_is_refused(uint32_t id)
{
	char path[64], byte;

	snprintf(path, sizeof(path), "/proc/%u/root", id);
	return readlink(path, &byte, 1) < 0 && errno == EACCES;
}

static bool is_thread(uint32_t tid, uint32_t pid, uint32_t inner_tid)
{
	struct proc_status status;

	return procfs_status(tid, &status) && status.pid == pid && status.inner_tid == inner_tid;
}

uint32_t procfs_find_thread(uint32_t pid, uint32_t inner_tid)
{
	uint32_t *tids, tid = 0;
	size_t count = 0;

	if (is_thread(inner_tid, pid, inner_tid))
		return inner_tid;
	for (tids = procfs_list_threads(pid, &count); count && !tid; count--)
		tid = is_thread(tids[count - 1], pid, inner_tid) ? tids[count - 1] : 0;
	free(tids);
	return tid;
}

const char *procfs_comm(uint32_t id)
{
	struct buffer text = { 0 };
	const char *comm = !procfs_read(id, "comm", &text) && text.size ?
				   intern_name_n(text.data, text.size - 1) :
				   NULL;

	buffer_deinit(&text);
	return comm;
}

const char *procfs_link(uint32_t id, const char *name, char *text, size_t size)
{
	ssize_t length;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/%s", id, name);
	length = readlink(path, text, size - 1);
	text[length > 0 ? length : 0] = '\0';
	return text;
}

static uint32_t *list_numbers(const char *path, size_t *count)
{
	DIR *folder = opendir(path);
	uint32_t *pids = NULL, pid;
	struct dirent *entry;

	*count = 0;
	if (!folder)
		return NULL;
	while ((entry = readdir(folder))) {
		pid = strtoul(entry->d_name, NULL, 10);
		if (pid)
			*APPEND(pids, *count) = pid;
	}
	closedir(folder);
	return pids;
}

uint32_t *procfs_list(size_t *count)
{
	return list_numbers("/proc", count);
}

uint32_t *procfs_list_threads(uint32_t pid, size_t *count)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/task", pid);
	return list_numbers(path, count);
}

/* Cuts the next word off, or gives NULL. mountinfo writes a space as \040. */
static const char *take_word(char **text)
{
	char *word = strsep(text, " "), *from = word, *to = word;

	if (!word)
		return NULL;
	for (; *from; from++, to++) {
		*to = *from;
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0'));
			from += 3;
		}
	}
	*to = '\0';
	return word;
}

static bool parse_mount(char *text, struct mount_line *line)
{
	char *tail = strstr(text, " - ");

	if (!tail)
		return false;
	*tail = '\0';
	tail += strlen(" - ");
	take_word(&text);
	take_word(&text);
	line->major = take_number(&text, 10, ':');
	line->minor = take_number(&text, 10, ' ');
	line->root = take_word(&text);
	line->point = take_word(&text);
	line->type = take_word(&tail);
	line->source = take_word(&tail);
	line->options = take_word(&tail);
	return line->point && line->options;
}

bool procfs_next_mount(char **text, struct mount_line *line)
{
	while (*text)
		if (parse_mount(strsep(text, "\n"), line))
			return true;
	return false;
}
