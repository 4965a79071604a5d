// As `cost malloc`, through Rust's global allocator. `--cfg wick` puts that in wick::Allocator.
use std::alloc::{alloc, dealloc, GlobalAlloc, Layout};
use std::time::Instant;

extern "C" {
    fn mallocx(size: usize, flags: i32) -> *mut u8;
    fn sdallocx(block: *mut u8, size: usize, flags: i32);
}

struct Jemalloc;

unsafe impl GlobalAlloc for Jemalloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        mallocx(layout.size(), alignment_flags(layout))
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        sdallocx(block, layout.size(), alignment_flags(layout))
    }
}

fn alignment_flags(layout: Layout) -> i32 {
    if layout.align() <= 8 {
        0
    } else {
        layout.align().trailing_zeros() as i32
    }
}

#[cfg(wick)]
#[global_allocator]
static ALLOCATOR: wick::Allocator<Jemalloc> = wick::Allocator(Jemalloc);
#[cfg(not(wick))]
#[global_allocator]
static ALLOCATOR: Jemalloc = Jemalloc;

const BATCHES: usize = 15;
const PAIRS: usize = 4_000_000;

fn main() {
    let take = |size| unsafe {
        let layout = Layout::from_size_align_unchecked(size, 8);
        (alloc(layout), layout)
    };
    let mut live: Vec<_> = (0..1024).map(|_| take(16)).collect();
    let (mut seed, mut best) = (1u64, f64::MAX);
    for _ in 0..BATCHES {
        let start = Instant::now();
        for i in 0..PAIRS {
            seed = seed
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            let slot = &mut live[i % 1024];
            unsafe { dealloc(slot.0, slot.1) };
            *slot = take(16 + (seed >> 33) as usize % 241);
        }
        best = best.min(start.elapsed().as_nanos() as f64 / PAIRS as f64);
    }
    println!("malloc {:.2} ns-per-pair", best);
}
