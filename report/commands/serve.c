#include "report/cli/command.h"
#include "report/formats/format.h"
#include "report/input/records.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define METRICS_PATH "/metrics"

enum { MAX_CONNECTIONS = 64, IDLE_SECONDS = 30 };

static struct {
    const char *listen;
} options;

static const struct option_row option_rows[] = {
    {"listen", 'l', OPTION_TEXT, OPTION(listen), .value_name = "ADDRESS:PORT",
     .initial = "127.0.0.1:9477",
     .help = "Where to listen. With no address it is loopback; 0.0.0.0 or [::] is open to anyone "
             "who can reach this host. Port 0 takes a free one."},
    {0},
};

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

/* `address` is HOST:PORT or [IPV6]:PORT. With no host it is loopback. Returns 0, EXIT_USAGE for
 * text that is no address, or EXIT_FAILURE. The URL has the port that the system chose for 0. */
static int listen_on(const char *address, int *listener, char **url, GError **error)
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
        *url = url_of(place);
    else
        fail(error, "cannot listen on %s: %s", address, g_strerror(errno));
    if (!listening && fd >= 0)
        close(fd);
    *listener = fd;
    freeaddrinfo(place);
    return listening ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* The figures of this user's running processes as they are now. */
static void write_running(struct writer *out)
{
    AUTO_RELEASED struct scratch scratch = {0};
    g_autoptr(GArray) records = records_list();
    g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof(struct process));
    guint unreadable = 0;
    FOR_EACH_ITEM (const struct found_record, record, records) {
        if (record->user != geteuid() || !record->alive || record->entry.replaced)
            continue;
        struct recovered found;
        if (!record_read(record, RECORD_WITHOUT_SITES, &scratch, &found, NULL)) {
            unreadable += record_is_alive(record);
            continue;
        }
        found.process.pid = record_pid(record); /* each container has a pid 1 */
        g_array_append_val(processes, found.process);
    }
    prometheus_write_gauge(out, "processes", "Running processes that are measured.",
                           processes->len);
    prometheus_write_gauge(out, "unreadable_processes",
                           "Running processes whose figures could not be read.", unreadable);
    format_prometheus(&(struct profile){{(struct process *)processes->data, processes->len}},
                      &(struct format_options){0}, out);
}

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status,
                               struct MHD_Response *response, const char *type)
{
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *text)
{
    return respond(
        connection, status,
        MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_PERSISTENT),
        "text/plain");
}

static enum MHD_Result send_metrics(struct MHD_Connection *connection)
{
    char buffer[16 * KIB];
    int fd = memfd_create("metrics", MFD_CLOEXEC);
    if (fd < 0)
        return refuse(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "There are too many open files.\n");
    struct writer out = writer_to_file(fd, buffer, sizeof buffer);
    write_running(&out);
    struct MHD_Response *response =
        writer_flush(&out) == 0
            ? MHD_create_response_from_fd64((uint64_t)lseek(fd, 0, SEEK_CUR), fd)
            : NULL;
    if (response)
        return respond(connection, MHD_HTTP_OK, response,
                       "text/plain; version=0.0.4; charset=utf-8");
    close(fd);
    return refuse(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "There is not enough memory.\n");
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_bytes, // NOLINT(readability-non-const-parameter)
                              void **request)
{
    (void)context, (void)version, (void)upload, (void)upload_bytes, (void)request;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "heaptally only answers GET.\n");
    if (strcmp(path, METRICS_PATH) != 0)
        return refuse(connection, MHD_HTTP_NOT_FOUND, "heaptally serves only " METRICS_PATH ".\n");
    return send_metrics(connection);
}

static int run_serve(const struct call *call, GError **error)
{
    (void)call;
    int listener;
    g_autofree char *url = NULL;
    int status = listen_on(options.listen, &listener, &url, error);
    if (status != EXIT_SUCCESS)
        return status;

    /* Before the server's thread starts, so that it inherits the mask. */
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    struct MHD_Daemon *server = MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, answer, NULL, MHD_OPTION_LISTEN_SOCKET,
        listener, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!server)
        return complain(EXIT_FAILURE, "cannot start the server on %s", url);
    say("serving %s" METRICS_PATH, url);
    sigwait(&endings, &(int){0});
    MHD_stop_daemon(server);
    return EXIT_SUCCESS;
}

const struct command serve_command = {
    .name = "serve",
    .purpose = "Serve the figures of running processes to Prometheus",
    .synopsis = "[OPTIONS]",
    .description =
        "Answers " METRICS_PATH " with the figures of each process of this user that runs under "
        "heaptally, until it is interrupted. It only reads their records, and shows no "
        "command-line arguments.\n\n"
        "It has no authentication and no TLS, which is why it listens on loopback by default.",
    .example = "heaptally serve\n"
               "heaptally serve --listen=127.0.0.1:9500",
    .options = {{"Options", option_rows, &options}},
    .run = run_serve,
};
