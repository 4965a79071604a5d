// The main thread waits on a Mutex. It prints a line as locks_truth.h describes.
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, thread};

static COUNTER: Mutex<u32> = Mutex::new(0);
static STAGE: AtomicU32 = AtomicU32::new(0);

fn until(condition: impl Fn() -> bool) {
    while !condition() {
        thread::sleep(Duration::from_micros(100));
    }
}

#[inline(never)]
fn hold() -> Duration {
    let _guard = COUNTER.lock().unwrap();
    STAGE.store(1, SeqCst);
    until(|| STAGE.load(SeqCst) == 2);
    until(|| fs::read_to_string("/proc/self/stat").unwrap().contains(") S "));
    let asleep = Instant::now();
    thread::sleep(Duration::from_millis(50));
    asleep.elapsed()
}

#[inline(never)]
fn wait_futex_rust() {
    *COUNTER.lock().unwrap() += 1;
}

fn main() {
    let holder = thread::spawn(hold);
    until(|| STAGE.load(SeqCst) == 1);
    STAGE.store(2, SeqCst);
    let begin = Instant::now();
    wait_futex_rust();
    let most = begin.elapsed();
    println!("futex_rust 1 {} {}", holder.join().unwrap().as_nanos(), most.as_nanos());
}
