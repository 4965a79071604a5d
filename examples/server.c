/* server.c: a small threaded HTTP server that tells wick what it is doing.
 *
 *     cc server.c -lwick -pthread -o server
 *     wick run -- ./server 8080
 *     curl localhost:8080/primes localhost:8080/sort localhost:8080/quit
 *     wick top --by route
 *     wick tree --kind spans */
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <wick/wick.h>

enum { WORKERS = 4, PRIMES_BELOW = 300000, SORTED_NUMBERS = 200000 };

static int listener;

static long count_primes(void)
{
    long count = 0;
    for (int number = 2; number < PRIMES_BELOW; number++) {
        int divisor = 2;
        while (divisor * divisor <= number && number % divisor != 0)
            divisor++;
        count += divisor * divisor > number;
    }
    return count;
}

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static long find_median(void)
{
    int *const numbers = malloc(SORTED_NUMBERS * sizeof *numbers);
    if (!numbers)
        return -1;
    for (unsigned i = 0; i < SORTED_NUMBERS; i++)
        numbers[i] = (int)(i * 2654435761U >> 8);

    const struct wick_span span = wick_span_begin("sort");
    qsort(numbers, SORTED_NUMBERS, sizeof *numbers, compare);
    wick_span_end(span);

    const long median = numbers[SORTED_NUMBERS / 2];
    free(numbers);
    return median;
}

static long quit(void)
{
    return shutdown(listener, SHUT_RD); /* Ends each worker's accept. */
}

static const struct route {
    const char *path;
    long (*answer)(void);
} routes[] = {{"/primes", count_primes}, {"/sort", find_median}, {"/quit", quit}};

static const struct route *read_route(int client)
{
    char request[4096] = "";
    char path[64] = "";
    const struct wick_span span = wick_span_begin("read");
    if (recv(client, request, sizeof request - 1, 0) > 0)
        sscanf(request, "GET %63s", path);
    wick_span_end(span);

    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++)
        if (strcmp(path, routes[i].path) == 0)
            return &routes[i];
    return NULL;
}

static void serve(int client)
{
    const struct wick_span span = wick_span_begin("request");
    const struct route *route = read_route(client);
    char reply[64] = "HTTP/1.0 404 Not Found\r\n\r\n";
    if (route) {
        /* From here, this thread's CPU time, allocations and waits carry the label. */
        wick_label_set("route", route->path);
        snprintf(reply, sizeof reply, "HTTP/1.0 200 OK\r\n\r\n%ld\n", route->answer());
        wick_label_set("route", NULL);
    }
    send(client, reply, strlen(reply), MSG_NOSIGNAL);
    wick_span_end(span);
}

static void *work(void *unused)
{
    for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client))
        serve(client);
    return unused;
}

int main(int argc, char **argv)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(argc > 1 ? (uint16_t)strtol(argv[1], NULL, 10) : 0),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    socklen_t length = sizeof address;
    listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, length) != 0 || listen(listener, 64) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &length) != 0) {
        perror("server");
        return EXIT_FAILURE;
    }
    printf("http://127.0.0.1:%d\n", ntohs(address.sin_port));
    fflush(stdout);

    pthread_t workers[WORKERS];
    int started = 0;
    wick_label_set("pool", "http"); /* The workers inherit it. */
    while (started < WORKERS && pthread_create(&workers[started], NULL, work, NULL) == 0)
        started++;
    wick_labels_clear();
    while (started > 0)
        pthread_join(workers[--started], NULL);
    return EXIT_SUCCESS;
}
