// SPDX-License-Identifier: GPL-2.0
/* --help, --version and --list-options. */
#include <string.h>

#include "cli/parser.h"

#define HELP_COLUMN 30

static const char introduction[] =
	"Shows where threads wait while they are off the CPU, for how long and for whom.\n"
	"\n"
	"Examples:\n"
	"  sudo offcpu-read -p 1234 10            why one process waits, over 10 seconds\n"
	"  sudo offcpu-read > out.txt             each wait on the system, until Ctrl-C\n"
	"  sudo offcpu-read --live                what waits right now, like top\n"
	"  sudo offcpu-read -o wait.html -- make  one command, as a page to explore\n"
	"  sudo offcpu-read --wakers --comm java  who ends its waits, and where\n"
	"  sudo offcpu-read --why -o night.offcpu 8h           record now,\n"
	"  offcpu-read -i night.offcpu --from 3:10 --to 3:12   and look later\n"
	"  sudo offcpu-read --baseline night.offcpu 30         what has got worse\n"
	"\n"
	"Usage: offcpu-read [OPTIONS] [SECONDS] [-- COMMAND [ARG...]]\n";

static void print_option(FILE *out, const struct option_spec *spec)
{
	const char *line = spec->help;
	int used;

	used = spec->letter ? fprintf(out, "  -%c, ", spec->letter) : fprintf(out, "  ");
	used += fprintf(out, "--%s%s%s", spec->name, spec->value ? " " : "", spec->value ?: "");
	for (; line; line = strchr(line, '\n'), line += !!line, used = 0)
		fprintf(out, "%*s%.*s\n", HELP_COLUMN - used, "", (int)strcspn(line, "\n"), line);
}

void print_help(FILE *out)
{
	const struct view_type *const *type;
	const struct option_spec *spec;

	fputs(introduction, out);
	for (spec = option_specs; spec->help; spec++) {
		if (spec->name)
			print_option(out, spec);
		else
			fprintf(out, "\n%s:\n", spec->help);
	}
	fputs("\nFormats:\n", out);
	for (type = view_types; *type; type++)
		fprintf(out, "  %-10s%-13s%s\n", (*type)->name, (*type)->extension ?: "",
			(*type)->help);
	fputs("\nDurations take a unit (500us, 10ms, 1.5s), and sizes K, M or G.\n"
	      "Exit status: 0; 1 for a failure; 2 for wrong usage; else COMMAND's own.\n",
	      out);
}

static void print_spelling(FILE *out, const struct option_spec *spec, const char *dashes,
			   const char *name)
{
	const char *completion = spec->completion ?: spec->value ? "<any>" : "";
	const struct view_type *const *type;
	struct buffer words = { 0 };

	if (!strcmp(completion, COMPLETE_FORMAT))
		for (type = view_types; *type; type++)
			buffer_printf(&words, "%s%s", words.size ? " " : "", (*type)->name);
	else if (!strcmp(completion, COMPLETE_KEY))
		attributes_list(&words, USE_IN_BY, " ");
	else
		buffer_add_string(&words, completion);
	fprintf(out, "%s%s%s%s\n", dashes, name, *completion ? " " : "", buffer_string(&words));
	buffer_deinit(&words);
}

void print_options(FILE *out)
{
	const struct option_spec *spec;

	for (spec = option_specs; spec->help; spec++) {
		if (spec->letter)
			print_spelling(out, spec, "-", (char[]){ spec->letter, '\0' });
		if (spec->name)
			print_spelling(out, spec, "--", spec->name);
	}
}

void print_version(FILE *out)
{
	fprintf(out, "offcpu-read %s (ABI %d)\n", OFFCPU_RELEASE, OFFCPU_ABI_VERSION);
	fprintf(out, "with: libelf libunwind%s\n", BUILT_WITH);
	if (*BUILT_WITHOUT)
		fprintf(out, "without:%s\n", BUILT_WITHOUT);
}
