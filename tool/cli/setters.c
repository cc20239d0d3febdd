// SPDX-License-Identifier: GPL-2.0
/* Parses each option's value. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/folder.h"
#include "cli/pattern.h"
#include "cli/setters.h"
#include "util/map.h"
#include "util/units.h"

#define MAX_PID (1U << 22)
#define MAX_CPU 8191
#define MAX_KEEP (1ULL << 50)
#define MIN_INTERVAL_NS NS_PER_S
#define STATE(name) (1U << OFFCPU_STATE_##name)

static int add_id(const char *option, const char *item, void *context)
{
	struct ids *ids = context;
	uint64_t id;

	if (parse_count(option, item, 1, MAX_PID, &id))
		return -1;
	if (ids->count == OFFCPU_MAX_TARGETS)
		return fail("%s: more than %d targets; name a common ancestor instead", option,
			    OFFCPU_MAX_TARGETS);
	*APPEND(ids->items, ids->count) = id;
	return 0;
}

/* Quotes keep what pidof and pgrep print as one word, with its spaces or newlines. */
static int add_ids(const char *option, const char *item, void *context)
{
	static const char spaces[] = " \t\r\n";
	size_t size;

	if (!*item)
		return fail(
			"%s: an ID is missing; if a command should have given it, it has found no process",
			option);
	for (; *item; item += size + strspn(item + size, spaces)) {
		size = strcspn(item, spaces);
		if (add_id(option, intern_n(item, size), context))
			return -1;
	}
	return 0;
}

/* The kernel's own bits, as BCC takes them. The others only modify one of these. */
static int add_state_mask(const char *option, const char *item, uint32_t *states)
{
	char *end;
	unsigned long mask = strtoul(item, &end, starts_with(item, "0x") ? 16 : 10);
	uint32_t found = (!mask ? STATE(R) : 0) | (mask & 0x1 ? STATE(S) : 0) |
			 (mask & 0x2 ? STATE(D) | STATE(IO) : 0) | (mask & 0xc ? STATE(T) : 0) |
			 (mask & 0x400 ? STATE(I) : 0);

	if (*end || !found || mask > UINT16_MAX)
		return fail("%s: '%s' is not a mask of 1 (S), 2 (D), 4 (T) and 1024 (I)", option,
			    item);
	*states |= found;
	return 0;
}

static int add_state(const char *option, const char *item, void *context)
{
	static const uint32_t bits[] = { STATE(S),  STATE(D) | STATE(IO),
					 STATE(IO), STATE(R),
					 STATE(T),  STATE(I) };
	int index;

	if (isdigit((unsigned char)*item))
		return add_state_mask(option, item, context);
	index = parse_choice(option, item, "S|D|IO|R|T|I");
	if (index < 0)
		return -1;
	*(uint32_t *)context |= bits[index];
	return 0;
}

static int add_comm(const char *option, const char *item, void *context)
{
	struct strings *comms = context;

	if (!*item)
		return fail("%s: a name is empty", option);
	if (comms->count == OFFCPU_MAX_COMMS)
		return fail("%s: more than %d names", option, OFFCPU_MAX_COMMS);
	*APPEND(comms->items, comms->count) = intern_n(item, strnlen(item, OFFCPU_COMM_SIZE - 1));
	return 0;
}

static int add_string(const char *option, const char *item, void *context)
{
	struct strings *strings = context;

	*APPEND(strings->items, strings->count) = intern(item);
	return *item ? 0 : fail("%s: the name is empty", option);
}

static int add_context(const char *option, const char *item, void *context)
{
	struct buffer choices = { 0 };
	int index;

	for (index = 0; index < OFFCPU_NR_CONTEXTS; index++)
		buffer_printf(&choices, "%s%s", index ? "|" : "", context_specs[index].option);
	index = parse_choice(option, item, buffer_string(&choices));
	buffer_deinit(&choices);
	if (index < 0)
		return -1;
	*(uint32_t *)context |= 1U << index;
	return 0;
}

static bool take_cpu(const char **text, unsigned long *cpu)
{
	bool good;

	*text += strspn(*text, " ");
	good = isdigit((unsigned char)**text);
	*cpu = strtoul(*text, (char **)text, 10);
	*text += strspn(*text, " ");
	return good && *cpu <= MAX_CPU;
}

static int add_cpus(struct ids *cpus, const char *option, const char *list)
{
	bool listed[MAX_CPU + 1] = { false }, good;
	unsigned long first, last;
	const char *next = trimmed(list);
	size_t i;

	do {
		good = take_cpu(&next, &first);
		last = first;
		if (good && *next == '-') {
			next++;
			good = take_cpu(&next, &last);
		}
		if (!good || first > last || (*next && *next != ','))
			return fail(
				"%s: '%s' is not a list of CPUs up to %d; write it like 0,2,4-7",
				option, list, MAX_CPU);
		memset(listed + first, true, last - first + 1);
	} while (*next++);
	while (cpus->count)
		listed[cpus->items[--cpus->count]] = true;
	for (i = 0; i <= MAX_CPU; i++)
		if (listed[i])
			*APPEND(cpus->items, cpus->count) = i;
	return 0;
}

static int add_label(struct labels *labels, const char *option, const char *text)
{
	const char *key = intern_n(text, strcspn(text, "="));

	if (!strchr(text, '=') || !label_key_is_valid(key))
		return fail(
			"%s: '%s' is not KEY=VALUE, with a key of letters, digits and '_' other than 'cause' and 'part'",
			option, text);
	if (!labels_set(labels, key, intern(strchr(text, '=') + 1)))
		return fail("%s: more than %d labels", option, MAX_LABELS);
	return 0;
}

static struct thread_filter *threads_of(struct options *options)
{
	return &options->analysis.selection.threads;
}

static int parse_u32(const char *option, const char *value, uint32_t most, uint32_t *number)
{
	uint64_t count;
	int result = parse_count(option, value, 1, most, &count);

	*number = count;
	return result;
}

static uint32_t next_power_of_two(uint32_t least)
{
	uint32_t power = 1;

	while (power < least)
		power *= 2;
	return power;
}

static int parse_threshold(struct options *options, const char *option, const char *value,
			   uint64_t bare_ns)
{
	uint64_t ns;

	if (parse_duration(option, value, bare_ns, &ns))
		return -1;
	options->live.module.threshold_ns = ns;
	return ns > OFFCPU_MAX_THRESHOLD_NS ? fail("%s: '%s' is more than a day", option, value) :
					      0;
}

int set_pids(struct options *options, const char *option, const char *value)
{
	return parse_list(option, value, add_ids, &threads_of(options)->pids);
}

int set_tids(struct options *options, const char *option, const char *value)
{
	return parse_list(option, value, add_ids, &threads_of(options)->tids);
}

int set_comms(struct options *options, const char *option, const char *value)
{
	return parse_list(option, value, add_comm, &threads_of(options)->comms);
}

int set_cgroup(struct options *options, const char *option, const char *value)
{
	if (threads_of(options)->cgroup)
		return fail("%s is given twice; name a cgroup above both", option);
	threads_of(options)->cgroup = value;
	return *value ? 0 : fail("%s: the path is empty", option);
}

int set_cgroup_of(struct options *options, const char *option, const char *value)
{
	return parse_u32(option, value, MAX_PID, &options->live.cgroup_pid);
}

int set_cpus(struct options *options, const char *option, const char *value)
{
	return add_cpus(&threads_of(options)->cpus, option, value);
}

int set_threshold(struct options *options, const char *option, const char *value)
{
	return parse_threshold(options, option, value, 0);
}

int set_threshold_ms(struct options *options, const char *option, const char *value)
{
	return parse_threshold(options, option, value, NS_PER_MS);
}

int set_threshold_us(struct options *options, const char *option, const char *value)
{
	return parse_threshold(options, option, value, NS_PER_US);
}

int set_max_wait(struct options *options, const char *option, const char *value)
{
	uint64_t ns;

	if (parse_duration(option, value, NS_PER_US, &ns))
		return -1;
	options->live.module.max_wait_ns = ns;
	return ns ? 0 : fail("%s: 0 would leave no wait", option);
}

int set_max_rate(struct options *options, const char *option, const char *value)
{
	return parse_u32(option, value, 100000000, &options->live.module.max_rate);
}

int set_short_waits(struct options *options, const char *option, const char *value)
{
	int index = parse_choice(option, value, "sample|drop");

	options->live.module.flags &= ~OFFCPU_NO_SHORT_WAITS;
	options->live.module.flags |= index ? OFFCPU_NO_SHORT_WAITS : 0;
	return index < 0 ? -1 : 0;
}

int set_states(struct options *options, const char *option, const char *value)
{
	return parse_list(option, value, add_state, &options->live.module.states);
}

int set_focus(struct options *options, const char *option, const char *value)
{
	return add_pattern(&options->analysis.selection.focus, option, value);
}

int set_ignore(struct options *options, const char *option, const char *value)
{
	return add_pattern(&options->analysis.selection.ignore, option, value);
}

int set_wanted_causes(struct options *options, const char *option, const char *value)
{
	return parse_list(option, value, add_string, &options->analysis.selection.causes);
}

int set_cause_table(struct options *options, const char *option, const char *value)
{
	return cause_table_add_file(&options->analysis.causes, value);
}

int set_from(struct options *options, const char *option, const char *value)
{
	return time_option_parse(&options->analysis.selection.from, option, value);
}

int set_to(struct options *options, const char *option, const char *value)
{
	return time_option_parse(&options->analysis.selection.to, option, value);
}

int set_unwind(struct options *options, const char *option, const char *value)
{
	int index = parse_choice(option, value, "none|fp|dwarf");

	options->live.module.user_stack = index;
	return index < 0 ? -1 : 0;
}

int set_runtimes(struct options *options, const char *option, const char *value)
{
	int index = parse_choice(option, value, "auto|none");

	options->live.no_runtimes = index == 1;
	return index < 0 ? -1 : 0;
}

int set_stack_size(struct options *options, const char *option, const char *value)
{
	uint64_t size;

	if (parse_size(option, value, 1024, OFFCPU_MAX_STACK_SIZE, &size))
		return -1;
	options->live.module.stack_size = size;
	options->live.has_stack_size = true;
	return 0;
}

int set_frequency(struct options *options, const char *option, const char *value)
{
	uint32_t hz;

	if (parse_u32(option, value, NS_PER_S / OFFCPU_MIN_PERIOD_NS, &hz))
		return -1;
	options->live.period_ns = NS_PER_S / hz;
	return 0;
}

int set_context(struct options *options, const char *option, const char *value)
{
	return parse_list(option, value, add_context, &options->live.module.context);
}

int set_buffer_size(struct options *options, const char *option, const char *value)
{
	uint64_t size;

	if (parse_size(option, value, OFFCPU_MIN_RING_SIZE, OFFCPU_MAX_RING_SIZE, &size))
		return -1;
	options->live.module.ring_size = next_power_of_two(size);
	return 0;
}

int set_max_threads(struct options *options, const char *option, const char *value)
{
	uint32_t count;

	if (parse_u32(option, value, OFFCPU_MAX_THREADS, &count))
		return -1;
	options->live.module.max_threads = next_power_of_two(count);
	return 0;
}

int set_output(struct options *options, const char *option, const char *value)
{
	return add_string(option, value, &options->output.paths);
}

int set_format(struct options *options, const char *option, const char *value)
{
	const struct view_type *format = view_type_by_name(option, value),
			       *earlier = options->output.format;

	if (!format)
		return -1;
	if (earlier && earlier != format)
		return fail(
			"two formats, %s and %s; to write both, repeat -o with their extensions",
			earlier->name, format->name);
	options->output.format = format;
	return 0;
}

int set_folded(struct options *options, const char *option, const char *value)
{
	return set_format(options, option, "folded");
}

/*
 * A folder without recordings may hold a folder for each host. What cannot be listed is taken for a file,
 * and opening that says what is wrong.
 */
static int add_recordings(struct strings *paths, const char *option, const char *path)
{
	size_t before = paths->count;

	if (!strcmp(path, "-") || !add_folder(paths, path, 1))
		return add_string(option, path, paths);
	return paths->count > before ? 0 :
				       fail("%s: the folder %s has no file named *%s", option, path,
					    raw_view.extension);
}

int set_input(struct options *options, const char *option, const char *value)
{
	size_t before = options->inputs.count;
	int result = add_recordings(&options->inputs, option, value);

	options->reads_many |= options->inputs.count > before + 1;
	return result;
}

int set_baseline(struct options *options, const char *option, const char *value)
{
	if (!strcmp(value, "-"))
		return fail("%s cannot be standard input; name a file", option);
	return add_recordings(&options->baseline.paths, option, value);
}

int set_baseline_from(struct options *options, const char *option, const char *value)
{
	return time_option_parse(&options->baseline.from, option, value);
}

int set_baseline_to(struct options *options, const char *option, const char *value)
{
	return time_option_parse(&options->baseline.to, option, value);
}

int set_weight(struct options *options, const char *option, const char *value)
{
	int index = parse_choice(option, value, "total|sleep|runq|count|latency");

	options->output.view.weight = index < 0 ? WEIGHT_TOTAL : index;
	return index < 0 ? -1 : 0;
}

int set_object(struct options *options, const char *option, const char *value)
{
	return add_string(option, value, &options->analysis.selection.objects);
}

static int add_key(const char *option, const char *item, void *context)
{
	struct view_options *view = context;
	struct buffer keys = { 0 };
	int id = attribute_find(item, strlen(item), USE_IN_BY);
	size_t i = 0;

	if (!strcmp(item, "listener")) {
		view->by_listener = true;
		return 0;
	}
	if (id < 0) {
		attributes_list(&keys, USE_IN_BY, "|");
		fail("%s: '%s' is not one of %s|listener", option, item, buffer_string(&keys));
		buffer_deinit(&keys);
		return -1;
	}
	while (i < view->nr_keys && view->keys[i] != (enum attribute_id)id)
		i++;
	if (i == view->nr_keys)
		view->keys[view->nr_keys++] = id;
	return 0;
}

int set_by(struct options *options, const char *option, const char *value)
{
	return parse_list(option, value, add_key, &options->output.view);
}

int set_top(struct options *options, const char *option, const char *value)
{
	return parse_u32(option, value, 10000, &options->output.view.top);
}

int set_label(struct options *options, const char *option, const char *value)
{
	return add_label(&options->analysis.labels, option, value);
}

int set_unit(struct options *options, const char *option, const char *value)
{
	int index = parse_choice(option, value, "us|ms");

	options->output.view.unit_ns = index ? NS_PER_MS : NS_PER_US;
	return index < 0 ? -1 : 0;
}

int set_unused_count(struct options *options, const char *option, const char *value)
{
	uint32_t count;

	return parse_u32(option, value, UINT32_MAX, &count);
}

int set_interval(struct options *options, const char *option, const char *value)
{
	if (parse_duration(option, value, 0, &options->output.interval_ns))
		return -1;
	options->live.interval_ns = options->output.interval_ns;
	if (options->live.interval_ns < MIN_INTERVAL_NS)
		return fail("%s: '%s' is less than a second", option, value);
	return 0;
}

/* Takes what the report shows too: ":80", "tcp :80" and "unix /run/app.sock". */
static int add_listener(const char *option, const char *item, void *context)
{
	struct strings *listeners = context;
	uint64_t port;

	item = trimmed(item + (starts_with(item, "unix ") ? 5 : starts_with(item, "tcp ") ? 4 : 0));
	if (*item == '@' || strchr(item, '/')) {
		*APPEND(listeners->items, listeners->count) = intern_printf("unix %s", item);
		return 0;
	}
	if (parse_count(option, strrchr(item, ':') ? strrchr(item, ':') + 1 : item, 1, UINT16_MAX,
			&port))
		return -1;
	*APPEND(listeners->items, listeners->count) = intern_printf("tcp :%u", (unsigned int)port);
	return 0;
}

int set_ports(struct options *options, const char *option, const char *value)
{
	return parse_list(option, value, add_listener, &options->analysis.selection.listeners);
}

int set_slower_than(struct options *options, const char *option, const char *value)
{
	uint64_t *ns = &options->analysis.selection.slow_ns;

	if (parse_duration(option, value, 0, ns))
		return -1;
	*ns = max_u64(*ns, 1);
	return 0;
}

int set_trigger(struct options *options, const char *option, const char *value)
{
	uint64_t *ns = &options->trigger.length_ns;

	if (parse_duration(option, value, 0, ns))
		return -1;
	return *ns >= NS_PER_MS && *ns <= OFFCPU_MAX_THRESHOLD_NS ?
		       0 :
		       fail("%s: '%s' is out of range; give from 1ms to 1d", option, value);
}

int set_window(struct options *options, const char *option, const char *value)
{
	if (parse_duration(option, value, 0, &options->trigger.window_ns))
		return -1;
	return options->trigger.window_ns ? 0 : fail("%s is 0; give at least 1ms", option);
}

int set_keep(struct options *options, const char *option, const char *value)
{
	return parse_size(option, value, 1024, MAX_KEEP, &options->output.keep);
}

int set_exec(struct options *options, const char *option, const char *value)
{
	options->output.exec = value;
	return 0;
}
