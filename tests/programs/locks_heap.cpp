// Waits once on a lock in a large block, once on one in a small block, and on 200 more on the
// stack. Prints the address of the second.
#include <cstdio>
#include <memory>
#include <mutex>
#include <thread>

struct Cache {
    char entries[300000];
    std::mutex lock;
    char more[1 << 20];
};

__attribute__((noinline)) static std::shared_ptr<Cache> make_cache()
{
    return std::make_shared<Cache>();
}

__attribute__((noinline)) static std::unique_ptr<std::mutex> make_small()
{
    return std::make_unique<std::mutex>();
}

/* A timed wait on a lock that stays held needs no other thread to be quick. */
static void wait_on(std::mutex &lock)
{
    const std::lock_guard<std::mutex> held(lock);
    std::thread([&lock] {
        timespec until{};
        clock_gettime(CLOCK_REALTIME, &until);
        pthread_mutex_timedlock(lock.native_handle(), &until);
    }).join();
}

int main()
{
    const auto cache = make_cache();
    const auto small = make_small();
    std::mutex many[200];
    printf("%p\n", static_cast<void *>(small.get()));
    wait_on(cache->lock);
    wait_on(*small);
    for (auto &lock : many)
        wait_on(lock);
}
