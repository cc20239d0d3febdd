// SPDX-License-Identifier: GPL-2.0
/* Limits come first, because a neighbour or a device that looks slow is often only their effect. */
#include "model/contention_words.h"
#include "model/words.h"
#include "util/text.h"

/* A limit or the neighbours are named if they explain this part of the wait, and one neighbour if this. */
#define LEAST_PART 4
#define LEAST_NEIGHBOUR_PART 10
#define LEAST_INSTANTS 10
#define MOST_NAMED 3

const char *const constraint_names[NR_CONSTRAINTS] = {
	[CONSTRAINT_IO_MAX] = THROTTLE_IO_MAX,
	[CONSTRAINT_IO_LATENCY] = THROTTLE_IO_LATENCY,
	[CONSTRAINT_IOCOST] = THROTTLE_IOCOST,
	[CONSTRAINT_WRITEBACK] = THROTTLE_WRITEBACK,
	[CONSTRAINT_DIRTY] = THROTTLE_DIRTY,
	[CONSTRAINT_MEMORY_LIMIT] = "memory-limit",
	[CONSTRAINT_SHORTAGE] = "memory-shortage",
	[CONSTRAINT_SWAP] = PAGING_SWAP,
	[CONSTRAINT_EVICTED] = PAGING_EVICTED,
	[CONSTRAINT_AFFINITY] = "affinity",
	[CONSTRAINT_CPUSET] = "cpuset",
	[CONSTRAINT_STEAL] = "steal",
};

/* A sentence is: "For N% of that wait, ", what happens, the setting, the cgroup, the detail. */
static const struct {
	const char *happens, *before_setting, *remedy;
} words[NR_CONSTRAINTS] = {
	[CONSTRAINT_IO_MAX] = { "a limit holds it back, and not the disk", ": ",
				"Raise that limit." },
	[CONSTRAINT_IO_LATENCY] = { "io.latency holds it back, to protect another cgroup", ": ",
				    "Raise that cgroup's target, or give this one a target too." },
	[CONSTRAINT_IOCOST] = { "iocost holds it back", ": ",
				"Raise its io.weight, or check the disk's io.cost.model." },
	[CONSTRAINT_WRITEBACK] = { "writeback throttling holds it back, in favour of reads", ": ",
				   "If the disk has room, raise wbt_lat_usec." },
	[CONSTRAINT_DIRTY] = { "the kernel holds it back, because too many pages are dirty", ": " },
	[CONSTRAINT_MEMORY_LIMIT] = { "memory is at a cgroup's limit", ": ",
				      "Raise that limit, or use less memory." },
	[CONSTRAINT_SHORTAGE] = { "the whole machine is short of memory", ": ",
				  "Add memory, or limit what uses it." },
	[CONSTRAINT_SWAP] = { "it reads its memory back from swap" },
	[CONSTRAINT_EVICTED] = { "it reads back pages of a file that were evicted" },
	[CONSTRAINT_AFFINITY] = { "it is pinned by its affinity", " to CPU ",
				  "Widen its affinity with taskset, or pin the others elsewhere." },
	[CONSTRAINT_CPUSET] = { "it is pinned by cpuset.cpus", " to CPU ",
				"Widen that cpuset, or pin the others elsewhere." },
	[CONSTRAINT_STEAL] = { "the hypervisor takes time from its CPU", ": ",
			       "Move to a host that is less busy, or to dedicated CPUs." },
};

const struct contention *chain_contention(const struct chain *chain)
{
	size_t i;

	for (i = chain ? chain_root(chain) : 0; chain && i < chain->count; i++)
		if (chain->links[i]->contention)
			return chain->links[i]->contention;
	return NULL;
}

static bool stands_out(const struct contention *contention, uint64_t ns)
{
	return ns && ns >= contention->total_ns / LEAST_PART;
}

/* Returns the remedy of the heaviest, or NULL. */
static const char *add_constraints(struct buffer *out, const struct contention *contention)
{
	const struct constraint *constraint;
	const char *remedy = NULL;
	uint64_t remedy_ns = 0;
	size_t id;

	for (id = 0; id < NR_CONSTRAINTS; id++) {
		constraint = &contention->constraints[id];
		if (!stands_out(contention, constraint->ns))
			continue;
		buffer_printf(out, " For %s of that time, %s",
			      percent(constraint->ns, contention->total_ns).text,
			      words[id].happens);
		if (constraint->setting)
			buffer_printf(out, "%s%s", words[id].before_setting, constraint->setting);
		if (constraint->cgroup) {
			buffer_add_string(out, ", in cgroup ");
			add_object(out, constraint->cgroup, NULL);
		}
		if (constraint->detail)
			buffer_printf(out, ". Meanwhile %s", constraint->detail);
		buffer_add_string(out, ".");
		if (words[id].remedy && constraint->ns > remedy_ns) {
			remedy = words[id].remedy;
			remedy_ns = constraint->ns;
		}
	}
	return remedy;
}

static void add_neighbour(struct buffer *out, const struct neighbour *neighbour, bool has_details)
{
	buffer_printf(out, "%s%s", neighbour->is_own ? "other threads of " : "", neighbour->name);
	if (neighbour->pid)
		buffer_printf(out, " (%u)", neighbour->pid);
	if (neighbour->through)
		buffer_printf(out, ", through %s processes such as %s",
			      human_count(neighbour->processes).text, neighbour->through);
	if (neighbour->policy)
		buffer_printf(out, ", a real-time thread (%s)", neighbour->policy);
	if (!has_details)
		return;
	if (neighbour->cgroup && strcmp(neighbour->cgroup, "/") != 0) {
		buffer_add_string(out, ", of cgroup ");
		add_object(out, neighbour->cgroup, NULL);
	}
	if (neighbour->file || neighbour->is_writeback)
		buffer_add_string(out, neighbour->is_writeback ? ", whose dirty pages are written" :
								 ",");
	if (neighbour->file) {
		buffer_add_string(out, neighbour->is_writeback ? " to " : " on ");
		add_object(out, neighbour->file, NULL);
	}
	if (neighbour->place)
		buffer_printf(out, ", in %s", neighbour->place);
}

static void add_neighbours(struct buffer *out, const struct contention *contention)
{
	const struct neighbour *neighbour;
	size_t i;

	for (i = 0; i < min_u64(contention->nr_neighbours, MOST_NAMED); i++) {
		neighbour = &contention->neighbours[i];
		if (i && neighbour->ns < contention->total_ns / LEAST_NEIGHBOUR_PART)
			break;
		buffer_printf(out, "%s%s%s to ", i ? "; " : " ",
			      percent(neighbour->ns, contention->total_ns).text,
			      i ? "" : " of that time");
		add_neighbour(out, neighbour, !i);
	}
	buffer_add_string(out, ".");
}

static void add_load(struct buffer *out, const struct contention *contention)
{
	const struct offcpu_disk_load *load = &contention->load;
	double busy_ns = (double)load->busy_ns;

	if (!load->requests || !load->busy_ns)
		return;
	buffer_printf(out, " Requests to %s take %s, with %.1f in flight, at %.1f MB/s.",
		      contention->disk, human_time(load->latency_ns / load->requests).text,
		      (double)load->latency_ns / busy_ns,
		      (double)load->bytes / (1 << 20) * NS_PER_S / busy_ns);
}

static const char *add_busy_disk(struct buffer *out, const struct contention *contention)
{
	const struct neighbour *first = contention->neighbours;

	if (stands_out(contention, contention->constraints[CONSTRAINT_DIRTY].ns))
		buffer_printf(out, " Meanwhile %s writes those pages, and gives", contention->disk);
	else
		buffer_printf(out, " The disk %s is busy, and gives", contention->disk);
	add_neighbours(out, contention);
	add_load(out, contention);
	if (contention->alone_ns)
		buffer_printf(out, " With none ahead, the waiter's take %s.",
			      human_time(contention->alone_ns).text);
	if (first->is_own || first->is_kernel)
		return NULL;
	return "Limit that neighbour with io.max, or give it another disk or another time.";
}

static const char *why_own(const struct contention *contention)
{
	if (contention->is_parallel)
		return "it is no faster when nobody else uses it";
	if (contention->shared_ns > contention->device_ns / 2)
		return "mostly for the journal and for flushes, which all its users share";
	return "no other program is in the way";
}

/* A disk is not worth a word if a limit is why the waiter needs it. */
static const char *add_disk(struct buffer *out, const struct contention *contention,
			    bool is_limited)
{
	if (stands_out(contention, contention->neighbours_ns))
		return add_busy_disk(out, contention);
	if (is_limited)
		return NULL;
	if (contention->device_ns >= contention->total_ns / 2)
		buffer_printf(out, " That is the disk's own time: %s.", why_own(contention));
	else if (stands_out(contention, contention->ownerless_ns))
		buffer_printf(out,
			      " For %s of that time, %s serves requests whose owner is unknown.",
			      percent(contention->ownerless_ns, contention->total_ns).text,
			      contention->disk);
	else
		return NULL;
	add_load(out, contention);
	return NULL;
}

static const char *add_cpu(struct buffer *out, const struct contention *contention)
{
	if (!stands_out(contention, contention->neighbours_ns))
		return NULL;
	buffer_add_string(out, " Over all its waits for a CPU, the scheduler gives");
	add_neighbours(out, contention);
	return contention->neighbours->policy ?
		       "Give that thread a CPU of its own, or a normal policy with chrt." :
		       NULL;
}

void add_contention(struct buffer *out, const struct chain *chain)
{
	const struct contention *contention = chain_contention(chain);
	const char *remedy, *other = NULL;

	if (!contention || contention->instants < LEAST_INSTANTS)
		return;
	remedy = add_constraints(out, contention);
	if (contention->is_for_cpu)
		other = add_cpu(out, contention);
	else if (contention->disk)
		other = add_disk(out, contention, remedy);
	if (remedy || other)
		buffer_printf(out, " %s", remedy ?: other);
}
