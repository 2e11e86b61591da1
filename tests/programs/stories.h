/* For a program that acts out the story that its first argument names:
 *
 *     TELL_STORY(count, arguments, STORY(lists), STORY(cycles));
 *
 * main makes the call, so no frame comes between it and the story.
 */
#pragma once

#include <err.h>
#include <string.h>

typedef void story_function(void);

struct story {
    const char *name;
    story_function *tell;
};

#define STORY(function) ((struct story){#function, function})
#define TELL_STORY(count, arguments, ...) \
    find_story((count) > 1 ? (arguments)[1] : "", (const struct story[]){__VA_ARGS__, {0}})()

static inline story_function *find_story(const char *name, const struct story *stories)
{
    for (; stories->name; stories++) {
        if (strcmp(name, stories->name) == 0)
            return stories->tell;
    }
    errx(2, "there is no such story");
}
