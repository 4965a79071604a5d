/* Handles SIGURG itself: by signal(), by sigaction() with a mask, once only, and for real
 * out-of-band TCP data. It must get each of its own signals, intact, and no others. */
#include "signals.h"
#include <netinet/in.h>
#include <sys/socket.h>

static volatile sig_atomic_t received, last_value;
static volatile unsigned long long mask_in_handler;

static void count(int sig)
{
    received += sig == SIGURG;
}

static void inspect(int sig, siginfo_t *info, void *context)
{
    MUST(context != NULL && info->si_code == SI_QUEUE && info->si_pid == getpid());
    last_value = info->si_value.sival_int;
    mask_in_handler = blocked_signals();
    count(sig);
}

static void expect_received(int expected, const char *when)
{
    compute(0.04);
    CHECK(received == expected, "%d signals arrived %s, not %d", received, when, expected);
    received = 0;
}

static void by_signal(void)
{
    MUST(signal(SIGURG, count) == SIG_DFL);
    expect_received(0, "before any was sent");
    for (int i = 0; i < 20; i++) {
        MUST(raise(SIGURG) == 0 && kill(getpid(), SIGURG) == 0);
        compute(0.002);
    }
    expect_received(40, "from raise and kill");
}

static void by_sigaction(void)
{
    struct sigaction old, action = {.sa_sigaction = inspect, .sa_flags = SA_SIGINFO};
    action.sa_mask = set_of(BIT(SIGUSR1));
    MUST(sigaction(SIGURG, &action, &old) == 0 && old.sa_handler == count);
    MUST(sigqueue(getpid(), SIGURG, (union sigval){.sival_int = 42}) == 0);
    expect_received(1, "from sigqueue");
    MUST(last_value == 42);
    CHECK(mask_in_handler == (BIT(SIGUSR1) | BIT(SIGURG)), "the handler's mask was %llx",
          mask_in_handler);
    MUST(sigaction(SIGURG, NULL, &old) == 0 && old.sa_sigaction == inspect);
    MUST((old.sa_flags & (SA_SIGINFO | SA_ONSTACK | SA_RESTART)) == SA_SIGINFO);
    MUST(bits_of(&old.sa_mask) == BIT(SIGUSR1));
}

static void once_only(void)
{
    handle(SIGURG, count, (int)SA_RESETHAND);
    expect_received(0, "at a one-shot handler before any was sent");
    MUST(raise(SIGURG) == 0 && raise(SIGURG) == 0);
    expect_received(1, "at a one-shot handler");
    MUST(handler_of(SIGURG) == SIG_DFL);
}

static void out_of_band(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    MUST(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0);
    MUST(getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    MUST(connect(client, (struct sockaddr *)&address, size) == 0);
    int server = accept(listener, NULL, NULL);
    MUST(server >= 0 && fcntl(server, F_SETOWN, getpid()) == 0);

    handle(SIGURG, count, SA_RESTART);
    for (int sent = 1; sent <= 10; sent++) {
        char byte;
        MUST(send(client, "!", 1, MSG_OOB) == 1);
        for (double end = now() + 5; received < sent && now() < end;)
            compute(0.002);
        MUST(recv(server, &byte, 1, MSG_OOB) == 1 && byte == '!');
    }
    expect_received(10, "for urgent data");
}

int main(void)
{
    by_signal();
    by_sigaction();
    once_only();
    out_of_band();
    return pass();
}
