/* Whether a system call may be made now.
 *
 * A filter that the program installs was written without us in mind, and may kill the program for
 * opening a file. From then on SYS makes only the calls that counting needs, and any other fails
 * with -EPERM. So code that copes with a failure need not ask.
 */
#pragma once

#include "stats/basics.h"

/* Call before the filter is installed. */
void sandbox_enter(void);

bool sandbox_allows(long number);

/* For work that is of no use without files, and had better make no system call at all. */
bool sandbox_allows_files(void);
