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
	{ OPT_COMM, "comm", "NAME,...", "threads or processes of these names" },
	{ OPT_CGROUP, "cgroup", "PATH", "this cgroup's subtree: a service or container" },
	{ OPT_CGROUP_OF, "cgroup-of", "PID", "the same, of this process's cgroup" },
	{ 'C', "cpu", "CPUS", "waits that end on these CPUs, like 0,2,4-7" },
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
	{ OPT_FOCUS, "focus", "RE", "only those with a frame that matches RE" },
	{ OPT_IGNORE, "ignore", "RE", "only those without one" },
	{ OPT_CAUSE, "cause", "LIST",
	  "only these causes: disk, fsync, page-fault,\nreclaim, lock, network, pipe, child, sleep, cpu,\nthrottled, stopped, idle, other, on-cpu" },
	{ OPT_NO_IDLE, "no-idle", NULL, "leave out waiting for work to arrive" },
	{ OPT_CAUSES, "causes", "FILE", "try these lines before the table of causes" },
	{ OPT_LIST_CAUSES, "list-causes", NULL, "print the built-in table of causes" },
	{ OPT_FROM, "from", "TIME",
	  "from a time of day, like 14:03:07, or an offset\ninto the trace, like 90s" },
	{ OPT_TO, "to", "TIME", "until one" },

	{ 0, NULL, NULL, "Stacks" },
	{ OPT_UNWIND, "unwind", "dwarf|fp|none",
	  "user stacks by unwind table (default), by\nframe pointer, or not at all" },
	{ OPT_STACK_SIZE, "stack-size", "BYTES", "the most of a stack to copy (default 64K)" },
	{ 'U', "user-stacks-only", NULL, "no kernel stacks" },
	{ 'K', "kernel-stacks-only", NULL, "no user stacks" },
	{ OPT_LINES, "lines", NULL, "add source lines and inlined functions" },

	{ 0, NULL, NULL, "More to capture" },
	{ OPT_WAKERS, "wakers", NULL, "the stacks of whatever ends each sleep" },
	{ OPT_WALL, "wall", NULL, "on-CPU samples too, weighted in the same unit" },
	{ 'F', "frequency", "HZ", "how many of those a second (default 99)" },
	{ OPT_CONTEXT, "context", "load,freq,idle", "the machine's state at each end of a wait" },
	{ OPT_BUFFER_SIZE, "buffer-size", "BYTES",
	  "each CPU's ring (default 8M, less on many CPUs)" },
	{ OPT_MAX_THREADS, "max-threads", "N",
	  "room for traced threads (default 32768, or\nthree times those that are there)" },

	{ 0, NULL, NULL, "Output" },
	{ 'o', "output", "FILE", "write FILE, in the format of its extension;\nmay be repeated" },
	{ OPT_FORMAT, "format", "NAME",
	  "one of the formats below (default: report on a\nterminal, else script)" },
	{ 'i', "input", "FILE",
	  "read a recording, with no need of root or the\nmodule; may be repeated" },
	{ OPT_WEIGHT, "weight", "NAME",
	  "what to add up: total (default), sleep, runq,\ncount, or latency, which samples the CPUs and\nshows what makes a job take long" },
	{ OPT_TOP, "top", "N", "rows in each list of the report (default 5)" },
	{ OPT_LABEL, "label", "KEY=VALUE", "tag the output; may be repeated" },
	{ 'f', "folded", NULL, "--format folded" },
	{ 'd', "delimited", NULL, "put \"-\" between user and kernel frames" },
	{ OPT_UNIT, "unit", "us|ms", "of folded output (default us)" },
	{ 's', "offset", NULL, "add offsets to the frames of --format bcc" },
	{ OPT_STACK_STORAGE_SIZE, "stack-storage-size", "N",
	  "accepted for BCC's sake, and not needed" },

	{ 0, NULL, NULL, "Always on" },
	{ OPT_INTERVAL, "interval", "DUR",
	  "finish an output each DUR, without a gap; each\nfile's name gets its time" },
	{ OPT_KEEP, "keep", "SIZE", "delete the oldest of those files beyond SIZE" },
	{ OPT_EXEC, "exec", "PROGRAM", "run PROGRAM FILE on each finished file" },

	{ 0, NULL, NULL, "Help" },
	{ 'h', "help", NULL, "show this" },
	{ 'V', "version", NULL, "show the version and what is built in" },
	{ 0 }
};

static const char introduction[] =
	"Shows where threads wait while they are off the CPU, for how long and for whom.\n"
	"\n"
	"Examples:\n"
	"  sudo offcpu-read -p 1234 10            why one process waits, over 10 seconds\n"
	"  sudo offcpu-read > out.txt             each wait on the system, until Ctrl-C\n"
	"  sudo offcpu-read -o wait.html -- make  one command, as a flame graph\n"
	"  sudo offcpu-read --wakers --comm java  who ends its waits, and where\n"
	"  sudo offcpu-read -o night.offcpu 8h    record now,\n"
	"  offcpu-read -i night.offcpu --from 3:10 --to 3:12   and look later\n"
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
	fputs("\nDurations take a unit (500us, 10ms, 1.5s), and sizes K, M or G.\n"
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
