//! Spends its time in a function of a module.
mod shop {
    #[inline(never)]
    pub fn checkout(rounds: u64) -> u64 {
        (0..rounds).fold(1, |sum: u64, price| std::hint::black_box(sum.wrapping_mul(31) ^ price))
    }
}

fn main() {
    println!("{}", shop::checkout(std::hint::black_box(200_000_000)));
}
