// SPDX-License-Identifier: GPL-2.0
/* The text that the kernel gives. The first byte says which, as an index into parsers[]. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "source/cgroup/choose.h"
#include "source/holders/file_locks.h"
#include "source/holders/tcp_table.h"
#include "symbolize/maps/process.h"
#include "symbolize/name/kernel.h"
#include "target.h"

#define CGROUP "cgroup"

/* Some parsers take several files, which a form feed keeps apart. */
static char *next_file(char **text)
{
	return strsep(text, "\f") ?: "";
}

static void expect_in_order(const struct process *process)
{
	const struct mapping *mapping = process->code.items;
	size_t i;

	for (i = 0; i < process->code.count; i++) {
		expect(mapping[i].start < mapping[i].end);
		expect(!i || mapping[i - 1].end <= mapping[i].start);
	}
}

static bool parse_maps(char *text)
{
	struct processes processes = { 0 };
	struct mmap_event mmap_event = { 0 };
	struct process process = { 0 };

	while (procfs_next_mapping(&text, &mmap_event.line)) {
		expect(!strchr(mmap_event.line.path, '\n'));
		/* So that no file is looked for. */
		mmap_event.line.path = "";
		mmap_event.line.executable = true;
		process_map(&processes, &process, &mmap_event);
		expect(process_mapping(&process, mmap_event.line.start));
		expect(process_mapping(&process, mmap_event.line.end - 1));
	}
	expect_in_order(&process);
	free(process.code.items);
	return process.code.count;
}

static bool parse_stat(char *text)
{
	return procfs_start_stack(text);
}

static bool parse_status(char *text)
{
	struct proc_status status;

	return procfs_parse_status(text, &status);
}

static bool parse_mountinfo_and_cgroup(char *text)
{
	const struct hierarchy *item;
	struct hierarchies all;
	bool found = false;
	const char *path;
	char *folder;
	size_t i;

	hierarchies_parse(&all, next_file(&text));
	for (i = 0; i < all.count; i++) {
		item = &all.items[i];
		path = hierarchy_path_in(item, text ?: "");
		expect(!path || (*path == '/' && !strchr(path, '\n')));
		folder = path ? hierarchy_folder(item, path) : NULL;
		expect(!folder || starts_with(folder, item->mount));
		found |= !!folder;
		free(folder);
	}
	hierarchies_deinit(&all);
	return found;
}

static void write_next(const char *name, char **text)
{
	const char *content = next_file(text);

	mkdir(CGROUP, 0700);
	write_file(name, content, strlen(content));
}

static bool parse_quota(char *text, char *v1_options)
{
	const struct hierarchy hierarchy = { CGROUP, "", v1_options };
	struct limits limits;
	bool throttled;
	bool is_sure;

	write_next(v1_options ? CGROUP "/cpu.cfs_quota_us" : CGROUP "/cpu.max", &text);
	write_next(CGROUP "/cpu.stat", &text);
	limits_init(&limits, LIMIT_CPU, &hierarchy);
	write_next(CGROUP "/cpu.stat", &text);
	/* It ends in the future, which asks for a new reading. */
	throttled = limits_find_cpu_hit(&limits, "/a/b",
					&(struct runq){ 1, 1ULL << 62, (1ULL << 62) + NS_PER_S },
					&is_sure);
	throttled |= !!limits_find_cpu_hit(&limits, "/",
					   &(struct runq){ 1, 0, now_ns() + NS_PER_S }, &is_sure);
	limits_deinit(&limits);
	return throttled;
}

static bool parse_v1_quota(char *text)
{
	return parse_quota(text, ",cpu,");
}

static bool parse_v2_quota(char *text)
{
	return parse_quota(text, NULL);
}

static bool parse_memory_limit(char *text)
{
	const struct hierarchy hierarchy = { CGROUP, "", NULL };
	struct limits limits;
	const char *cgroup;
	bool hit;

	write_next(CGROUP "/memory.max", &text);
	write_next(CGROUP "/memory.events", &text);
	limits_init(&limits, LIMIT_MEMORY, &hierarchy);
	write_next(CGROUP "/memory.events", &text);
	hit = limits_find_memory_hit(&limits, "/a", 0, now_ns() + NS_PER_S, &cgroup);
	limits_deinit(&limits);
	return hit;
}

static bool parse_locks(char *text)
{
	return file_lock_holder(text, 8, makedev(8, 2), 12);
}

static bool parse_tcp(char *text)
{
	struct tcp_entry entry;

	return tcp_parse_entry(text, &entry);
}

static bool parse_procs(char *text)
{
	struct hierarchy hierarchy = { CGROUP, "", ",cpu," };
	struct cgroups cgroups = { .hierarchies = { &hierarchy, 1 } };
	struct chosen_cgroup chosen = { 0 };
	bool found;

	write_next(CGROUP "/cgroup.procs", &text);
	found = succeeded(cgroup_choose(&cgroups, CGROUP, 0, &chosen));
	expect(!found || (chosen.nr_pids && chosen.nr_pids <= OFFCPU_MAX_TARGETS));
	free(chosen.pids);
	return found;
}

static bool look_up(void *text, struct offcpu_symbol *symbol)
{
	strncpy(symbol->text, next_file(text), sizeof(symbol->text) - 1);
	return true;
}

/* The module names kernel addresses, so /proc/kallsyms and /proc/modules are never read. */
static bool parse_symbols(char *text)
{
	static const uint64_t addresses[] = { 10, 20, 30, 40, 50, 60 };
	const struct calls calls = { addresses, ARRAY_SIZE(addresses) };
	struct kernel_names names = { { look_up, &text } };
	bool named = kernel_stack(&names, &calls, KERNEL_RUNNING)->frames[0].has_symbol;
	int when;

	for (when = 0; when < NR_KERNEL_STACK_KINDS; when++)
		expect(kernel_stack(&names, &calls, when)->count <= calls.count);
	kernel_names_deinit(&names);
	return named;
}

static const struct {
	bool (*parse)(char *text);
	const char *seed;
} parsers[] = {
	{ parse_maps, "00400000-00452000 r-xp 00001000 08:02 173521     /usr/bin/a b (deleted)\n"
		      "00410000-00420000 rwxp 00000000 00:00 0\n"
		      "ffffffffff600000-ffffffffff601000 --xp 00000000 00:00 0  [vsyscall]\n" },
	{ parse_stat,
	  "7 (a) b) S 1 7 7 0 -1 4194560 9 0 0 0 1 2 0 0 20 0 1 0 5 9 3 99 1 2 1407 0\n" },
	{ parse_status, "Name:\ta\nState:\tS (sleeping)\nTgid:\t7\nPPid:\t1\nUid:\t1\t2\t3\t4\n"
			"NStgid:\t7\t1\nVmSize:\t 8 kB\nThreads:\t2\nvoluntary_ctxt_switches:\t3\n"
			"nonvoluntary_ctxt_switches:\t4\n" },
	{ parse_mountinfo_and_cgroup,
	  "2 1 0:2 / /cg/cpu,cpuacct rw shared:3 - cgroup none rw,cpu,cpuacct\n"
	  "4 1 0:4 / /cg/systemd rw - cgroup none rw,name=systemd\n"
	  "5 1 0:5 /docker /cg/a\\040b rw - cgroup2 none rw\n"
	  "\f4:cpu,cpuacct:/a:b\n1:name=systemd:/\n0::/docker/c\n" },
	{ parse_v1_quota, "50000\n\fnr_periods 1\nthrottled_time 5\n"
			  "\fnr_periods 2\nthrottled_time 9000000000000000000\n" },
	{ parse_v2_quota, "50000 100000\n\fusage_usec 1\nthrottled_usec 5\n"
			  "\fusage_usec 2\nthrottled_usec 9000000000000000\n" },
	{ parse_memory_limit, "67108864\n\flow 0\nhigh 0\nmax 1\n\flow 0\nhigh 0\nmax 9\n" },
	{ parse_locks, "1: POSIX  ADVISORY  WRITE 7 08:02:12 0 EOF\n"
		       "1: -> POSIX  ADVISORY  READ 8 08:02:12 5 9\n" },
	{ parse_tcp,
	  "   0: 0100007F:1BBC 0100007F:A2C4 01 00000000:00000001 00:00000000 00000000     0        0 812 1\n" },
	{ parse_procs, "1\n20\n300\n" },
	{ parse_symbols,
	  "f+0x1/0x9\fg+0x1f/0x80 [offcpu]\f__schedule+0x2/0x9\fperf_swevent_hrtimer+0x0/0x9\fel1_irq+0x1/0x9\f0xffff\ftry_to_wake_up+0x1/0x9\f__do_softirq+0x1/0x9\fdo_IRQ+0x1/0x9" },
};

static bool seed(size_t index, struct buffer *input)
{
	if (index < ARRAY_SIZE(parsers))
		buffer_printf(input, "%c%s", (int)index, parsers[index].seed);
	return index < ARRAY_SIZE(parsers);
}

static bool run(const char *input, size_t size)
{
	char *text = text_of(input, size);
	bool understood = size &&
			  parsers[(unsigned char)*text % ARRAY_SIZE(parsers)].parse(text + 1);

	free(text);
	return understood;
}

const struct target proc_target = { "proc", seed, run };
