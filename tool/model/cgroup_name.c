// SPDX-License-Identifier: GPL-2.0
/* A container's folder is its ID, alone or as in docker-ID.scope. */
#include "model/cgroup_name.h"

#define HEX "0123456789abcdef"
#define ID_SIZE 64
#define LEAST_ID_SIZE 4
#define SERVICE ".service"

/* The container's ID in a folder's name, or NULL. */
static const char *find_id(const char *folder, size_t size)
{
	size_t i;

	for (i = 0; i + ID_SIZE <= size; i++)
		if ((!i || folder[i - 1] == '-' || folder[i - 1] == ':') &&
		    strspn(folder + i, HEX) == ID_SIZE)
			/* Podman's monitor of a container has the same ID. */
			return memmem(folder, i, "conmon", strlen("conmon")) ? NULL : folder + i;
	return NULL;
}

static bool starts_container_id(const char *name, const char *folder, size_t size)
{
	size_t length = strlen(name);
	const char *id = find_id(folder, size);

	return id && length >= LEAST_ID_SIZE && !name[strspn(name, HEX)] &&
	       !strncmp(id, name, length);
}

const char *cgroup_container_id(const char *path)
{
	const char *id = NULL;
	size_t size;

	for (; path && *path; path += size + !!path[size]) {
		size = strcspn(path, "/");
		id = find_id(path, size) ?: id;
	}
	return id;
}

const char *cgroup_service(const char *path)
{
	const char *name = base_name(path ?: "");

	return ends_with(name, SERVICE) ? name : NULL;
}

bool cgroup_name_matches(const char *name, const char *folder, size_t size)
{
	size_t length = strlen(name);

	if (length <= size && !strncmp(folder, name, length) &&
	    (length == size ||
	     (length + strlen(SERVICE) == size && starts_with(folder + length, SERVICE))))
		return true;
	return starts_container_id(name, folder, size);
}

bool cgroup_name_is_in(const char *name, const char *path)
{
	size_t size;

	for (; path && *path; path += size + !!path[size]) {
		size = strcspn(path, "/");
		if (size && cgroup_name_matches(name, path, size))
			return true;
	}
	return false;
}
