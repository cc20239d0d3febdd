/* SPDX-License-Identifier: GPL-2.0 */
/* Lists the recordings in a folder. */
#ifndef CLI_FOLDER_H
#define CLI_FOLDER_H

#include "cli/options.h"

/* If @folder has none, takes those of its folders, down to @depth. Returns false if it cannot be listed. */
bool add_folder(struct strings *paths, const char *folder, unsigned int depth);

#endif
