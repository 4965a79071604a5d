// A global allocator over the je_ functions, or with `--cfg mimalloc` the mi_ ones.
use std::alloc::{GlobalAlloc, Layout};

extern "C" {
    #[cfg_attr(mimalloc, link_name = "mi_aligned_alloc")]
    fn je_aligned_alloc(alignment: usize, size: usize) -> *mut u8;
    #[cfg_attr(mimalloc, link_name = "mi_malloc")]
    fn je_malloc(size: usize) -> *mut u8;
    #[cfg_attr(mimalloc, link_name = "mi_free")]
    fn je_free(block: *mut u8);
}

pub struct LinkedIn;

unsafe impl GlobalAlloc for LinkedIn {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() <= 8 {
            je_malloc(layout.size())
        } else {
            je_aligned_alloc(layout.align(), layout.pad_to_align().size())
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        je_free(block)
    }
}
