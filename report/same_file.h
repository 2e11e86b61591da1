#pragma once

#include <stdbool.h>
#include <sys/stat.h>

static inline bool leads_to_file(const char *path, const struct stat *file)
{
    struct stat found;
    return stat(path, &found) == 0 && found.st_dev == file->st_dev && found.st_ino == file->st_ino;
}

static inline bool lead_to_one_file(const char *path, const char *other)
{
    struct stat file;
    return stat(path, &file) == 0 && leads_to_file(other, &file);
}
