#include "stats/text/json_find.h"

#include "stats/host/sys.h"
#include "stats/text/writer.h"

enum { END = 0, STRING = '"', BARE_WORD = 'w' };

struct scanner {
    int fd;
    long at;
    long count;
    char bytes[512];
    char text[32]; /* of the latest string or word; cut, but longer than any that is sought */
};

static char peek(struct scanner *in)
{
    if (in->at == in->count) {
        in->count = larger(SYS(read, in->fd, in->bytes, sizeof in->bytes), 0);
        in->at = 0;
    }
    return (char)(in->count ? in->bytes[in->at] : END);
}

/* Returns a bracket, or a value's kind. Commas, colons and a byte-order mark pass as blanks. */
static int next_token(struct scanner *in)
{
    char first;
    while ((first = peek(in)) && strchr(",: \t\r\n\xef\xbb\xbf", first))
        in->at++;
    in->at += first && strchr("{[\"]}", first);
    if (strchr("{[]}", first))
        return first;
    struct writer text = writer_to_text(in->text, sizeof in->text);
    const char *ends = first == STRING ? "\"" : ",:{[\"]} \t\r\n";
    for (bool escaped = false; peek(in) && (escaped || !strchr(ends, peek(in))); in->at++) {
        escaped = !escaped && peek(in) == '\\';
        write_bytes(&text, &in->bytes[in->at], 1);
    }
    if (!peek(in))
        return END;
    in->at += first == STRING;
    return first == STRING ? STRING : BARE_WORD;
}

/* Moves to the value of a member of the object that has just opened. */
static bool find_member(struct scanner *in, const char *key)
{
    while (next_token(in) == STRING) {
        if (strcmp(in->text, key) == 0)
            return true;
        int64_t depth = 0;
        for (int token; (token = next_token(in)) != END;)
            if ((depth += (token == '{' || token == '[') - (token == '}' || token == ']')) <= 0)
                break;
    }
    return false;
}

bool json_file_has(int fd, const char *const *path, const char *digits)
{
    struct scanner in = {.fd = fd};
    for (; *path; path++)
        if (next_token(&in) != (**path ? '{' : '[') || (**path && !find_member(&in, *path)))
            return false;
    return next_token(&in) == BARE_WORD && strcmp(in.text, digits) == 0;
}
