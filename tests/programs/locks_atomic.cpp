// The main thread waits on a std::atomic, which needs -std=c++20.
#include "locks_truth.h"

#include <atomic>
#include <thread>

#ifdef __cpp_lib_atomic_wait
static std::atomic<int> stage;

extern "C" SITE void wait_futex_atomic()
{
    stage.wait(1);
    keep(nullptr);
}

int main()
{
    int64_t least = 0;
    std::thread releaser([&least] {
        while (stage != 1)
            usleep(100);
        await_sleep(getpid());
        const int64_t asleep = now_ns();
        usleep(10 * HOLD_US);
        least = now_ns() - asleep;
        stage = 2;
        stage.notify_one();
    });
    stage = 1;
    const int64_t begin = now_ns();
    wait_futex_atomic();
    const int64_t most = now_ns() - begin;
    releaser.join();
    report_waits("futex_atomic", 1, least, most);
}
#endif
