// SPDX-License-Identifier: GPL-2.0
/* PHP. The module copies its frames at each capture, as it does Python's. They take the place of the executor's. */
#include <stdlib.h>

#include "symbolize/php/layout.h"
#include "symbolize/runtime/runtime.h"
#include "symbolize/runtime/walked_codes.h"

#define EXECUTOR "execute_ex"
/* ZEND_CALL_TOP, in the byte of a frame's flags that is its mark. */
#define CALLED_FROM_C 2
#define RETRY_NS NS_PER_S

struct shared {
	struct walked_codes codes;
	struct buffer key;
};

struct php {
	struct runtime runtime;
	struct offcpu_walk walk;
	uint64_t given_ns;
};

/* A builtin function has no file. */
struct php_frame {
	const char *name, *file;
	uint32_t line;
	uint32_t ends_group; /* the executor was called for it */
};

static bool is_likely(const char *name)
{
	return starts_with(name, "php") || starts_with(name, "libphp");
}

static bool is_in(const struct image *image)
{
	return symbols_address(&image->symbols, "zend_is_executing", NULL);
}

static void stop(void *data)
{
	struct shared *shared = data;

	walked_codes_deinit(&shared->codes);
	buffer_deinit(&shared->key);
}

static void take_record(void *shared, const struct decoded *record)
{
	if (record->walked.header->tag == PHP_WALK_TAG)
		walked_codes_add(&((struct shared *)shared)->codes, record);
}

static void give_walk(struct php *php)
{
	php->given_ns = now_ns();
	walks_give(php->runtime.walks, &php->walk, php->runtime.process);
}

static bool init(struct runtime *runtime)
{
	struct php *php = (struct php *)runtime;
	const char *problem = php_walk(&php->walk, runtime->binary, runtime->bias);

	if (problem)
		warn_later("%s %s, so its stacks have no PHP frames", runtime->binary->path,
			   problem);
	else
		give_walk(php);
	return !problem;
}

/* An anonymous class's name goes on after a NUL, and that part is left out. */
static void parse(struct walked_code *code)
{
	const uint16_t *sizes = code->header.sizes;
	const char *name = (const char *)code->strings, *file = name + sizes[OFFCPU_CODE_NAME];
	const char *class = file + sizes[OFFCPU_CODE_FILE];

	code->is_parsed = true;
	if ((sizes[OFFCPU_CODE_NAME] && file[-1]) || (sizes[OFFCPU_CODE_FILE] && class[-1]))
		return;
	code->file = sizes[OFFCPU_CODE_FILE] ? intern_name(file) : NULL;
	if (!sizes[OFFCPU_CODE_NAME] || !*name)
		code->name = intern("{main}");
	else
		code->name = intern_name_printf("%.*s%s%s", (int)sizes[OFFCPU_CODE_LINES], class,
						sizes[OFFCPU_CODE_LINES] ? "::" : "", name);
}

/* Leaves the frames in shared->key. Those without a function only mark a call from C. */
static bool read_frames(struct shared *shared, const struct decoded *record)
{
	struct bytes in = bytes_at(record->walked.header + 1, record->walked.size, 0);
	const struct offcpu_frame *frame;
	struct walked_code *code;

	while (in.left) {
		frame = walked_codes_take(&shared->codes, record->header->task.pid, &in, &code);
		if (code && !code->is_parsed)
			parse(code);
		if (!frame || (code && !code->name))
			return false;
		if (code)
			buffer_add(&shared->key,
				   &(struct php_frame){ code->name, code->file,
							(uint32_t)frame->position,
							code->file && frame->mark & CALLED_FROM_C },
				   sizeof(struct php_frame));
	}
	return true;
}

/* One call of the executor runs a group of frames. */
static void add_group(struct frames *out, const struct php_frame **next,
		      const struct php_frame *end, bool takes_all)
{
	bool is_over = false;

	for (; *next < end && (takes_all || !is_over); ++*next) {
		is_over = (*next)->ends_group;
		*APPEND(out->items, out->count) = (struct frame){ .name = (*next)->name,
								  .dso = intern(DSO_PHP),
								  .file = (*next)->file,
								  .line = (*next)->line,
								  .language = LANGUAGE_PHP,
								  .has_symbol = true };
	}
}

static struct stack *merge(const struct stack *native, const struct php_frame *next,
			   const struct php_frame *end, bool is_whole)
{
	size_t last = native->count, i;
	struct frames out = { 0 };
	struct stack *stack;

	for (i = 0; !native->truncation && i < native->count; i++)
		last = strcmp(native->frames[i].name, EXECUTOR) != 0 ? last : i;
	/* Whatever follows a list that was cut would seem to have called its last frame. */
	for (i = 0; i < native->count && (is_whole || next < end); i++) {
		if (next < end && !strcmp(native->frames[i].name, EXECUTOR))
			add_group(&out, &next, end, i == last);
		else
			*APPEND(out.items, out.count) = native->frames[i];
	}
	add_group(&out, &next, end, true);
	stack = stack_create(out.items, out.count,
			     is_whole ? native->truncation : TRUNCATED_RUNTIME);
	free(out.items);
	return stack;
}

/* The list is that of the first thread. An extension may have others. */
static struct stack *add_frames(struct runtime *runtime, const struct decoded *record,
				struct stack *native)
{
	const uint64_t prefix[] = { native->serial, !record->walked.end };
	const struct offcpu_task *task = &record->header->task;
	struct shared *shared = runtime->shared;
	struct php *php = (struct php *)runtime;
	struct stack **stack;

	if (!record->walked.header && now_ns() - php->given_ns > RETRY_NS &&
	    stack_has_frame(native, EXECUTOR))
		give_walk(php);
	if (!record->walked.header || record->walked.header->tag != PHP_WALK_TAG ||
	    task->tid != task->pid)
		return native;
	shared->key.size = 0;
	buffer_add(&shared->key, prefix, sizeof(prefix));
	if (!read_frames(shared, record)) {
		warn_later(
			"process %u has PHP frames that make no sense, so some of its stacks have only native ones",
			task->pid);
		return native;
	}
	stack = walks_stack(runtime->walks, &shared->key);
	*stack = *stack ?:
			  merge(native, (const void *)(shared->key.data + sizeof(prefix)),
				(const void *)(shared->key.data + shared->key.size), prefix[1]);
	return *stack;
}

const struct runtime_type php_runtime = {
	.loader = { sizeof(struct shared), is_likely, is_in, .stop = stop,
		    .take_record = take_record },
	.ops = { sizeof(struct php), init, .add_frames = add_frames },
};
