// SPDX-License-Identifier: GPL-2.0
/* A place starts from the program's own innermost frame, because the user can change that code. */
#include <string.h>

#include "model/place.h"

#define FRAMES_IN_PLACE 3
#define MAX_NAME_SIZE 48

/* The ">" that closes the "<" at @text, or NULL. */
static const char *find_closing(const char *text)
{
	size_t depth = 0;

	for (; *text; text++) {
		depth += *text == '<';
		if (*text == '>' && !--depth)
			return text;
	}
	return NULL;
}

const char *short_function_name(const char *name)
{
	struct buffer text = { 0 };
	const char *next, *closing;

	if (strlen(name) <= MAX_NAME_SIZE)
		return name;
	for (next = name; *next; next++) {
		/* Rust's "<Type as Trait>::f" has no name before its bracket, and keeps it. */
		closing = *next == '<' && next > name && next[-1] != ':' ? find_closing(next) :
									   NULL;
		buffer_add(&text, closing ? "<>" : next, closing ? 2 : 1);
		next = closing ?: next;
	}
	if (text.size > MAX_NAME_SIZE) {
		next = buffer_string(&text) + text.size - MAX_NAME_SIZE;
		name = intern_name_printf("...%s", strstr(next, "::") ?: next);
	} else {
		name = intern_name_n(text.data, text.size);
	}
	buffer_deinit(&text);
	return name;
}

bool is_kernel_boilerplate(const char *name)
{
	static const char *const prefixes[] = {
		"entry_SYS",
		"do_syscall_",
		"x64_sys_call",
		"system_call",
		"tracesys",
		"el0",
		"invoke_syscall",
		"do_el0_svc",
		"ret_from_fork",
		"schedule",
		"__schedule",
		"io_schedule",
		"preempt_schedule",
		"asm_",
		"irqentry_",
		"exit_to_user_mode",
		"syscall_exit_",
		"try_to_wake_up",
		"default_wake_function",
		"autoremove_wake_function",
		"__wake_up",
		"wake_up_q",
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(name, prefixes[i]))
			return true;
	return false;
}

/* Functions through which a server does all its waiting say as little as the C library's. */
static bool is_generic(const struct frame *frame)
{
	return frame_is_system(frame) || starts_with(frame->name, "WaitEventSetWait") ||
	       starts_with(frame->name, "WaitLatch") || starts_with(frame->name, "uv__io_poll");
}

/* The first of the program's own frames from @start on, or the count. */
static size_t find_own(const struct frame_stack *user, size_t start, bool named)
{
	while (start < user->count &&
	       (is_generic(&user->frames[start]) || (named && !user->frames[start].has_symbol)))
		start++;
	return start;
}

/* Gives the names leaf first, and returns their number. */
static size_t choose_user(const struct frame_stack *user, const char **names)
{
	size_t first = find_own(user, 0, false), own = find_own(user, first, true), count = 0, i;

	/* A stripped program may have a name for nothing but its entry. */
	if (own + 2 >= user->count)
		own = first;
	for (i = first; i-- && !count;)
		if (user->frames[i].has_symbol)
			names[count++] = user->frames[i].name;
	if (own == user->count)
		return count;
	names[count++] = user->frames[own].name;
	own = find_own(user, own + 1, true);
	if (own < user->count && strcmp(user->frames[own].name, "_start") != 0)
		names[count++] = user->frames[own].name;
	return count;
}

/* How much a frame of an interpreter or a JVM says to the user. 0 for a native one. */
static unsigned int rank_of(const struct frame *frame)
{
	if (!frame->language)
		return 0;
	return frame_is_system(frame) ? 1 : frame_is_package(frame) ? 2 : 3;
}

/* A Java method is known well enough by its class. */
static const char *without_package(const struct frame *frame)
{
	const char *dot = frame->language == LANGUAGE_JAVA ? strrchr(frame->name, '.') : NULL;

	dot = dot ? memrchr(frame->name, '.', dot - frame->name) : NULL;
	return short_function_name(dot ? dot + 1 : frame->name);
}

/* Such as SQLite or OpenSSL, and not the runtime itself. */
static bool is_in_library(const struct frame *frame)
{
	static const char *const runtimes[] = { "libpython*",	  "libphp*", "libj*",
						"libn[ie][ot].*", "libffi*", NULL };

	return frame->has_symbol && starts_with(base_name(frame->dso), "lib") &&
	       !frame_is_system(frame) && !matches_any(base_name(frame->dso), runtimes);
}

/* What frame @own has called: the next function of its language, of a library, or else of the C library. */
static const struct frame *find_callee(const struct frame_stack *user, size_t own)
{
	size_t i;

	for (i = own; i--;)
		if (user->frames[i].language)
			return &user->frames[i];
	for (i = own; i--;)
		if (is_in_library(&user->frames[i]))
			return &user->frames[i];
	for (i = find_own(user, 0, false); i--;)
		if (user->frames[i].has_symbol)
			return &user->frames[i];
	return NULL;
}

/* The native frames of a runtime are the same for all its programs. Returns NULL without one. */
static const char *describe_in_runtime(const struct frame_stack *user)
{
	const struct frame *frames = user->frames, *callee;
	struct buffer text = { 0 };
	size_t own = 0, i;
	const char *place;

	for (i = 1; i < user->count; i++)
		own = rank_of(&frames[i]) > rank_of(&frames[own]) ? i : own;
	if (!user->count || !frames[own].language)
		return NULL;
	for (i = own + 1; i < user->count && !text.size; i++)
		if (rank_of(&frames[i]) == rank_of(&frames[own]) && !strstr(frames[i].name, "$$"))
			buffer_printf(&text, "%s > ", without_package(&frames[i]));
	buffer_add_string(&text, without_package(&frames[own]));
	if (frames[own].file && frames[own].line)
		buffer_printf(&text, " (%s:%u)", short_function_name(base_name(frames[own].file)),
			      frames[own].line);
	callee = find_callee(user, own);
	if (callee)
		buffer_printf(&text, " > %s", without_package(callee));
	place = intern_name(buffer_string(&text));
	buffer_deinit(&text);
	return place;
}

static size_t choose_kernel(const struct frame_stack *kernel, const char **names, size_t most)
{
	size_t count = 0, i;

	for (i = 0; i < kernel->count && count < most; i++)
		if (!is_kernel_boilerplate(kernel->frames[i].name))
			names[count++] = kernel->frames[i].name;
	return count;
}

static const char *describe(const struct frame_stack *user, const struct frame_stack *kernel)
{
	const char *names[FRAMES_IN_PLACE], *place;
	size_t count = choose_user(user, names) ?: choose_kernel(kernel, names, FRAMES_IN_PLACE);
	struct buffer text = { 0 };

	if (!count && user->count)
		names[count++] = user->frames[0].name;
	while (count--)
		buffer_printf(&text, "%s%s", short_function_name(names[count]), count ? " > " : "");
	place = intern_name(text.size ? buffer_string(&text) : "[no stack]");
	buffer_deinit(&text);
	return place;
}

const char *place_of(struct profile *profile, struct stack *user, struct stack *kernel)
{
	struct stack_store *store = &profile->stacks;
	const uint32_t ids[] = { stack_store_frames_id(store, user),
				 stack_store_frames_id(store, kernel) };
	const char **place = map_get(&profile->places, ids, sizeof(ids), sizeof(*place), NULL);

	if (!*place)
		*place = describe_in_runtime(stack_store_frames(store, ids[0]));
	if (!*place)
		*place = describe(stack_store_frames(store, ids[0]),
				  stack_store_frames(store, ids[1]));
	return *place;
}
