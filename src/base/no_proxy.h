/* no_proxy.h: the hosts that the environment's proxy is not for. */
#ifndef WICK_BASE_NO_PROXY_H
#define WICK_BASE_NO_PROXY_H

/* The user's `no_proxy` and this machine, which a proxy would take for itself, in libcurl's form.
 * The caller frees it. NULL if memory ran out. */
char *no_proxy_list(void);

#endif
