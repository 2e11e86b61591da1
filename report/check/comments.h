/* What people write in a baseline outlasts its next recording. */
#pragma once

/* Returns `text` with the comments of `old_text`, each above or beside the line that it was at. One
 * whose line is gone moves to the end. The caller frees the result. */
char *comments_carry_over(const char *old_text, const char *text);
