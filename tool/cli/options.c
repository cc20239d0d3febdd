// SPDX-License-Identifier: GPL-2.0
/* Goes through the words of the command line. */
#include <assert.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/words.h"

/* getopt gives an option without a letter as this plus its row. */
#define FIRST_LONG_ID 256

const char *given(const struct parser_state *state, const char *name)
{
	size_t row = 0;

	while (row < nr_option_specs && strcmp(option_specs[row].name ?: "", name) != 0)
		row++;
	assert(row < nr_option_specs);
	return state->given[row];
}

static int id_of(const struct option_spec *spec)
{
	return spec->letter ?: FIRST_LONG_ID + (int)(spec - option_specs);
}

static void describe_to_getopt(struct option *longs, struct buffer *letters)
{
	const struct option_spec *spec;

	/* Tell getopt to keep the order of the arguments, and to print no errors itself. */
	buffer_add_string(letters, "-:");
	for (spec = option_specs; spec->help; spec++) {
		if (spec->name)
			*longs++ = (struct option){ spec->name, !!spec->value, NULL, id_of(spec) };
		if (spec->letter)
			buffer_printf(letters, "%c%s", spec->letter, spec->value ? ":" : "");
	}
}

static int take_option(struct parser_state *state, int id, bool by_name)
{
	const struct option_spec *spec = option_specs;
	char **spelling;

	while (id_of(spec) != id)
		spec++;
	state->list_spec = spec->takes_more ? spec : NULL;
	spelling = &state->given[spec - option_specs];
	free(*spelling);
	*spelling = by_name ? xasprintf("--%s", spec->name) : xasprintf("-%c", id);
	state->options->live.module.flags |= spec->module_flag;
	if (spec->sets_true)
		*(bool *)((char *)state->options + spec->sets_true) = true;
	return spec->set ? spec->set(state->options, *spelling, optarg) : 0;
}

/* @word is the argument in which getopt found @id, and @name its long name if that was used. */
static int take(struct parser_state *state, int id, const char *word, const char *name)
{
	if (id == 1)
		return take_word(state, optarg);
	if (id == ':')
		return fail("%s needs a value", word);
	if (id == '?' && !starts_with(word, "--"))
		return fail("unknown option '-%c'", optopt);
	if (id == '?' && optopt)
		return fail("%.*s takes no value", (int)strcspn(word, "="), word);
	/* An abbreviation would stop working once another option began like it. */
	if (id == '?' || (name && !starts_with(word + 2, name)))
		return fail("unknown option '%s'", word);
	return take_option(state, id, name);
}

static int take_all(struct parser_state *state, int argc, char **argv)
{
	struct option *longs = xzalloc((nr_option_specs + 1) * sizeof(*longs));
	struct buffer letters = { 0 };
	int result = 0, id, index;
	const char *word;

	describe_to_getopt(longs, &letters);
	for (optind = 0; !result;) {
		index = -1;
		word = argv[optind ?: 1];
		id = getopt_long(argc, argv, buffer_string(&letters), longs, &index);
		if (id < 0) {
			if (word && optind == argc)
				result = fail("a command must follow --");
			state->options->live.command = optind < argc ? argv + optind : NULL;
			break;
		}
		result = take(state, id, word, index < 0 ? NULL : longs[index].name);
	}
	buffer_deinit(&letters);
	free(longs);
	return result;
}

/* --causes may come after --cause, so this waits until all options are taken. */
static void respell_causes(struct analysis_config *analysis)
{
	struct strings *wanted = &analysis->selection.causes;
	size_t i;

	for (i = 0; i < wanted->count; i++)
		wanted->items[i] = cause_table_spelling(&analysis->causes, wanted->items[i]);
}

int options_parse(struct options *options, int argc, char **argv)
{
	struct parser_state state = { options, xzalloc(nr_option_specs * sizeof(char *)) };
	size_t row;
	int result;

	*options = (struct options){ .live.threads = &options->analysis.selection.threads };
	options->live.module = (struct offcpu_config){
		.abi_version = OFFCPU_ABI_VERSION,
		.threshold_ns = DEFAULT_THRESHOLD_NS,
		.max_rate = DEFAULT_MAX_RATE,
		.user_stack = OFFCPU_USER_COPY,
		.stack_size = DEFAULT_STACK_SIZE,
	};
	options->output.view = (struct view_options){ .unit_ns = NS_PER_US, .top = DEFAULT_TOP };
	result = take_all(&state, argc, argv);
	respell_causes(&options->analysis);
	if (given(&state, "help") || given(&state, "version"))
		options->action = given(&state, "help") ? ACTION_HELP : ACTION_VERSION;
	else
		result = result ?: finish_words(&state) ?: options_combine(&state);
	for (row = 0; row < nr_option_specs; row++)
		free(state.given[row]);
	free(state.given);
	return result;
}

void options_deinit(struct options *options)
{
	selection_deinit(&options->analysis.selection);
	cause_table_deinit(&options->analysis.causes);
	free(options->inputs.items);
	free(options->baseline.paths.items);
	free(options->output.paths.items);
}
