// SPDX-License-Identifier: GPL-2.0
/* A file counts as a recording by its name alone, so that listing a folder opens none. */
#include <dirent.h>
#include <stdlib.h>

#include "cli/folder.h"
#include "model/result.h"
#include "util/map.h"

static int is_visible(const struct dirent *entry)
{
	return *entry->d_name != '.';
}

bool add_folder(struct strings *paths, const char *folder, unsigned int depth)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_visible, alphasort), i;
	size_t before = paths->count;
	const char *slash = ends_with(folder, "/") ? "" : "/", *name;
	bool has_own;

	for (i = 0; i < count; i++) {
		name = entries[i]->d_name;
		if (ends_with(name, raw_view.extension) ||
		    ends_with(name, compressed_view.extension) ||
		    ends_with(name, ".offcpu" REDUCED_SUFFIX) ||
		    ends_with(name, ".offcpu.gz" REDUCED_SUFFIX))
			*APPEND(paths->items, paths->count) = intern_printf("%s%s%s", folder, slash,
									    name);
	}
	has_own = paths->count > before;
	for (i = 0; i < count; i++) {
		if (depth && !has_own)
			add_folder(paths,
				   intern_printf("%s%s%s", folder, slash, entries[i]->d_name),
				   depth - 1);
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
	return count >= 0;
}
