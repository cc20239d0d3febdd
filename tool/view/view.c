// SPDX-License-Identifier: GPL-2.0
/* The list of formats. */
#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "util/units.h"
#include "view/view.h"

#define DEFAULT_WIDTH 100

const struct view_type *const view_types[] = {
	&report_view, &flame_view,  &svg_view,	 &hist_view, &raw_view,	     &script_view,
	&json_view,   &folded_view, &pprof_view, &perf_view, &perfetto_view, &trace_view,
	&bcc_view,    &prom_view,   &dot_view,	 NULL
};

static const struct {
	const char *extension;
	const struct view_type *type;
} other_extensions[] = {
	{ ".htm", &flame_view },	{ ".json", &json_view },
	{ ".ndjson", &json_view },	{ ".pprof", &pprof_view },
	{ ".prof", &pprof_view },	{ ".pprof.gz", &pprof_view },
	{ ".collapsed", &folded_view }, { ".perfetto-trace", &perfetto_view },
	{ ".hist", &hist_view },	{ ".offcpu.gz", &compressed_view },
};

static const struct {
	const char *extensions;
	const char *advice;
} foreign_extensions[] = {
	{ ".gz .xz .zst .bz2 .lz4 .zip .tgz .tar ",
	  "write the file without that ending, and compress it afterwards" },
	{ ".csv .tsv .xls .xlsx .xml .yaml .yml .parquet .db .sqlite ",
	  "write FILE.jsonl, which has every field" },
	{ ".png .jpg .jpeg .gif .webp .pdf .ps ", "write FILE.svg for a picture" },
	{ ".pb .jfr .cpuprofile .speedscope ", "write FILE.pb.gz or FILE.folded" },
};

const struct view_type *view_type_by_name(const char *option, const char *name)
{
	const struct view_type *const *type;
	struct buffer names = { 0 };

	for (type = view_types; *type && strcasecmp((*type)->name, trimmed(name)) != 0; type++)
		buffer_printf(&names, "%s%s", names.size ? "|" : "", (*type)->name);
	if (!*type)
		fail("%s: '%s' is not one of %s", option, name, buffer_string(&names));
	buffer_deinit(&names);
	return *type;
}

static bool has_extension(const char *path, const char *extension)
{
	return extension && strlen(path) >= strlen(extension) &&
	       !strcasecmp(path + strlen(path) - strlen(extension), extension);
}

const struct view_type *view_type_by_path(const char *path)
{
	const struct view_type *const *type;
	size_t i;

	for (type = view_types; *type; type++)
		if (has_extension(path, (*type)->extension))
			return *type;
	for (i = 0; i < ARRAY_SIZE(other_extensions); i++)
		if (has_extension(path, other_extensions[i].extension))
			return other_extensions[i].type;
	return NULL;
}

int view_check_extension(const char *path)
{
	const char *extension = strrchr(base_name(path), '.'), *found;
	size_t i;

	for (i = 0; extension && !view_type_by_path(path) && i < ARRAY_SIZE(foreign_extensions);
	     i++) {
		found = strcasestr(foreign_extensions[i].extensions, extension);
		if (found && found[strlen(extension)] == ' ')
			return fail(
				"-o %s: no format has the extension %s; %s, or name one with --format",
				path, extension, foreign_extensions[i].advice);
	}
	return 0;
}

struct view *view_create(const struct view_type *type, const struct view_options *options)
{
	struct view *view = xzalloc(type->size);

	view->type = type;
	view->options = options;
	view->width = DEFAULT_WIDTH;
	return view;
}

void view_start(struct view *view, struct profile *profile)
{
	view->profile = profile;
	view->start = profile->start;
	view->start.has_chains &= !view->options->implies_chains || view->type->shows_findings;
	view->start.has_chains &= !view->options->comparison || view->type == &report_view;
	if (view->type->start)
		view->type->start(view, &view->start);
}

void view_destroy(struct view *view)
{
	if (!view)
		return;
	if (view->type->deinit)
		view->type->deinit(view);
	while (view->nr_attachments--) {
		free(view->attachments[view->nr_attachments].name);
		buffer_deinit(&view->attachments[view->nr_attachments].contents);
	}
	free(view->attachments);
	buffer_deinit(&view->head);
	buffer_deinit(&view->out);
	free(view);
}

void add_title(struct buffer *out, const struct view *view, const struct profile_end *end)
{
	const struct profile_start *start = &view->start;
	uint64_t recorded_ns = profile_whole_ns(view->profile, end);
	size_t i;

	add_plain(out, start->nr_hosts ? start->hosts->name : start->host, "");
	if (start->nr_hosts > 2) {
		buffer_printf(out, " and %zu more hosts", start->nr_hosts - 1);
	} else if (start->nr_hosts == 2) {
		buffer_add_string(out, " and ");
		add_plain(out, start->hosts[1].name, "");
	}
	buffer_add_string(out, ", ");
	if (recorded_ns < end->duration_ns)
		buffer_printf(out, "%s recorded in ", human_time(recorded_ns).text);
	buffer_printf(out, "%s from %s", human_time(end->duration_ns).text,
		      human_timestamp(start->realtime_ns, "%F %T %Z", false).text);
	for (i = 0; i < start->labels.count; i++) {
		buffer_printf(out, ", %s=", start->labels.items[i].key);
		add_plain(out, start->labels.items[i].value, "");
	}
}
