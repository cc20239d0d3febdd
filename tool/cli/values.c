// SPDX-License-Identifier: GPL-2.0
/* Takes each option's value, without a look at the other options. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/parser.h"
#include "cli/pattern.h"
#include "cli/units.h"
#include "util/map.h"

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

static int add_state(const char *option, const char *item, void *context)
{
	static const uint32_t bits[] = {
		STATE(S), STATE(D) | STATE(IO), STATE(IO), STATE(R), STATE(T), STATE(I), STATE(R),
		STATE(S), STATE(D) | STATE(IO)
	};
	int index = parse_choice(option, item, "S|D|IO|R|T|I|0|1|2");

	if (index < 0)
		return -1;
	*(uint32_t *)context |= bits[index];
	return 0;
}

static int add_comm(const char *option, const char *item, void *context)
{
	struct texts *comms = context;

	if (!*item)
		return fail("%s: a name is empty", option);
	if (comms->count == OFFCPU_MAX_COMMS)
		return fail("%s: more than %d names", option, OFFCPU_MAX_COMMS);
	*APPEND(comms->items, comms->count) = intern_n(item, strnlen(item, OFFCPU_COMM_SIZE - 1));
	return 0;
}

static int add_text(const char *option, const char *item, void *context)
{
	struct texts *texts = context;

	*APPEND(texts->items, texts->count) = intern(item);
	return *item ? 0 : fail("%s: the name is empty", option);
}

static int add_context(const char *option, const char *item, void *context)
{
	struct buffer choices = { 0 };
	int index;

	for (index = 0; index < OFFCPU_NR_CONTEXTS; index++)
		buffer_printf(&choices, "%s%s", index ? "|" : "", context_specs[index].option);
	index = parse_choice(option, item, buffer_text(&choices));
	buffer_deinit(&choices);
	if (index < 0)
		return -1;
	*(uint32_t *)context |= 1U << index;
	return 0;
}

static bool take_cpu(const char **text, unsigned long *cpu)
{
	bool good = isdigit((unsigned char)**text);

	*cpu = strtoul(*text, (char **)text, 10);
	return good && *cpu <= MAX_CPU;
}

static int add_cpus(struct ids *cpus, const char *option, const char *list)
{
	bool listed[MAX_CPU + 1] = { false }, good;
	unsigned long first, last;
	const char *next = list;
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

static int set_threshold(struct offcpu_config *config, const char *option, const char *value,
			 uint64_t bare_ns)
{
	uint64_t ns;

	if (parse_duration(option, value, bare_ns, &ns))
		return -1;
	config->threshold_ns = ns;
	return ns > OFFCPU_MAX_THRESHOLD_NS ? fail("%s: '%s' is more than a day", option, value) :
					      0;
}

static int set_format(struct output_options *options, const char *option, const char *name)
{
	const struct view_type *format = view_type_by_name(option, name);

	if (!format)
		return -1;
	if (options->format && options->format != format)
		return fail(
			"two formats, %s and %s; to write both, repeat -o with their extensions",
			options->format->name, format->name);
	options->format = format;
	return 0;
}

/* Options that are more than a flag, and go to the module. */
static int take_capture_option(struct offcpu_config *config, int id, const char *option,
			       const char *value)
{
	uint64_t number = 0;
	int result = 0;

	switch (id) {
	case OPT_THRESHOLD:
		return set_threshold(config, option, value, 0);
	case OPT_OFF_CPU_THRESH:
		return set_threshold(config, option, value, NS_PER_MS);
	case 'm':
		return set_threshold(config, option, value, NS_PER_US);
	case 'M':
		result = parse_duration(option, value, NS_PER_US, &number);
		config->max_wait_ns = number;
		return result ?: number ? 0 : fail("%s: 0 would leave no wait", option);
	case OPT_MAX_RATE:
		result = parse_count(option, value, 1, 100000000, &number);
		config->max_rate = number;
		break;
	case OPT_SHORT_WAITS:
		result = parse_choice(option, value, "sample|drop");
		config->flags = (config->flags & ~OFFCPU_NO_SHORT_WAITS) |
				(result ? OFFCPU_NO_SHORT_WAITS : 0);
		break;
	case OPT_STATE:
		return parse_list(option, value, add_state, &config->states);
	case OPT_CONTEXT:
		return parse_list(option, value, add_context, &config->context);
	case OPT_UNWIND:
		result = parse_choice(option, value, "none|fp|dwarf");
		config->user_stack = result;
		break;
	case OPT_STACK_SIZE:
		result = parse_size(option, value, 1024, OFFCPU_MAX_STACK_SIZE, &number);
		config->stack_size = number;
		break;
	case OPT_BUFFER_SIZE:
		result = parse_size(option, value, OFFCPU_MIN_RING_SIZE, OFFCPU_MAX_RING_SIZE,
				    &number);
		for (config->ring_size = OFFCPU_MIN_RING_SIZE;
		     !result && config->ring_size < number;)
			config->ring_size *= 2;
		break;
	case OPT_MAX_THREADS:
		result = parse_count(option, value, 1, OFFCPU_MAX_THREADS, &number);
		for (config->max_threads = 1; !result && config->max_threads < number;)
			config->max_threads *= 2;
		break;
	}
	return result < 0 ? -1 : 0;
}

static int take_selection_option(struct selection *selection, int id, const char *option,
				 const char *value)
{
	switch (id) {
	case 'p':
		return parse_list(option, value, add_id, &selection->pids);
	case 't':
		return parse_list(option, value, add_id, &selection->tids);
	case 'C':
		return add_cpus(&selection->cpus, option, value);
	case OPT_COMM:
		return parse_list(option, value, add_comm, &selection->comms);
	case OPT_CGROUP:
		if (selection->cgroup)
			return fail("%s is given twice; name a cgroup above both", option);
		selection->cgroup = value;
		return *value ? 0 : fail("%s: the path is empty", option);
	case OPT_FOCUS:
		return add_pattern(&selection->focus, option, value);
	case OPT_IGNORE:
		return add_pattern(&selection->ignore, option, value);
	case OPT_CAUSE:
		return parse_list(option, value, add_text, &selection->causes);
	case OPT_FROM:
		return moment_parse(&selection->from, option, value);
	case OPT_TO:
		return moment_parse(&selection->to, option, value);
	}
	return 0;
}

static int take_output_option(struct output_options *output, int id, const char *option,
			      const char *value)
{
	uint64_t number = 0;
	int result = 0;

	switch (id) {
	case 'o':
		return add_text(option, value, &output->paths);
	case OPT_FORMAT:
		return set_format(output, option, value);
	case 'f':
		return set_format(output, option, "folded");
	case OPT_WEIGHT:
		result = parse_choice(option, value, "total|sleep|runq|count|latency");
		output->view.weight = result < 0 ? WEIGHT_TOTAL : result;
		break;
	case OPT_UNIT:
		result = parse_choice(option, value, "us|ms");
		output->view.unit_ns = result ? NS_PER_MS : NS_PER_US;
		break;
	case OPT_TOP:
		result = parse_count(option, value, 1, 10000, &number);
		output->view.top = number;
		break;
	case OPT_INTERVAL:
		result = parse_duration(option, value, 0, &output->interval_ns);
		if (!result && output->interval_ns < MIN_INTERVAL_NS)
			return fail("%s: '%s' is less than a second", option, value);
		break;
	case OPT_KEEP:
		return parse_size(option, value, 1024, MAX_KEEP, &output->keep);
	case OPT_EXEC:
		output->exec = value;
		break;
	}
	return result < 0 ? -1 : 0;
}

static int take_other_option(struct options *options, int id, const char *option, const char *value)
{
	uint64_t number = 0;
	int result = 0;

	switch (id) {
	case 'i':
		return add_text(option, value, &options->inputs);
	case 'F':
		result = parse_count(option, value, 1, NS_PER_S / OFFCPU_MIN_PERIOD_NS, &number);
		options->period_ns = NS_PER_S / (number ?: 1);
		break;
	case OPT_CGROUP_OF:
		result = parse_count(option, value, 1, MAX_PID, &number);
		options->cgroup_pid = number;
		break;
	case OPT_CAUSES:
		return cause_table_add_file(&options->causes, value);
	case OPT_LABEL:
		return add_label(&options->labels, option, value);
	case OPT_STACK_STORAGE_SIZE:
		return parse_count(option, value, 1, UINT32_MAX, &number);
	}
	return result;
}

int take_value(struct options *options, int id, const char *option, const char *value)
{
	if (take_capture_option(&options->config, id, option, value) ||
	    take_selection_option(&options->selection, id, option, value) ||
	    take_output_option(&options->output, id, option, value))
		return -1;
	return take_other_option(options, id, option, value);
}
