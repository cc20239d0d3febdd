// SPDX-License-Identifier: GPL-2.0
/* What varies becomes "*", or is cut off. */
#include <ctype.h>
#include <stdlib.h>

#include "analysis/generalize.h"
#include "model/attribute.h"

#define MAX_STACKS 50000
#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
/* Fewer digits within a word are part of its name, as in "ib_logfile0" or "x86". */
#define LEAST_SERIAL_DIGITS 3
#define RUST_HASH_SIZE 16

static size_t word_size(const char *text)
{
	size_t size = 0;

	while (isalnum((unsigned char)text[size]))
		size++;
	return size;
}

static bool is_number(const char *word, size_t size)
{
	size_t prefix = starts_with(word, "0x") ? 2 : 0;

	/* Short words such as "db1" are hexadecimal too. */
	return strspn(word, DIGITS) == size ||
	       (prefix + strspn(word + prefix, HEX_DIGITS) == size &&
		strcspn(word, DIGITS) < size && (prefix || size >= 8));
}

static void add_word(struct buffer *out, const char *word, size_t size)
{
	size_t digits;

	for (; size; word += digits ?: 1, size -= digits ?: 1) {
		digits = strspn(word, DIGITS);
		if (digits >= LEAST_SERIAL_DIGITS)
			buffer_add_string(out, "*");
		else
			buffer_add(out, word, digits ?: 1);
	}
}

static const char *without_numbers(struct profile *profile, const char *text)
{
	struct buffer out = { 0 };
	size_t size;

	for (; *text; text += size ?: 1) {
		size = word_size(text);
		if (size && is_number(text, size))
			buffer_add_string(&out, "*");
		else
			add_word(&out, text, size ?: 1);
	}
	text = profile_object_name(profile, buffer_string(&out));
	buffer_deinit(&out);
	return text;
}

/* A peer's address and a port say which server it is, so they stay. */
static bool is_address(const struct event *event)
{
	return event->object.kind && !strcmp(event->object.kind, "socket") &&
	       !starts_with(event->object.name, "unix") && !strstr(event->object.name, ":[");
}

static const char *general_object(struct generalizer *generalizer, const struct event *event)
{
	struct profile *profile = &generalizer->profile;
	const char *general = is_address(event) ? profile_object_name(profile, event->object.name) :
						  without_numbers(profile, event->object.name);
	bool added;
	const char **real = map_get(&generalizer->real_names, &general, sizeof(general),
				    sizeof(*real), &added);

	if (added)
		*real = profile_object_name(profile, event->object.name);
	else if (strcmp(*real, event->object.name) != 0)
		*real = general;
	return general;
}

const char *generalizer_object(const struct generalizer *generalizer, const char *general)
{
	const char **real = map_find(&generalizer->real_names, &general, sizeof(general));

	return real ? *real : general;
}

static const char *general_function(const struct frame *frame)
{
	static const char *const suffixes[] = {
		".isra.",     ".constprop.", ".part.",	 ".cold",
		".lto_priv.", ".llvm.",	     ".__uniq.", " [clone "
	};
	const char *name = frame->name, *found = strstr(name, "$$Lambda");
	size_t size = strlen(name), i;

	if (!frame->has_symbol && strstr(name, "+0x"))
		return intern_printf("%.*s+*", (int)(strstr(name, "+0x") - name), name);
	if (found)
		return intern_printf("%.*s$$Lambda%s", (int)(found - name), name,
				     strrchr(found, '.') ?: "");
	for (i = 0; i < ARRAY_SIZE(suffixes); i++) {
		found = strstr(name, suffixes[i]);
		/* A Java method may be called "coldStart". */
		if (found && found > name && !isalpha((unsigned char)found[strlen(suffixes[i])]))
			size = min_u64(size, found - name);
	}
	found = size > RUST_HASH_SIZE + 3 ? name + size - RUST_HASH_SIZE - 3 : name;
	if (found > name && starts_with(found, "::h") &&
	    strspn(found + 3, HEX_DIGITS) == RUST_HASH_SIZE)
		size = found - name;
	return intern_n(name, size);
}

static struct stack *general_stack(struct generalizer *generalizer, const struct stack *real)
{
	struct stack **stack = map_get(&generalizer->stacks, &real->serial, sizeof(real->serial),
				       sizeof(void *), NULL);
	struct frame *frame;

	if (*stack)
		return *stack;
	*stack = stack_create(real->frames, real->count, real->truncation);
	for (frame = (*stack)->frames; frame < (*stack)->frames + real->count; frame++) {
		frame->name = general_function(frame);
		frame->address = 0;
		frame->offset = 0;
		frame->line = 0;
		frame->build_id = NULL;
	}
	return *stack;
}

static void forget_stacks(struct generalizer *generalizer)
{
	struct stack **stack;
	size_t position = 0;

	while ((stack = map_next(&generalizer->stacks, &position)))
		stack_put(*stack);
	map_clear(&generalizer->stacks);
}

static struct task general_task(struct generalizer *generalizer, const struct task *task,
				const char *process)
{
	const struct event event = { .task = *task, .process = process };

	if (!task->comm)
		return *task;
	return (struct task){ 0, 0,
			      attribute_get(ATTRIBUTE_POOL, &generalizer->profile,
					    &(struct share){ &event })
				      .string };
}

struct event generalize(struct generalizer *generalizer, const struct event *event)
{
	struct event general = *event;

	if (generalizer->stacks.count > MAX_STACKS)
		forget_stacks(generalizer);
	general.kernel = general_stack(generalizer, event->kernel);
	general.user = general_stack(generalizer, event->user);
	general.task = general_task(generalizer, &event->task, event->process);
	/* Each kernel worker is a process with a number in its name. */
	general.process = event->kernel_thread ? general.task.comm : event->process;
	general.holder = general_task(generalizer, &event->holder, event->holder.comm);
	general.waker.task = general_task(generalizer, &event->waker.task, event->waker.task.comm);
	general.waker.kernel = NULL;
	general.waker.user = NULL;
	if (event->object.name)
		general.object.name = general_object(generalizer, event);
	if (event->cgroup)
		general.cgroup = without_numbers(&generalizer->profile, event->cgroup);
	return general;
}

void generalizer_deinit(struct generalizer *generalizer)
{
	forget_stacks(generalizer);
	map_clear(&generalizer->real_names);
	profile_deinit(&generalizer->profile);
}
