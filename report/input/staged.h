/* Profiles that belong in an output folder, but wait in a staging folder for their run's end. */
#pragma once

#include "report/errors.h"

/* Delivers those of runs that ended with nobody to do it, as by a kill. */
void staged_publish_abandoned(void);

/* The staging folders for an output folder, which need not exist yet. The list ends with NULL. */
GStrv staging_folders_for(const char *folder);

/* The file that is to have this path, or NULL. Free it with g_free. */
char *staged_file_for(const char *path);
