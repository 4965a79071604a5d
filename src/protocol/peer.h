/* peer.h: who is at the other end of the agent's socket.
 *
 * Anyone may take the socket's name once the agent has gone, and in time its pid too. They must get
 * neither the token nor an arena, which shows the host's addresses and can be written to. */
#ifndef WICK_PROTOCOL_PEER_H
#define WICK_PROTOCOL_PEER_H

#include "arena/settings.h"

/* Async-signal-safe. */
bool message_leads_to_agent(int connection, const struct settings *settings);

#endif
