/* What a function's name, source file and module say of whose code it is. */
#pragma once

#include "stats/basics.h"

/* It takes a module's base name. */
bool is_standard_library(const char *module);

enum name_meaning {
    NAME_PLAIN,
    NAME_OF_WRAPPER,
    NAME_OF_HOLDER,   /* although it is in a standard library */
    NAME_LIKE_MALLOC, /* which is not enough by itself */
};

/* It takes a bare name. */
enum name_meaning meaning_of_name(const char *name);

enum source_origin { SOURCE_OWN, SOURCE_STANDARD, SOURCE_INSTALLED };

/* Of a source file or a module. */
enum source_origin origin_of_path(const char *path);
