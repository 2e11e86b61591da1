#pragma once

/* A fork handler for the parent. daemon() ends that by a call that no wrapper sees. */
void exit_if_daemon_parent(void);
