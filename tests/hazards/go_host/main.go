// A Go host with cgo. Its runtime preempts goroutines with SIGURG, profiles itself with SIGPROF,
// turns SIGSEGV into panics, and insists that every handler runs on an alternate stack.
// It writes its own CPU profile to the file that its argument names.
package main

/*
#include <pthread.h>
#include <time.h>

extern void calledBack(void);

static void *compute_in_c(void *unused)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (volatile int i = 0; i < 100000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 20000000);
    calledBack();
    return unused;
}

static int compute_here_and_in_a_c_thread(void)
{
    pthread_t thread;
    compute_in_c(NULL);
    return pthread_create(&thread, NULL, compute_in_c, NULL) || pthread_join(thread, NULL);
}
*/
import "C"

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"sync/atomic"
)

const rounds = 10

var callbacks, sink uint64

//export calledBack
func calledBack() {
	runtime.GC()
	atomic.AddUint64(&callbacks, 1)
}

// Makes no call, so only a signal can stop it for the collector.
//
//go:noinline
func spinForever() {
	for {
	}
}

//go:noinline
func computeInGo() {
	x := uint64(1)
	for i := 0; i < 30000000; i++ {
		x = x*6364136223846793005 + 1
	}
	sink = x
}

//go:noinline
func panicsOn(pointer *uint64) (panicked bool) {
	defer func() { panicked = recover() != nil }()
	sink = *pointer
	return
}

func must(holds bool, what string) {
	if !holds {
		log.Fatalln("failed:", what)
	}
}

func main() {
	runtime.GOMAXPROCS(2)
	profile, err := os.Create(os.Args[1])
	must(err == nil && pprof.StartCPUProfile(profile) == nil, "starting the profile")
	go spinForever()
	for i := 0; i < rounds; i++ {
		computeInGo()
		must(C.compute_here_and_in_a_c_thread() == 0, "a C thread")
		must(panicsOn(nil), "a nil pointer panics")
		must(exec.Command("/bin/true").Run() == nil, "a child process")
	}
	pprof.StopCPUProfile()
	must(profile.Close() == nil, "writing the profile")
	must(atomic.LoadUint64(&callbacks) == 2*rounds, "every callback ran")
	fmt.Println("ok")
}
