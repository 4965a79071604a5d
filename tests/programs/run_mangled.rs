//! Spends its time in a function of a module.
mod opaque;

mod shop {
    #[inline(never)]
    pub fn checkout(rounds: u64) -> u64 {
        (0..rounds).fold(1, |sum: u64, price| crate::opaque::black_box(sum.wrapping_mul(31) ^ price))
    }
}

fn main() {
    println!("{}", shop::checkout(crate::opaque::black_box(200_000_000)));
}
