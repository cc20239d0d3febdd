// SPDX-License-Identifier: GPL-2.0
/* The table of options, --help and --version. */
#include <string.h>

#include "cli/options.h"
#include "cli/table.h"

#define HELP_COLUMN 30

const struct option_spec option_specs[] = {
	{ 0, NULL, NULL, "Which threads (default: all but the idle tasks and this program)" },
	{ 'a', "all", NULL, "the whole system, even with a COMMAND" },
	{ 'p', "pid", "PID,...", "these processes, their threads and descendants" },
	{ 't', "tid", "TID,...", "these threads" },
	{ OPT_NO_CHILDREN, "no-children", NULL, "leave descendants out" },
	{ 'u', "user-threads-only", NULL, "no kernel threads" },
	{ 'k', "kernel-threads-only", NULL, "no user threads" },

	{ 0, NULL, NULL, "Which waits" },
	{ OPT_THRESHOLD, "threshold", "DUR",
	  "record each wait of at least DUR, and sample\nshorter ones by their time; 0 records all" },
	{ OPT_OFF_CPU_THRESH, "off-cpu-thresh", "MS", "the same, as perf spells it" },
	{ OPT_MAX_RATE, "max-rate", "N",
	  "without --threshold it is 10ms, and rises to\nkeep to N records a second (default 5000)" },
	{ OPT_SHORT_WAITS, "short-waits", "sample|drop", "what to do below it (default sample)" },
	{ 'm', "min-block-time", "US", "only waits of at least US microseconds" },
	{ 'M', "max-block-time", "US", "only waits of at most US microseconds" },
	{ OPT_STATE, "state", "LIST",
	  "S sleeping, D uninterruptible, IO in iowait,\nR preempted, T stopped, I idle kernel worker\n(default: all but I)" },
	{ OPT_NO_OPEN_WAITS, "no-open-waits", NULL,
	  "leave out waits that began before the trace\nor outlast it" },

	{ 0, NULL, NULL, "Stacks" },
	{ OPT_UNWIND, "unwind", "dwarf|fp|none",
	  "user stacks by unwind table (default), by\nframe pointer, or not at all" },
	{ OPT_STACK_SIZE, "stack-size", "BYTES", "the most of a stack to copy (default 64K)" },
	{ 'U', "user-stacks-only", NULL, "no kernel stacks" },
	{ 'K', "kernel-stacks-only", NULL, "no user stacks" },
	{ OPT_LINES, "lines", NULL, "add source lines and inlined functions" },

	{ 0, NULL, NULL, "Output" },
	{ 'o', "output", "FILE", "write FILE, in the format of its extension;\nmay be repeated" },
	{ OPT_FORMAT, "format", "NAME", "one of the formats below (default script)" },
	{ 'f', "folded", NULL, "--format folded" },
	{ 'd', "delimited", NULL, "put \"-\" between user and kernel frames" },
	{ OPT_BUFFER_SIZE, "buffer-size", "BYTES",
	  "each CPU's ring (default 8M, less on many CPUs)" },
	{ 'h', "help", NULL, "show this" },
	{ 'V', "version", NULL, "show the version and what is built in" },
	{ 0 }
};

static const char introduction[] =
	"Shows where threads wait while they are off the CPU, for how long and for whom.\n"
	"\n"
	"Examples:\n"
	"  sudo offcpu-read > out.txt               the whole system, until Ctrl-C\n"
	"  sudo offcpu-read -p 1234 10 > out.txt    one process, for 10 seconds\n"
	"  sudo offcpu-read -f -- make > out.folded one command, for flamegraph.pl\n"
	"  sudo offcpu-read --state D -m 100ms      stalls of 100 ms or more, as they end\n"
	"  sudo offcpu-read -o waits.jsonl 5        JSON, with each thread's exact totals\n"
	"\n"
	"Usage: offcpu-read [OPTIONS] [SECONDS] [-- COMMAND [ARG...]]\n";

static void print_option(FILE *out, const struct option_spec *spec)
{
	const char *line = spec->help;
	int used;

	used = spec->id < OPT_NO_CHILDREN ? fprintf(out, "  -%c, ", spec->id) : fprintf(out, "  ");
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
		if (spec->id)
			print_option(out, spec);
		else
			fprintf(out, "\n%s:\n", spec->help);
	}
	fputs("\nFormats:\n", out);
	for (type = view_types; *type; type++)
		fprintf(out, "  %-8s%-13s%s\n", (*type)->name, (*type)->extension ?: "",
			(*type)->help);
	fputs("\nDurations take a unit (500us, 10ms, 1.5s), and sizes K or M.\n"
	      "Exit status: 0; 1 for a failure; 2 for wrong usage; else COMMAND's own.\n",
	      out);
}

void print_version(FILE *out)
{
	fprintf(out, "offcpu-read %s (ABI %d)\n", OFFCPU_RELEASE, OFFCPU_ABI_VERSION);
	fprintf(out, "with: libelf libunwind%s\n", BUILT_WITH);
	if (*BUILT_WITHOUT)
		fprintf(out, "without:%s\n", BUILT_WITHOUT);
}
