#include "report/cli/listener.h"

#include <errno.h>
#include <netdb.h>
#include <unistd.h>

/* Only numbers and localhost, so that what is exposed never depends on a name server. */
static struct addrinfo *parse_address(const char *address)
{
    const char *colon = strrchr(address, ':');
    const char *port = colon ? colon + 1 : address;
    size_t length = colon ? (size_t)(colon - address) : 0;
    bool bracketed = length > 2 && address[0] == '[' && address[length - 1] == ']';
    g_autofree char *host =
        bracketed ? g_strndup(address + 1, length - 2) : g_strndup(address, length);
    bool is_local = !*host || strcmp(host, "localhost") == 0;
    const struct addrinfo hints = {.ai_family = bracketed ? AF_INET6 : AF_INET,
                                   .ai_socktype = SOCK_STREAM,
                                   .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    bool valid = (is_local || g_hostname_is_ip_address(host)) &&
                 g_ascii_string_to_unsigned(port, 10, 0, UINT16_MAX, NULL, NULL) &&
                 getaddrinfo(is_local ? "127.0.0.1" : host, port, &hints, &found) == 0;
    return valid ? found : NULL;
}

static char *url_of(const struct addrinfo *place)
{
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    getnameinfo(place->ai_addr, place->ai_addrlen, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return g_strdup_printf(place->ai_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host,
                           port);
}

int listener_open(struct listener *listener, const char *address, GError **error)
{
    struct addrinfo *place = parse_address(address);
    if (!place) {
        fail(error, "--listen: '%s' is not an address such as 127.0.0.1:9477 or [::1]:9477",
             address);
        return EXIT_USAGE;
    }
    int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool listening =
        fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, place->ai_addr, place->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, place->ai_addr, &place->ai_addrlen) == 0;
    if (listening)
        *listener = (struct listener){fd, url_of(place)};
    else
        fail(error, "cannot listen on %s: %s", address, g_strerror(errno));
    if (!listening && fd >= 0)
        close(fd);
    freeaddrinfo(place);
    return listening ? EXIT_SUCCESS : EXIT_FAILURE;
}
