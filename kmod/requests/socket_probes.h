/* SPDX-License-Identifier: GPL-2.0 */
/* The probes that see data arrive at sockets, be read from them, and leave them. */
#ifndef OFFCPU_REQUESTS_SOCKET_PROBES_H
#define OFFCPU_REQUESTS_SOCKET_PROBES_H

/* Both may sleep. The probes are registered while they have a user. */
int socket_probes_get(void);
void socket_probes_put(void);

#endif
