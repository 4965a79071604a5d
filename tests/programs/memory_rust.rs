// Rust's system allocator in each of its ways. Prints its truth as memory_truth.h describes.
// `--cfg linked_in` puts another allocator in its place, and `--cfg reports` uses the crate.
#[cfg(linked_in)]
mod linked_in;
mod opaque;

use opaque::black_box;
use std::mem::forget;

#[cfg(linked_in)]
use linked_in::LinkedIn as Inner;
#[cfg(all(reports, not(linked_in)))]
use std::alloc::System as Inner;

#[cfg(reports)]
#[global_allocator]
static ALLOCATOR: wick::Allocator<Inner> = wick::Allocator(Inner);
#[cfg(all(linked_in, not(reports)))]
#[global_allocator]
static ALLOCATOR: Inner = Inner;

#[repr(align(256))]
struct Wide(#[allow(dead_code)] [u8; 512]);

#[inline(never)]
fn by_box() {
    forget(black_box(Box::new([1u8; 1001])));
    drop(black_box(Box::new([1u8; 5000])));
}

#[inline(never)]
fn by_zeroed() {
    forget(black_box(vec![0u8; 1002]));
}

#[inline(never)]
fn by_growth() {
    let mut bytes = black_box(Vec::<u8>::with_capacity(10));
    bytes.reserve_exact(1003);
    forget(black_box(bytes));
}

#[inline(never)]
fn by_aligned() {
    forget(black_box(Box::new(Wide([1; 512]))));
}

fn main() {
    let ways: [(fn(), &str, usize); 4] = [
        (by_box, "by_box", 1001),
        (by_zeroed, "by_zeroed", 1002),
        (by_growth, "by_growth", 1003),
        (by_aligned, "by_aligned", 512),
    ];
    for (way, name, size) in ways {
        black_box(way)();
        println!("heap inuse_objects memory_rust::{} 1", name);
        println!("heap inuse_space memory_rust::{} {}", name, size);
    }
}
