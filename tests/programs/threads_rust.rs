//! Threads that wait in the standard library. Prints "ready", and runs until its input ends.
use std::sync::{mpsc, Arc, Mutex};
use std::{io, thread, time::Duration};

fn main() {
    let lock = Arc::new(Mutex::new(0));
    let _held = lock.lock().unwrap();
    for _ in 0..2 {
        let lock = Arc::clone(&lock);
        thread::spawn(move || *lock.lock().unwrap() += 1);
    }
    let (_sender, receiver) = mpsc::channel::<u8>();
    thread::spawn(move || receiver.recv());
    thread::spawn(|| thread::sleep(Duration::from_secs(1000)));
    println!("ready");
    io::stdin().read_line(&mut String::new()).unwrap();
}
