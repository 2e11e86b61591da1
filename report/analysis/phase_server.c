#include "report/analysis/phase_server.h"

#include "report/analysis/phase_patterns.h"
#include "stats/host/sys.h"
#include "stats/settings/phase_source.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

/* A stopped process must not hold up the others. */
static const struct timeval patience = {.tv_sec = 10};

enum { QUIET_MILLISECONDS = 3000 };

struct phase_server {
    int listener;
    bool warns;
    char *secret;
    GThread *thread; /* NULL with no pattern */
    GMutex lock;     /* of the patterns */
    struct phase_patterns *patterns;
};

const struct option_row phase_option_rows[] = {
    {"phase-at", .kind = OPTION_REPEATED, .value_name = "PATTERN",
     .help = "Make a phase of each function whose name matches, such as '*::TestBody'. May be "
             "repeated. Implies --stacks=all."},
    {0},
};

static void answer(struct phase_server *server, int channel)
{
    setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(channel, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    struct phase_question question;
    if (recv(channel, &question, sizeof question, MSG_WAITALL) != sizeof question ||
        memcmp(question.secret, server->secret, sizeof question.secret) != 0)
        return;
    struct ucred peer = {0};
    getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    const struct stored_module *stored = &question.module;
    g_autofree char *path = g_strndup(stored->path, sizeof stored->path);
    g_autofree char *build_id = g_strndup(stored->build_id, sizeof stored->build_id);
    struct module_row module = {path, build_id, stored->file_bytes,
                                .modified_unix_ns = stored->modified_unix_ns};
    g_mutex_lock(&server->lock);
    const GByteArray *bytes = phase_patterns_answer(server->patterns, &module, peer.pid);
    g_mutex_unlock(&server->lock);
    for (size_t done = 0; done < bytes->len;) {
        ssize_t sent = send(channel, bytes->data + done, bytes->len - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return;
        done += (size_t)MAX(sent, 0);
    }
}

static bool all_matched(struct phase_server *server, GError **error)
{
    g_mutex_lock(&server->lock);
    bool found = phase_patterns_all_matched(server->patterns, error);
    g_mutex_unlock(&server->lock);
    return found;
}

/* Nobody should learn of a slip only when a server has run for a day. */
static void warn_if_loading_is_over(struct phase_server *server)
{
    if (poll(&(struct pollfd){server->listener, POLLIN, 0}, 1, QUIET_MILLISECONDS) != 0)
        return;
    server->warns = false;
    g_autoptr(GError) error = NULL;
    if (!all_matched(server, &error))
        say("--phase-at: so far %s", error->message);
}

/* When it ends, for whatever reason, those who ask are refused instead of left waiting. */
static void *serve(void *context)
{
    struct phase_server *server = context;
    for (;;) {
        AUTO_CLOSED int channel = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
        if (channel >= 0)
            answer(server, channel);
        else if (errno != EINTR && errno != ECONNABORTED)
            break;
        if (server->warns)
            warn_if_loading_is_over(server);
    }
    shutdown(server->listener, SHUT_RDWR);
    return NULL;
}

/* Signals are for the main thread, which passes them on. */
static GThread *start_thread(struct phase_server *server, GError **error)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    GThread *thread = g_thread_try_new("phases", serve, server, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return thread;
}

static bool begin_serving(struct phase_server *server, GError **error)
{
    g_autofree char *name = g_uuid_string_random();
    server->secret = g_uuid_string_random();
    struct sockaddr_un address = phase_source_address(name);
    server->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (server->listener < 0 ||
        bind(server->listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(server->listener, SOMAXCONN) != 0)
        return fail(error, "--phase-at needs a Unix socket: %s", g_strerror(errno));
    g_autofree char *source = g_strconcat(name, server->secret, NULL);
    g_setenv(PHASE_SOURCE_VARIABLE, source, TRUE);
    server->thread = start_thread(server, error);
    return server->thread != NULL;
}

struct phase_server *phase_server_start(const struct repeated_text *patterns, bool warns,
                                        GError **error)
{
    g_autoptr(PhaseServer) server = g_new(struct phase_server, 1);
    *server = (struct phase_server){
        .listener = -1, .warns = warns, .patterns = phase_patterns_new(patterns)};
    g_mutex_init(&server->lock);
    g_unsetenv(PHASE_SOURCE_VARIABLE);
    return patterns->count == 0 || begin_serving(server, error) ? g_steal_pointer(&server) : NULL;
}

void phase_server_stop(struct phase_server *server)
{
    if (server->thread) {
        shutdown(server->listener, SHUT_RDWR);
        g_thread_join(server->thread);
    }
    sys_close_if_open(&server->listener);
    phase_patterns_free(server->patterns);
    g_mutex_clear(&server->lock);
    g_free(server->secret);
    g_free(server);
}

bool phase_server_found_all(struct phase_server *server, GError **error)
{
    return all_matched(server, error) || fail_within(error, "--phase-at: ");
}
