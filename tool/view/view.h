/* SPDX-License-Identifier: GPL-2.0 */
/* A view turns a profile into the bytes of one format. */
#ifndef VIEW_VIEW_H
#define VIEW_VIEW_H

#include "profile.h"

struct view_options {
	bool delimited;
};

/* The first member of each format's own structure. */
struct view {
	const struct view_type *type;
	const struct view_options *options;
	struct buffer out; /* whoever owns the view empties it */
};

/* Any of the functions may be NULL. */
struct view_type {
	const char *name;
	const char *extension;
	const char *help;
	bool streamed;
	size_t size; /* of its structure, which starts zeroed */
	void (*start)(struct view *view, const struct profile_start *start);
	void (*event)(struct view *view, const struct event *event);
	void (*thread)(struct view *view, const struct thread_totals *thread);
	void (*end)(struct view *view, const struct profile_end *end);
	void (*deinit)(struct view *view);
};

extern const struct view_type script_view, json_view, folded_view;
/* Ends with NULL. */
extern const struct view_type *const view_types[];

/* Fails with a message that names @option. */
const struct view_type *view_type_by_name(const char *option, const char *name);
/* NULL if the extension is none of ours. */
const struct view_type *view_type_by_path(const char *path);

struct view *view_create(const struct view_type *type, const struct view_options *options);
void view_destroy(struct view *view);

#endif
