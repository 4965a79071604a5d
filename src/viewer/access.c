#include "viewer/access.h"

#include "base/error.h"
#include "base/secret.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* Asks the kernel who made the TCP socket at `local` whose peer is `remote`. */
static bool find_owner(const struct sockaddr_in *local, const struct sockaddr_in *remote,
                       uid_t *owner)
{
    const struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {{.nlmsg_len = sizeof request,
                  .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                  .nlmsg_flags = NLM_F_REQUEST},
                 {.sdiag_family = AF_INET,
                  .sdiag_protocol = IPPROTO_TCP,
                  .idiag_states = UINT32_MAX,
                  .id = {.idiag_sport = local->sin_port,
                         .idiag_dport = remote->sin_port,
                         .idiag_src = {local->sin_addr.s_addr},
                         .idiag_dst = {remote->sin_addr.s_addr},
                         .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } reply;
    const int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (fd < 0)
        return false;
    const bool has_reply = send(fd, &request, sizeof request, 0) == sizeof request &&
                           recv(fd, &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply;
    close(fd);
    /* A closed socket passes for root's, and for a missing one the kernel offers a listener. */
    if (!has_reply || reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY ||
        reply.body.idiag_inode == 0 || reply.body.id.idiag_dport != remote->sin_port)
        return false;
    *owner = reply.body.idiag_uid;
    return true;
}

int view_access_init(struct view_access *access, const struct listen_address *address,
                     bool wants_secret, struct wick_error *err)
{
    *access = (struct view_access){*address, "/"};
    uid_t owner;
    if (!wants_secret && find_owner(&address->v4, &(struct sockaddr_in){0}, &owner) &&
        owner == geteuid())
        return WICK_OK;
    uint8_t secret[VIEW_SECRET_BYTES];
    if (getrandom(secret, sizeof secret, 0) != sizeof secret)
        return wick_fail_errno(err, "cannot make a secret");
    for (size_t i = 0; i < sizeof secret; i++)
        snprintf(access->root + 1 + 2 * i, sizeof "00/", "%02x/", secret[i]);
    return WICK_OK;
}

/* Under sudo, the browser is still the user's. */
static bool is_welcome(uid_t user)
{
    const char *const sudo_user = geteuid() == 0 ? getenv("SUDO_UID") : NULL;
    return user == 0 || user == geteuid() || (sudo_user && user == strtoul(sudo_user, NULL, 10));
}

static bool has_secret(const struct view_access *access, const char *path)
{
    char offered[sizeof access->root] = "";
    memcpy(offered, path, strnlen(path, sizeof offered - 1));
    return secret_matches(access->root, offered);
}

/* A link from elsewhere may open the page, which holds no data, in a tab of its own. */
static bool is_cross_site(const struct exchange *exchange, bool is_page)
{
    static const char scheme[] = "http://";
    const char *const origin = exchange_header(exchange, "Origin");
    if (origin &&
        (strncmp(origin, scheme, strlen(scheme)) != 0 ||
         strcasecmp(origin + strlen(scheme), exchange_header(exchange, "Host") ?: "") != 0))
        return true;
    const char *const site = exchange_header(exchange, "Sec-Fetch-Site") ?: "none";
    return strcmp(site, "none") != 0 && strcmp(site, "same-origin") != 0 &&
           !(is_page && strcmp(exchange_header(exchange, "Sec-Fetch-Dest") ?: "", "document") == 0);
}

const char *view_access_refusal(const struct view_access *access, const struct exchange *exchange,
                                const char *path)
{
    if (is_cross_site(exchange, strcmp(path, access->root) == 0))
        return "requests from other sites are refused";
    if (strcmp(access->root, "/") != 0)
        return has_secret(access, path) ? NULL : "use the whole URL that wick view printed";
    uid_t user;
    return find_owner(&exchange_client(exchange)->v4, &access->address.v4, &user) &&
                   is_welcome(user)
               ? NULL
               : "only the user who started wick view may connect; its --secret lets others in";
}
