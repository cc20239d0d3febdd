// SPDX-License-Identifier: GPL-2.0
/* A file is known by its symbols. Its name only decides whether it is read ahead of need. */
#include <stdlib.h>

#include "symbolize/runtime/runtimes.h"

#define NO_RUNTIME 0xff

static const struct runtime_type *const types[NR_RUNTIME_TYPES] = { &python_runtime,
								    &hotspot_runtime, &go_runtime,
								    &php_runtime };

void runtimes_init(struct runtimes *runtimes, struct binaries *binaries, struct walk_sink sink)
{
	size_t i;

	runtimes->binaries = binaries;
	runtimes->walks.sink = sink;
	for (i = 0; i < NR_RUNTIME_TYPES; i++) {
		runtimes->shared[i] = xzalloc(types[i]->loader.shared_size);
		if (types[i]->loader.start)
			types[i]->loader.start(runtimes->shared[i], &runtimes->walks);
	}
}

void runtimes_deinit(struct runtimes *runtimes)
{
	size_t i;

	for (i = 0; runtimes->binaries && i < NR_RUNTIME_TYPES; i++) {
		if (types[i]->loader.stop)
			types[i]->loader.stop(runtimes->shared[i]);
		free(runtimes->shared[i]);
	}
	map_clear(&runtimes->polled);
	walks_deinit(&runtimes->walks);
}

void runtimes_poll(struct runtimes *runtimes, uint64_t round)
{
	struct runtime **runtime;
	size_t position = 0;

	while ((runtime = map_next(&runtimes->polled, &position))) {
		remote_set_round(&(*runtime)->remote, round);
		if ((*runtime)->type->ops.poll)
			(*runtime)->type->ops.poll(*runtime);
	}
}

bool runtime_is_likely(const char *path)
{
	const char *name = base_name(path);
	size_t i;

	for (i = 0; i < NR_RUNTIME_TYPES; i++)
		if (types[i]->loader.is_likely && types[i]->loader.is_likely(name))
			return true;
	return false;
}

void runtimes_take_record(struct runtimes *runtimes, const struct decoded *record)
{
	size_t i;

	for (i = 0; runtimes->binaries && i < NR_RUNTIME_TYPES; i++)
		if (types[i]->loader.take_record)
			types[i]->loader.take_record(runtimes->shared[i], record);
}

/* The index of the runtime in @binary, or a larger number if it has none or has not been read. */
static size_t type_in(struct binaries *binaries, struct binary *binary)
{
	size_t i = 0;

	if (!binary->runtime && binary->is_likely_runtime)
		binary_image(binaries, binary);
	if (!binary->runtime && binary->image) {
		while (i < NR_RUNTIME_TYPES && !types[i]->loader.is_in(binary->image))
			i++;
		binary->runtime = i < NR_RUNTIME_TYPES ? i + 1 : NO_RUNTIME;
	}
	return (size_t)binary->runtime - 1;
}

static bool is_polled(const struct runtime *runtime)
{
	return runtime->is_usable && (runtime->type->ops.poll || runtime->type->ops.read_tasks);
}

static void destroy(struct runtimes *runtimes, struct runtime *runtime)
{
	if (!runtime)
		return;
	if (is_polled(runtime))
		map_remove(&runtimes->polled,
			   map_find(&runtimes->polled, &runtime, sizeof(void *)));
	if (runtime->type->ops.deinit)
		runtime->type->ops.deinit(runtime);
	remote_deinit(&runtime->remote);
	binaries_put(runtimes->binaries, runtime->binary);
	runtimes->count--;
	free(runtime);
}

static struct runtime *create(struct runtimes *runtimes, size_t type, struct process *process,
			      struct binary *binary, uint64_t bias)
{
	struct runtime *runtime = xzalloc(types[type]->ops.size);

	*runtime = (struct runtime){ types[type], runtimes->shared[type], process, binary,
				     bias,	  &runtimes->walks };
	runtime->remote.pid = process->pid;
	binary->users++;
	runtimes->count++;
	runtime->is_usable = types[type]->ops.init(runtime);
	if (is_polled(runtime))
		*(void **)map_get(&runtimes->polled, &runtime, sizeof(void *), sizeof(void *),
				  NULL) = runtime;
	return runtime;
}

/* Returns whether it has changed. */
static bool update_one(struct process_runtimes *own, struct runtimes *runtimes,
		       struct process *process, size_t type, const struct mapping *code)
{
	struct runtime *runtime = own->items[type] ?: own->refused[type];
	uint64_t bias = 0;

	if (code && !image_load_bias(code->binary->image, code->start, code->offset,
				     code->end - code->start, &bias))
		code = NULL;
	if (runtime && code && runtime->binary == code->binary && runtime->bias == bias)
		return false;
	if (!runtime && !code)
		return false;
	destroy(runtimes, runtime);
	runtime = code ? create(runtimes, type, process, code->binary, bias) : NULL;
	own->items[type] = runtime && runtime->is_usable ? runtime : NULL;
	own->refused[type] = own->items[type] ? NULL : runtime;
	return true;
}

bool process_runtimes_update(struct process_runtimes *own, struct runtimes *runtimes,
			     struct process *process)
{
	const struct mapping *found[NR_RUNTIME_TYPES] = { NULL }, *code;
	bool has_changed = false;
	size_t type, i;

	if (!runtimes->binaries || own->seen == process->changes + runtimes->binaries->nr_read)
		return false;
	for (i = 0; i < process->code.count; i++) {
		code = &process->code.items[i];
		type = code->binary ? type_in(runtimes->binaries, code->binary) : NO_RUNTIME;
		if (type < NR_RUNTIME_TYPES && !found[type])
			found[type] = code;
	}
	own->seen = process->changes + runtimes->binaries->nr_read;
	for (type = 0; type < NR_RUNTIME_TYPES; type++)
		if (update_one(own, runtimes, process, type, found[type]) && types[type]->jit)
			has_changed = true;
	own->jit_runtime = jit_link(own->items, NR_RUNTIME_TYPES);
	return has_changed;
}

bool process_has_runtime(const struct process_runtimes *own)
{
	size_t i;

	for (i = 0; i < NR_RUNTIME_TYPES; i++)
		if (own->items[i] || own->refused[i])
			return true;
	return false;
}

void process_runtimes_deinit(struct process_runtimes *own, struct runtimes *runtimes)
{
	size_t i;

	for (i = 0; i < NR_RUNTIME_TYPES; i++)
		destroy(runtimes, own->items[i] ?: own->refused[i]);
}
