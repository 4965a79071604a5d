#include "upload/instana/agent.h"

#include "base/utf8.h"
#include "http/url.h"

#include <jansson.h>
#include <limits.h>
#include <unistd.h>

#define PLUGIN "/com.instana.plugin.golang"

enum { MAX_FAILED_CHECKS = 3, MAX_PATH = 64 };

static const struct http_response out_of_memory = {.failure.message = "out of memory"};

static const struct http_response *ask(const struct instana_agent *agent,
                                       struct http_client *client, const char *method,
                                       const char *path, const char *body)
{
    static const char *const with_body[] = {"Content-Type: application/json", NULL};
    static const char *const without_body[] = {NULL};
    char *const url = http_url_join(agent->destination->address, "%s", path);
    if (!url)
        return &out_of_memory;
    const struct http_request request = {.method = method,
                                         .url = url,
                                         .headers = body ? with_body : without_body,
                                         .body = body,
                                         .size = body ? strlen(body) : 0};
    const struct http_response *const response = http_send(client, &request);
    free(url);
    return response;
}

/* No failure of the handshake is the profile's fault, so each is worth a retry. */
static struct verdict judge_step(const char *step, const struct http_response *response)
{
    const struct verdict answer = verdict_of_response(response);
    if (answer.kind == VERDICT_DELIVERED)
        return answer;
    struct verdict verdict = {.kind = VERDICT_RETRY, .retry_after_ns = answer.retry_after_ns};
    verdict_append(&verdict, "%s: %s", step, answer.reason);
    return verdict;
}

static pid_t process_of(const struct destination *destination)
{
    return destination->pid ? *destination->pid : getpid();
}

/* Arguments may hold secrets, and a program can rewrite even the first, so only the executable's
 * path is told. `fd` and `inode` would name a connection from the process, which opens none. */
static char *describe_process(const struct destination *destination, long pid)
{
    char path[MAX_PATH], executable[PATH_MAX] = "", cpuset[PATH_MAX] = "";
    snprintf(path, sizeof path, "/proc/%ld/exe", pid);
    const bool is_alive = readlink(path, executable, sizeof executable - 1) > 0;
    snprintf(path, sizeof path, "/proc/%ld/cpuset", pid);
    FILE *const file = fopen(path, "re");
    if (file) {
        if (!fgets(cpuset, sizeof cpuset, file) || !utf8_is_valid(cpuset))
            *cpuset = '\0';
        fclose(file);
    }
    char *const name = utf8_repair(is_alive ? executable : destination->service);
    json_t *const process = json_pack("{sI ss s[] ss ss ss}", "pid", (json_int_t)pid, "name", name,
                                      "args", "fd", "", "inode", "", "cpuSetFileContent", cpuset);
    char *const text = json_dumps(process, JSON_COMPACT);
    json_decref(process);
    free(name);
    return text;
}

static struct verdict announce(struct instana_agent *agent, struct http_client *client)
{
    struct verdict verdict = judge_step("finding the agent", ask(agent, client, "GET", "/", NULL));
    if (verdict.kind != VERDICT_DELIVERED)
        return verdict;
    agent->announced = process_of(agent->destination);
    char *const process = describe_process(agent->destination, agent->announced);
    const struct http_response *const response =
        process ? ask(agent, client, "PUT", PLUGIN ".discovery", process) : &out_of_memory;
    free(process);
    verdict = judge_step("announcing the process", response);
    if (verdict.kind != VERDICT_DELIVERED)
        return verdict;

    /* The reply also lists the agent's own settings, so it is never quoted. */
    json_t *const reply =
        json_loadb((const char *)response->body.items, response->body.count, 0, NULL);
    const json_int_t pid = json_integer_value(json_object_get(reply, "pid"));
    json_decref(reply);
    if (pid <= 0)
        return (struct verdict){VERDICT_RETRY, 0, "announcing the process: the reply has no pid"};
    agent->pid = pid;
    return verdict;
}

static void start_over(struct instana_agent *agent)
{
    *agent = (struct instana_agent){.destination = agent->destination};
}

static struct verdict shake_hands(struct instana_agent *agent, struct http_client *client)
{
    if (agent->pid == 0) {
        const struct verdict verdict = announce(agent, client);
        if (agent->pid == 0)
            return verdict;
    }
    char path[MAX_PATH];
    snprintf(path, sizeof path, PLUGIN ".%lld", agent->pid);
    const struct http_response *const response = ask(agent, client, "HEAD", path, NULL);
    const struct verdict verdict = judge_step("waiting for the agent to be ready", response);
    agent->is_ready = verdict.kind == VERDICT_DELIVERED;
    if (!agent->is_ready &&
        (response->status == 0 || ++agent->n_failed_checks == MAX_FAILED_CHECKS))
        start_over(agent);
    return verdict;
}

static struct verdict post(struct instana_agent *agent, struct http_client *client,
                           const byte_vec *profile, long *status)
{
    char path[MAX_PATH], *body;
    snprintf(path, sizeof path, PLUGIN "/profiles.%lld", agent->pid);
    if (asprintf(&body, "[{\"pid\":\"%lld\",%.*s]", agent->pid, (int)profile->count - 1,
                 (const char *)profile->items + 1) < 0)
        return verdict_of_response(&out_of_memory);
    const struct http_response *const response = ask(agent, client, "POST", path, body);
    free(body);
    *status = response->status;
    if (*status == 0 || *status == HTTP_NOT_FOUND)
        start_over(agent);
    return verdict_of_response(response);
}

int instana_agent_open(const struct destination *destination, void *state, struct wick_error *err)
{
    (void)err;
    *(struct instana_agent *)state = (struct instana_agent){.destination = destination};
    return WICK_OK;
}

struct verdict instana_agent_send(void *state, struct http_client *client, const byte_vec *profile)
{
    struct instana_agent *const agent = state;
    long status = 0;
    if (agent->announced != process_of(agent->destination))
        start_over(agent);
    if (agent->is_ready) {
        /* A 404 here may come from an agent that restarted, and has forgotten the process. */
        const struct verdict verdict = post(agent, client, profile, &status);
        if (status != HTTP_NOT_FOUND)
            return verdict;
    }
    const struct verdict verdict = shake_hands(agent, client);
    return agent->is_ready ? post(agent, client, profile, &status) : verdict;
}
