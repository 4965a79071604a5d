//! Generic and inlined Rust, to be symbolized.
mod opaque;

use opaque::black_box;
use std::collections::BTreeMap;

mod shop {
    pub struct Till(pub u64);

    impl Till {
        #[inline(always)]
        pub fn ring(&mut self, price: u64) {
            self.0 = crate::opaque::black_box(self.0 ^ price).wrapping_mul(31);
        }
    }

    #[inline(never)]
    pub fn checkout(prices: &[u64]) -> u64 {
        let mut till = Till(0);
        prices.iter().for_each(|price| till.ring(*price));
        till.0
    }
}

fn main() {
    let mut lengths = BTreeMap::new();
    for argument in std::env::args() {
        lengths.insert(argument.clone(), argument.len() as u64);
    }
    let prices: Vec<u64> = lengths.into_values().collect();
    println!("{}", shop::checkout(black_box(&prices)));
}
