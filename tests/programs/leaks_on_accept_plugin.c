/* Preloaded into a server, this loses 1,000 bytes for each connection. */
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *volatile sink;

static void planted_leak(void)
{
    sink = malloc(1000);
}

int accept4(int listener, struct sockaddr *address, socklen_t *bytes, int flags)
{
    int fd = (int)syscall(SYS_accept4, listener, address, bytes, flags);
    if (fd >= 0)
        planted_leak();
    return fd;
}
