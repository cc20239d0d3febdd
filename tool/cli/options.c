// SPDX-License-Identifier: GPL-2.0
/* Parses the command line, and refuses options that contradict each other. */
#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "cli/table.h"
#include "cli/units.h"

#define MAX_PID (1U << 22)
#define STATE(name) (1U << OFFCPU_STATE_##name)

struct parser {
	struct options *options;
	char *given[NR_OPTION_IDS]; /* each option as it was spelt */
};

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

static int set_format(struct options *options, const char *option, const char *name)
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
	}
	return result < 0 ? -1 : 0;
}

static int take_option(struct options *options, int id, const char *option, const char *value)
{
	switch (id) {
	case 'p':
		return parse_list(option, value, add_id, &options->pids);
	case 't':
		return parse_list(option, value, add_id, &options->tids);
	case 'o':
		*APPEND(options->paths, options->nr_paths) = value;
		return *value ? 0 : fail("%s: the file name is empty", option);
	case OPT_FORMAT:
		return set_format(options, option, value);
	case 'f':
		return set_format(options, option, "folded");
	}
	return take_capture_option(&options->config, id, option, value);
}

static int take_word(struct options *options, const char *word)
{
	if (!isdigit((unsigned char)*word) && (*word != '.' || !isdigit((unsigned char)word[1])))
		return fail("'%s' is not a number of seconds; to run a command, write: -- %s", word,
			    word);
	if (options->duration_ns)
		return fail("'%s' is a second duration; a list of IDs takes commas, as in -p 1,2",
			    word);
	if (parse_duration("SECONDS", word, NS_PER_S, &options->duration_ns))
		return -1;
	return options->duration_ns ? 0 : fail("SECONDS is 0; leave it out to trace until Ctrl-C");
}

static void describe_to_getopt(struct option *longs, struct buffer *letters)
{
	const struct option_spec *spec;

	/* Words come in their order, and errors are ours to print. */
	buffer_add_text(letters, "-:");
	for (spec = option_specs; spec->help; spec++) {
		if (spec->id)
			*longs++ = (struct option){ spec->name, !!spec->value, NULL, spec->id };
		if (spec->id && spec->id < OPT_NO_CHILDREN)
			buffer_printf(letters, "%c%s", spec->id, spec->value ? ":" : "");
	}
}

/* @word is the argument in which getopt found @id, and @name its long name if that was used. */
static int take(struct parser *parser, int id, const char *word, const char *name)
{
	if (id == 1)
		return take_word(parser->options, optarg);
	if (id == ':')
		return fail("%s needs a value", word);
	if (id == '?' && !starts_with(word, "--"))
		return fail("unknown option '-%c'", optopt);
	if (id == '?' && optopt)
		return fail("%.*s takes no value", (int)strcspn(word, "="), word);
	/* An abbreviation would stop working once another option began like it. */
	if (id == '?' || (name && !starts_with(word + 2, name)))
		return fail("unknown option '%s'", word);
	free(parser->given[id]);
	parser->given[id] = name ? xasprintf("--%s", name) : xasprintf("-%c", id);
	return take_option(parser->options, id, parser->given[id], optarg);
}

static int take_all(struct parser *parser, int argc, char **argv)
{
	struct option longs[NR_OPTION_IDS] = { { 0 } };
	struct buffer letters = { 0 };
	int result = 0, id, index;
	const char *word;

	describe_to_getopt(longs, &letters);
	for (optind = 0; !result;) {
		index = -1;
		word = argv[optind ?: 1];
		id = getopt_long(argc, argv, buffer_text(&letters), longs, &index);
		if (id < 0) {
			if (word && optind == argc)
				result = fail("a command must follow --");
			parser->options->command = optind < argc ? argv + optind : NULL;
			break;
		}
		result = take(parser, id, word, index < 0 ? NULL : longs[index].name);
	}
	buffer_deinit(&letters);
	return result;
}

static int check_conflicts(const struct parser *parser)
{
	static const struct {
		int one, other;
		const char *why;
	} conflicts[] = {
		{ 'u', 'k', "that leaves no thread" },
		{ 'U', 'K', "that leaves no stack" },
		{ 'a', 'p', "trace either everything or some processes" },
		{ 'a', 't', "trace either everything or some threads" },
		{ OPT_THRESHOLD, OPT_OFF_CPU_THRESH, "both set the threshold" },
		{ OPT_THRESHOLD, 'm', "both set the threshold" },
		{ OPT_OFF_CPU_THRESH, 'm', "both set the threshold" },
		{ OPT_MAX_RATE, OPT_THRESHOLD, "a fixed threshold cannot rise" },
		{ OPT_MAX_RATE, OPT_OFF_CPU_THRESH, "a fixed threshold cannot rise" },
		{ OPT_MAX_RATE, 'm', "a fixed threshold cannot rise" },
		{ OPT_MAX_RATE, 'M', "a fixed threshold cannot rise" },
		{ OPT_SHORT_WAITS, 'm', "it always drops shorter waits; use --threshold" },
	};
	char *const *given = parser->given;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(conflicts); i++)
		if (given[conflicts[i].one] && given[conflicts[i].other])
			return fail("%s does not go with %s: %s", given[conflicts[i].one],
				    given[conflicts[i].other], conflicts[i].why);
	return 0;
}

static void apply_flags(const struct parser *parser)
{
	static const struct {
		int id;
		uint32_t flag;
	} flags[] = {
		{ 'k', OFFCPU_NO_USER_THREADS },
		{ 'u', OFFCPU_NO_KERNEL_THREADS },
		{ OPT_NO_CHILDREN, OFFCPU_NO_CHILDREN },
		{ 'U', OFFCPU_NO_KERNEL_STACKS },
		{ 'm', OFFCPU_NO_SHORT_WAITS },
		{ OPT_NO_OPEN_WAITS, OFFCPU_NO_OPEN_WAITS },
	};
	struct options *options = parser->options;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(flags); i++)
		options->config.flags |= parser->given[flags[i].id] ? flags[i].flag : 0;
	options->lines = parser->given[OPT_LINES];
	options->view.delimited = parser->given['d'];
}

static int complete(const struct parser *parser)
{
	struct options *options = parser->options;
	struct offcpu_config *config = &options->config;
	char *const *given = parser->given;
	bool fixed = given[OPT_THRESHOLD] || given[OPT_OFF_CPU_THRESH] || given['m'];

	apply_flags(parser);
	if (given['M'] && !fixed)
		config->threshold_ns = 0;
	if (fixed || given['M'])
		config->max_rate = 0;
	if (given['K'])
		config->user_stack = OFFCPU_USER_NONE;
	config->states = config->states ?: ((1U << OFFCPU_NR_STATES) - 1) & ~STATE(I);
	if (given['p'] || given['t'])
		config->scope = OFFCPU_SCOPE_TARGETS;
	else if (options->command && !given['a'])
		config->scope = OFFCPU_SCOPE_COMMAND;

	if (given['m'] && given['M'] && config->threshold_ns > config->max_wait_ns)
		return fail("%s is more than %s: that leaves no wait", given['m'], given['M']);
	if (given['U'] && config->user_stack == OFFCPU_USER_NONE)
		return fail("%s does not go with --unwind none: that leaves no stack", given['U']);
	if (given['k'] && config->scope == OFFCPU_SCOPE_COMMAND)
		return fail("%s leaves out COMMAND, which is a user process; add -a", given['k']);
	if (given[OPT_NO_CHILDREN] && config->scope == OFFCPU_SCOPE_SYSTEM)
		return fail("--no-children needs -p or a COMMAND");
#ifndef HAVE_LIBDW
	if (options->lines)
		return fail(
			"--lines needs libdw; install libdw-dev or elfutils-devel, and rebuild");
#endif
	return 0;
}

int options_parse(struct options *options, int argc, char **argv)
{
	struct parser parser = { .options = options };
	int result, id;

	*options = (struct options){ .config = {
					     .abi_version = OFFCPU_ABI_VERSION,
					     .threshold_ns = DEFAULT_THRESHOLD_NS,
					     .max_rate = DEFAULT_MAX_RATE,
					     .user_stack = OFFCPU_USER_COPY,
					     .stack_size = DEFAULT_STACK_SIZE,
				     } };
	result = take_all(&parser, argc, argv);
	if (parser.given['h'] || parser.given['V'])
		options->action = parser.given['h'] ? ACTION_HELP : ACTION_VERSION;
	else
		result = result ?: check_conflicts(&parser) ?: complete(&parser);
	for (id = 0; id < NR_OPTION_IDS; id++)
		free(parser.given[id]);
	return result;
}

void options_deinit(struct options *options)
{
	free(options->pids.items);
	free(options->tids.items);
	free(options->paths);
}
