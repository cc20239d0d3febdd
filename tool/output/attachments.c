// SPDX-License-Identifier: GPL-2.0
/* Root may write beside a file in /tmp, so the folder must be one that no other user has prepared. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/attachments.h"
#include "util/file.h"

char *attachments_folder(const struct output_file *file, const struct view_type *type)
{
	char *path = file->name ? realpath(file->name, NULL) : NULL, *folder = NULL;
	struct stat status;

	if (path && !fstat(file->fd, &status) && S_ISREG(status.st_mode))
		folder = xasprintf("%s%s", path, type->folder_suffix);
	else
		fail("the format %s needs a regular file; write it with -o FILE%s", type->name,
		     type->extension);
	free(path);
	return folder;
}

/* The folder gets the owner of the output file. Returns a descriptor, or -1 with errno. */
static int open_folder(const char *path, const struct stat *output)
{
	bool is_new = !mkdir(path, 0700);
	struct stat status;
	int fd = is_new || errno == EEXIST ?
			 open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) :
			 -1;

	if (fd < 0)
		return -1;
	if (fstat(fd, &status) || (status.st_uid != geteuid() && status.st_uid != output->st_uid)) {
		close(fd);
		errno = EPERM;
		return -1;
	}
	if (is_new && !geteuid() && fchown(fd, output->st_uid, output->st_gid))
		warn_later("%s stays root's: %s", path, strerror(errno));
	return fd;
}

static bool write_attachment(int folder, const char *folder_path, struct attachment *attachment)
{
	char *path = xasprintf("/proc/self/fd/%d/%s", folder, attachment->name);
	struct output_file file;
	bool is_whole;

	/* A new file cannot be a link that someone has put there. */
	output_file_open_hidden(&file, path, 0600);
	output_file_write(&file, &attachment->contents);
	is_whole = output_file_finish(&file);
	if (!is_whole) {
		free(failure_take());
		fail("cannot write %s/%s: %s", folder_path, attachment->name, strerror(errno));
	}
	output_file_deinit(&file);
	free(path);
	return is_whole;
}

void attachments_write(struct output_file *file, struct view *view)
{
	struct stat status;
	int folder;
	size_t i;

	if (file->done)
		return;
	lseek(file->fd, 0, SEEK_SET);
	output_file_write(file, &view->head);
	folder = fstat(file->fd, &status) ? -1 : open_folder(view->folder, &status);
	if (folder < 0) {
		file->failed = true;
		fail("cannot use the folder %s: %s; remove it, or name another file with -o",
		     view->folder, strerror(errno));
	}
	for (i = 0; !file->failed && i < view->nr_attachments; i++)
		file->failed = !write_attachment(folder, view->folder, &view->attachments[i]);
	close_fd(folder);
}
