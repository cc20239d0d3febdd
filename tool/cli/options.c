// SPDX-License-Identifier: GPL-2.0
/* Goes through the words of the command line. */
#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/parser.h"
#include "cli/units.h"

struct reading {
	struct options *options;
	char *given[NR_OPTION_IDS]; /* each option as it was spelt */
};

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
static int take(struct reading *reading, int id, const char *word, const char *name)
{
	if (id == 1)
		return take_word(reading->options, optarg);
	if (id == ':')
		return fail("%s needs a value", word);
	if (id == '?' && !starts_with(word, "--"))
		return fail("unknown option '-%c'", optopt);
	if (id == '?' && optopt)
		return fail("%.*s takes no value", (int)strcspn(word, "="), word);
	/* An abbreviation would stop working once another option began like it. */
	if (id == '?' || (name && !starts_with(word + 2, name)))
		return fail("unknown option '%s'", word);
	free(reading->given[id]);
	reading->given[id] = name ? xasprintf("--%s", name) : xasprintf("-%c", id);
	return take_value(reading->options, id, reading->given[id], optarg);
}

static int take_all(struct reading *reading, int argc, char **argv)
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
			reading->options->command = optind < argc ? argv + optind : NULL;
			break;
		}
		result = take(reading, id, word, index < 0 ? NULL : longs[index].name);
	}
	buffer_deinit(&letters);
	return result;
}

int options_parse(struct options *options, int argc, char **argv)
{
	struct reading reading = { .options = options };
	int result, id;

	*options = (struct options){ .config = {
					     .abi_version = OFFCPU_ABI_VERSION,
					     .threshold_ns = DEFAULT_THRESHOLD_NS,
					     .max_rate = DEFAULT_MAX_RATE,
					     .user_stack = OFFCPU_USER_COPY,
					     .stack_size = DEFAULT_STACK_SIZE,
				     } };
	options->output.view = (struct view_options){ .unit_ns = NS_PER_US, .top = DEFAULT_TOP };
	result = take_all(&reading, argc, argv);
	if (reading.given['h'] || reading.given['V'])
		options->action = reading.given['h'] ? ACTION_HELP : ACTION_VERSION;
	else
		result = result ?: options_complete(options, reading.given);
	for (id = 0; id < NR_OPTION_IDS; id++)
		free(reading.given[id]);
	return result;
}

void options_deinit(struct options *options)
{
	selection_deinit(&options->selection);
	cause_table_deinit(&options->causes);
	free(options->inputs.items);
	free(options->output.paths.items);
}
