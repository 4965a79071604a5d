#include "upload/spool/path.h"

#include "http/url.h"
#include "upload/spool/entry.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The tenant may be among the extra headers instead. */
static const char *tenant_of(const struct destination *destination)
{
    static const char name[] = "X-Scope-OrgID:";
    const char *const header =
        destination->http.headers.text ? strcasestr(destination->http.headers.text, name) : NULL;
    if (destination->tenant || !header)
        return destination->tenant ?: "";
    return header + sizeof name - 1 + strspn(header + sizeof name - 1, " \t");
}

char *spool_identity(const struct destination *destination)
{
    const char *const endpoint = destination->endpoint ?: "";
    const char *const tenant = tenant_of(destination);
    /* Gateways choose the tenant by the user, whose name may be an API key. */
    const char *const user = destination->http.basic.text ?: "";
    char *identity;
    if (asprintf(&identity, "%s\n%.*s\n%.*s\n%.*s\n%016" PRIx64, destination->exporter->name,
                 http_url_length(destination->address), destination->address,
                 http_url_length(endpoint), endpoint, (int)strcspn(tenant, "\r\n"), tenant,
                 spool_hash(user, strcspn(user, ":"))) < 0)
        return NULL;
    return identity;
}

bool spool_default_root(char root[static PATH_MAX])
{
    const char *const state = getenv("XDG_STATE_HOME");
    if (state && *state == '/')
        return snprintf(root, PATH_MAX, "%s/wick/spool", state) < PATH_MAX;
    /* Under sudo, HOME may be another user's. */
    const char *const home = getenv("HOME");
    struct stat status;
    return home && *home == '/' && stat(home, &status) == 0 && status.st_uid == geteuid() &&
           snprintf(root, PATH_MAX, "%s/.local/state/wick/spool", home) < PATH_MAX;
}

bool spool_folder(char path[static PATH_MAX], const char *root,
                  const struct destination *destination, const char *service)
{
    char *const identity = spool_identity(destination);
    if (!identity)
        return false;
    char suffix[17] = "";
    if (service)
        snprintf(suffix, sizeof suffix, "%016" PRIx64, spool_hash(service, strlen(service)));
    const int size =
        snprintf(path, PATH_MAX, "%.*s/%s-%016" PRIx64 "-%s", http_url_length(root), root,
                 destination->exporter->name, spool_hash(identity, strlen(identity)), suffix);
    free(identity);
    errno = ENAMETOOLONG;
    return size < PATH_MAX;
}
