// SPDX-License-Identifier: GPL-2.0
/* docs/neighbours.md lists the keys. */
#include "view/json_contention.h"
#include "view/json_writer.h"

static void open_item(struct buffer *out)
{
	buffer_add_string(out, out->data[out->size - 1] == '[' ? "{" : ",{");
}

static void add_neighbour(struct buffer *out, const struct neighbour *neighbour)
{
	open_item(out);
	add_number(out, "ns", neighbour->ns);
	add_number(out, "pid", neighbour->pid);
	add_string(out, "comm", neighbour->name);
	add_number(out, "processes", neighbour->processes);
	add_string(out, "through", neighbour->through);
	add_string(out, "cgroup", neighbour->cgroup);
	add_string(out, "file", neighbour->file);
	add_string(out, "place", neighbour->place);
	add_string(out, "policy", neighbour->policy);
	add_flag(out, "own", neighbour->is_own);
	add_flag(out, "writeback", neighbour->is_writeback);
	add_flag(out, "kernel_thread", neighbour->is_kernel);
	close_object(out);
}

static void add_limit(struct buffer *out, const char *name, const struct constraint *constraint)
{
	if (!constraint->ns)
		return;
	open_item(out);
	add_number(out, "ns", constraint->ns);
	add_string(out, "name", name);
	add_string(out, "setting", constraint->setting);
	add_string(out, "cgroup", constraint->cgroup);
	add_string(out, "detail", constraint->detail);
	close_object(out);
}

static void add_disk(struct buffer *out, const struct contention *contention)
{
	const struct offcpu_disk_load *load = &contention->load;

	open_object(out, "disk");
	add_string(out, "name", contention->disk);
	add_number(out, "device_ns", contention->device_ns);
	add_number(out, "shared_ns", contention->shared_ns);
	add_number(out, "ownerless_ns", contention->ownerless_ns);
	if (load->requests && load->busy_ns) {
		add_number(out, "latency_ns", load->latency_ns / load->requests);
		add_number(out, "bytes_per_s", scale(load->bytes, NS_PER_S, load->busy_ns));
		add_key(out, "depth");
		buffer_printf(out, "%.2f", (double)load->latency_ns / (double)load->busy_ns);
	}
	if (contention->alone_ns)
		add_number(out, "alone_ns", contention->alone_ns);
	add_flag(out, "parallel", contention->is_parallel);
	close_object(out);
}

void add_json_contention(struct buffer *out, const struct contention *contention)
{
	size_t i;

	if (!contention)
		return;
	open_object(out, "contention");
	add_number(out, "total_ns", contention->total_ns);
	add_number(out, "instants", contention->instants);
	add_number(out, "neighbours_ns", contention->neighbours_ns);
	if (contention->disk)
		add_disk(out, contention);
	add_key(out, "neighbours");
	buffer_add_string(out, "[");
	for (i = 0; i < contention->nr_neighbours; i++)
		add_neighbour(out, &contention->neighbours[i]);
	buffer_add_string(out, "]");
	add_key(out, "limits");
	buffer_add_string(out, "[");
	for (i = 0; i < NR_CONSTRAINTS; i++)
		add_limit(out, constraint_names[i], &contention->constraints[i]);
	buffer_add_string(out, "]");
	close_object(out);
}
