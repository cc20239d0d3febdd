/* SPDX-License-Identifier: GPL-2.0 */
/* A view turns a profile into the bytes of one format. */
#ifndef VIEW_VIEW_H
#define VIEW_VIEW_H

#include "model/attribute.h"

struct analysis_config;
struct intervals;

struct view_options {
	enum weight weight;
	uint64_t unit_ns; /* of folded output */
	unsigned int top; /* rows in each list of the report */
	const char *const *causes; /* all that there can be */
	size_t nr_causes;
	enum attribute_id keys[NR_ATTRIBUTES]; /* of --by */
	size_t nr_keys;
	bool shows_all_tables; /* and not only the evidence for the findings */
	bool by_listener; /* --by listener, which divides requests and not waits */
	bool delimited;
	bool offsets;
	bool wants_idle; /* it was asked for, by its cause or its object */
	bool implies_chains; /* without --why: only the formats that show findings get chains */
	bool is_interval; /* one profile of many */
	bool filters_samples; /* a filter may drop some of a job's samples */
	struct comparison *comparison; /* with --baseline; it is complete when a view's end comes */
	const struct analysis_config *analysis; /* for the live screen */
	/* Writes them as one recording. Returns the file's name, to free, or fails with NULL. */
	char *(*save)(const struct intervals *intervals);
};

/* A file that goes with an output, in a folder beside it. */
struct attachment {
	char *name;
	struct buffer contents;
};

/* The first member of each format's own structure. */
struct view {
	const struct view_type *type;
	const struct view_options *options;
	struct profile *profile; /* from its start to its end */
	struct profile_start start; /* its has_chains says whether this view shows them */
	unsigned int width; /* of where it is shown */
	bool colour;
	struct buffer out; /* whoever owns the view empties it */

	/* Only for a type with a folder_suffix. */
	const char *folder; /* the whole path of that folder; NULL if there is no file */
	struct buffer head; /* from its end on: what is to replace the first bytes of the file */
	struct attachment *attachments;
	size_t nr_attachments;
};

/* Any of the functions may be NULL. */
struct view_type {
	const char *name;
	const char *extension;
	const char *help;
	bool streamed; /* it lists each wait as that comes */
	bool binary;
	bool whole_file; /* two of them cannot follow each other in one stream */
	bool cumulative; /* one view takes all intervals, and one file holds the latest */
	bool unfiltered; /* under --why it gets what struct sink calls so, and nothing else */
	bool shows_findings; /* it needs the profile's digest, and follows chains by itself */
	bool compares; /* it shows --baseline */
	bool shows_reduced; /* it can show a reduced profile */
	/*
	 * The format needs a regular file, and a folder whose name is the file's plus this suffix.
	 */
	const char *folder_suffix;
	size_t size; /* of its structure, which starts zeroed */
	void (*start)(struct view *view, const struct profile_start *start);
	void (*event)(struct view *view, const struct event *event);
	void (*piece)(struct view *view, const struct event *piece); /* see struct sink */
	void (*thread)(struct view *view, const struct thread_totals *thread);
	/* For a view that wants both streams. See struct sink. */
	void (*unfiltered_event)(struct view *view, const struct event *event);
	void (*unfiltered_thread)(struct view *view, const struct thread_totals *thread);
	void (*end)(struct view *view, const struct profile_end *end);
	/* Called now and then. Returns whether more is wanted. */
	bool (*flush)(struct view *view);
	void (*deinit)(struct view *view);
};

extern const struct view_type report_view, script_view, json_view, raw_view, folded_view,
	flame_view, pprof_view, trace_view, bcc_view, prom_view, hist_view, svg_view, perf_view,
	compressed_view, perfetto_view, dot_view, reduced_view;
/* Ends with NULL. */
extern const struct view_type *const view_types[];

/* Fails with a message that names @option. */
const struct view_type *view_type_by_name(const char *option, const char *name);
/* NULL if the extension is none of ours, and none that is usual for one of our formats. */
const struct view_type *view_type_by_path(const char *path);
/* Fails if the extension promises a format that is none of ours. */
int view_check_extension(const char *path);

struct view *view_create(const struct view_type *type, const struct view_options *options);
void view_start(struct view *view, struct profile *profile);
void view_destroy(struct view *view);

/* Adds the host, the time and the labels, as one line for people. */
void add_title(struct buffer *out, const struct view *view, const struct profile_end *end);

#endif
