//! Debian 12's rustc is older than std::hint::black_box.

/// Returns `value`, which the optimizer must take to have been read and changed.
#[inline(always)]
pub fn black_box<T>(mut value: T) -> T {
    // SAFETY: the assembly is a comment.
    unsafe { std::arch::asm!("/* {0} */", in(reg) &mut value, options(nostack)) };
    value
}
