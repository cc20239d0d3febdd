// SPDX-License-Identifier: GPL-2.0
/* How the clocks of several hosts were corrected. */
#include "view/report/layout.h"
#include "view/report/report.h"

#define MAX_NAMED 5

static uint64_t size_of(const struct host *host)
{
	return host->ahead_ns < 0 ? -(uint64_t)host->ahead_ns : (uint64_t)host->ahead_ns;
}

void report_print_clocks(struct report *report)
{
	const struct profile_start *start = &report->view.start;
	const struct host *host, *end = start->hosts + start->nr_hosts;
	size_t nr_moved = 0, nr_unknown = 0;
	struct buffer text = { 0 };
	uint64_t most_ns = 0;

	if (!start->nr_hosts)
		return;
	for (host = start->hosts; host < end; host++) {
		nr_unknown += !host->is_aligned;
		if (!size_of(host))
			continue;
		if (nr_moved++ < MAX_NAMED)
			buffer_printf(&text, "%s %s was %s %s",
				      text.size ? "," : ", now corrected:", host->name,
				      human_time(size_of(host)).text,
				      host->ahead_ns > 0 ? "ahead" : "behind");
		else
			most_ns = max_u64(most_ns, size_of(host));
	}
	if (nr_moved > MAX_NAMED)
		buffer_printf(&text, ", and %zu more were off by up to %s", nr_moved - MAX_NAMED,
			      human_time(most_ns).text);
	buffer_add_string(&text, text.size ? "." : nr_unknown ? ":" : ": they agree.");
	if (nr_unknown)
		buffer_printf(&text, " %zu of the %zu hosts had no call to check their clocks by.",
			      nr_unknown, start->nr_hosts);
	layout_line(&report->view, STYLE_PLAIN, 2, "CLOCKS%s", buffer_string(&text));
	buffer_deinit(&text);
}
