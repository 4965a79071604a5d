/* Each hold_FORM keeps a lock while another thread waits, and releases it by a tail call. */
#include "site.h"

#include <atomic>
#include <initializer_list>
#include <mutex>
#include <pthread.h>
#include <thread>
#include <unistd.h>

#define KEPT extern "C" SITE

static std::mutex mutex;
static pthread_mutex_t inner = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static std::thread waiter;

KEPT void keep_waiting(bool for_rwlock)
{
    std::atomic<bool> has_started{false};
    waiter = std::thread([&has_started, for_rwlock] {
        has_started = true;
        if (for_rwlock)
            pthread_rwlock_rdlock(&rwlock), pthread_rwlock_unlock(&rwlock);
        else
            mutex.lock(), mutex.unlock();
    });
    while (!has_started)
        usleep(1000);
    usleep(50000);
}

KEPT void hold_plain()
{
    pthread_mutex_lock(mutex.native_handle());
    keep_waiting(false);
    pthread_mutex_unlock(mutex.native_handle());
}

KEPT void hold_guard()
{
    const std::lock_guard<std::mutex> guard(mutex);
    keep_waiting(false);
}

KEPT void hold_tried()
{
    if (pthread_mutex_trylock(mutex.native_handle()) != 0)
        return;

    keep_waiting(false);
    pthread_mutex_unlock(mutex.native_handle());
}

KEPT void hold_nested()
{
    pthread_mutex_lock(mutex.native_handle());
    pthread_mutex_lock(&inner);
    pthread_mutex_unlock(&inner);
    keep_waiting(false);
    pthread_mutex_unlock(mutex.native_handle());
}

KEPT void hold_rwlock()
{
    pthread_rwlock_wrlock(&rwlock);
    keep_waiting(true);
    pthread_rwlock_unlock(&rwlock);
}

KEPT void enter()
{
    pthread_mutex_lock(mutex.native_handle());
}
KEPT void leave()
{
    pthread_mutex_unlock(mutex.native_handle());
}

KEPT void hold_wrapped()
{
    enter();
    keep_waiting(false);
    leave();
}

KEPT void hold_chained()
{
    pthread_mutex_lock(mutex.native_handle());
    keep_waiting(false);
    pthread_mutex_unlock(mutex.native_handle());
}

KEPT void chain()
{
    hold_chained();
}

int main()
{
    for (void (*const volatile hold)() :
         {hold_plain, hold_guard, hold_tried, hold_rwlock, hold_wrapped}) {
        hold();
        waiter.join();
    }
    hold_nested();
    waiter.join();
    chain();
    waiter.join();
}
