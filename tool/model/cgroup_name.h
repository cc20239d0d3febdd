/* SPDX-License-Identifier: GPL-2.0 */
/* The short names that people know cgroups by: a unit's, or the start of a container's ID. */
#ifndef MODEL_CGROUP_NAME_H
#define MODEL_CGROUP_NAME_H

#include "util/util.h"

/* Whether @name stands for the folder whose name is the @size bytes at @folder. */
bool cgroup_name_matches(const char *name, const char *folder, size_t size);
/* The same for any part of @path. */
bool cgroup_name_is_in(const char *name, const char *path);

#define SHORT_ID_SIZE 12
/* These two take NULL too, and point into @path. They give the start of a container's ID, or "nginx.service", or NULL. */
const char *cgroup_container_id(const char *path);
const char *cgroup_service(const char *path);

#endif
