//! Heap profiles, labels and spans for wick, the profiler for native Linux programs.
//!
//! Nothing is linked. Each function of `libwick.so` is looked up at its first use, and is there
//! under `wick run` or `LD_PRELOAD`. Without it, everything here does nothing.
//!
//! ```
//! #[global_allocator]
//! static ALLOCATOR: wick::Allocator<std::alloc::System> = wick::Allocator(std::alloc::System);
//!
//! let _route = wick::label("route", "/checkout");
//! let _span = wick::span("parse");
//! ```
//!
#![no_std]
#![warn(missing_docs)]

use core::alloc::{GlobalAlloc, Layout};
use core::marker::PhantomData;
use core::mem::{transmute, MaybeUninit};
use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize, Ordering::Relaxed};

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn look_up(name: &str) -> *mut () {
    #[link(name = "dl")]
    extern "C" {
        fn dlsym(handle: *mut (), name: *const u8) -> *mut ();
        fn dlerror() -> *const u8;
    }
    // SAFETY: the name ends with a NUL. Neither call uses Rust's allocator.
    unsafe {
        let function = dlsym(null_mut(), name.as_ptr());
        if function.is_null() {
            dlerror(); // The program must not find our failure there.
        }
        function
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn look_up(_name: &str) -> *mut () {
    null_mut()
}

/// Declares functions of libwick.so, each with its result where the library is absent.
macro_rules! optional {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty = $absent:expr;)*) => {$(
        #[inline(always)]
        unsafe fn $name($($argument: $type),*) -> $result {
            static FUNCTION: AtomicPtr<()> = AtomicPtr::new(first_call as *mut ());

            #[cold]
            unsafe extern "C" fn first_call($($argument: $type),*) -> $result {
                FUNCTION.store(look_up(concat!(stringify!($name), "\0")), Relaxed);
                $name($($argument),*)
            }

            type Function = Option<unsafe extern "C" fn($($type),*) -> $result>;
            match transmute::<*mut (), Function>(FUNCTION.load(Relaxed)) {
                Some(function) => function($($argument),*),
                None => $absent,
            }
        }
    )*};
}

#[repr(C)]
#[derive(Clone, Copy)]
struct RawSpan([u64; 2]);

optional! {
    fn wick_heap_add(block: *mut u8, size: usize) -> *mut u8 = block;
    fn wick_heap_remove(block: *mut u8) -> *mut u8 = block;
    fn wick_label_set(key: *const u8, value: *const u8) -> () = ();
    fn wick_labels_save() -> *mut () = null_mut();
    fn wick_labels_swap(labels: *mut ()) -> *mut () = labels;
    fn wick_labels_free(labels: *mut ()) -> () = ();
    fn wick_span_begin(name: *const u8) -> RawSpan = RawSpan([0; 2]);
    fn wick_span_end(span: RawSpan) -> () = ();
}

/// `struct wick_heap_thread` of wick/heap.h, which spares most calls the way into the library.
#[repr(C)]
struct HeapThread {
    bytes_to_sample: usize,
    last_block: usize,
    last_size: usize,
    filter: *const AtomicU64,
    filter_mask: usize,
}

#[inline(always)]
fn thread_pointer() -> usize {
    #[allow(unused_mut, unused_assignments)]
    let mut pointer = 0;
    // SAFETY: both only read a register. They are not `pure`, since the compiler takes malloc to
    // change no memory, and must not keep a `HeapThread` in registers across it.
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    unsafe {
        core::arch::asm!("mov {}, fs:0", out(reg) pointer, options(nostack, preserves_flags))
    };
    #[cfg(all(target_os = "linux", target_arch = "aarch64"))]
    unsafe {
        core::arch::asm!("mrs {}, tpidr_el0", out(reg) pointer, options(nostack, preserves_flags))
    };
    pointer
}

/// This thread's, or null without the library. It is as far from every thread's pointer.
#[inline(always)]
fn heap_thread() -> *mut HeapThread {
    const ABSENT: usize = 0;
    const UNKNOWN: usize = 1;
    static OFFSET: AtomicUsize = AtomicUsize::new(UNKNOWN);

    #[cold]
    fn find() -> *mut HeapThread {
        let thread = look_up("wick_heap_thread\0");
        let offset = (thread as usize).wrapping_sub(thread_pointer());
        OFFSET.store(if thread.is_null() { ABSENT } else { offset }, Relaxed);
        thread.cast()
    }

    match OFFSET.load(Relaxed) {
        offset if offset > UNKNOWN => thread_pointer().wrapping_add(offset) as *mut HeapThread,
        ABSENT => null_mut(),
        _ => find(),
    }
}

#[inline(always)]
unsafe fn add(block: *mut u8, size: usize) -> *mut u8 {
    let thread = heap_thread();
    if thread.is_null() {
        return block;
    }
    if size >= (*thread).bytes_to_sample
        || (block as usize).wrapping_sub((*thread).last_block) < (*thread).last_size
    {
        return wick_heap_add(block, size);
    }
    (*thread).bytes_to_sample -= size;
    block
}

#[inline(always)]
unsafe fn remove(block: *mut u8) -> *mut u8 {
    let (thread, grain) = (heap_thread(), block as usize / 16);
    if thread.is_null() {
        return block;
    }
    let (filter, word) = ((*thread).filter, (grain / 64) & (*thread).filter_mask);
    if filter.is_null() || ((*filter.add(word)).load(Relaxed) >> (grain % 64)) & 1 != 0 {
        return wick_heap_remove(block);
    }
    block
}

/// A global allocator that puts another's blocks into wick's heap profiles.
///
/// It is for one that is linked in, such as jemalloc or mimalloc. wick sees the system's without
/// it, and does not count those blocks twice with it.
pub struct Allocator<A>(pub A);

// SAFETY: every call reaches the inner allocator unchanged, and wick only notes addresses.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Allocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        add(self.0.alloc(layout), layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        add(self.0.alloc_zeroed(layout), layout.size())
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.0.dealloc(remove(block), layout)
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let resized = self.0.realloc(remove(block), layout, size);
        if resized.is_null() {
            add(block, layout.size());
            return resized;
        }
        add(resized, size)
    }
}

/// Room for more than wick keeps of any string, so that it is wick that cuts and counts.
type Buffer = MaybeUninit<[u8; 264]>;

#[inline]
fn with_nul(text: &str, buffer: &mut Buffer) -> *const u8 {
    let length = text.len().min(core::mem::size_of::<Buffer>() - 1);
    let start = buffer.as_mut_ptr().cast::<u8>();
    // SAFETY: the bytes and the NUL fit.
    unsafe {
        start.copy_from_nonoverlapping(text.as_ptr(), length);
        start.add(length).write(0);
    }
    start
}

/// Sets a label on every sample of this thread, until it is set again. An empty value removes it.
pub fn set_label(key: &str, value: &str) {
    let (mut key_buffer, mut value_buffer) = (Buffer::uninit(), Buffer::uninit());
    // SAFETY: both strings end with a NUL, and are copied.
    unsafe {
        wick_label_set(
            with_nul(key, &mut key_buffer),
            with_nul(value, &mut value_buffer),
        )
    }
}

/// Sets a label until the guard is dropped, which restores the thread's labels.
pub fn label(key: &str, value: &str) -> Label {
    let former = Labels::save();
    set_label(key, value);
    Label(former, PhantomData)
}

/// See [`label`]. It stays on its thread, so it cannot be held across an `await`: use [`Labels`].
#[must_use = "the label ends when this is dropped"]
pub struct Label(Labels, PhantomData<*mut ()>);

impl Drop for Label {
    fn drop(&mut self) {
        self.0.swap();
    }
}

/// A set of labels that follows a task from thread to thread.
pub struct Labels(*mut ());

// SAFETY: a set has one owner, and any thread may use or free it.
unsafe impl Send for Labels {}
unsafe impl Sync for Labels {}

impl Labels {
    /// A copy of this thread's labels.
    pub fn save() -> Labels {
        // SAFETY: the copy is ours.
        Labels(unsafe { wick_labels_save() })
    }

    /// Runs `work` with these labels on this thread, and keeps the changes that it makes to them.
    pub fn apply<R>(&mut self, work: impl FnOnce() -> R) -> R {
        struct Lent<'a>(&'a mut Labels);
        impl Drop for Lent<'_> {
            fn drop(&mut self) {
                self.0.swap();
            }
        }
        self.swap();
        let _lent = Lent(self);
        work()
    }

    fn swap(&mut self) {
        // SAFETY: ownership goes both ways.
        self.0 = unsafe { wick_labels_swap(self.0) };
    }
}

impl Drop for Labels {
    fn drop(&mut self) {
        // SAFETY: the set is ours.
        unsafe { wick_labels_free(self.0) }
    }
}

/// Counts and times the stretch until the guard is dropped.
#[inline(always)]
pub fn span(name: &str) -> Span {
    let mut buffer = Buffer::uninit();
    // SAFETY: the name ends with a NUL, and is copied.
    Span(
        unsafe { wick_span_begin(with_nul(name, &mut buffer)) },
        PhantomData,
    )
}

/// See [`span`]. It stays on its thread.
#[must_use = "the span ends when this is dropped"]
pub struct Span(RawSpan, PhantomData<*mut ()>);

impl Drop for Span {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: any value may be ended, once.
        unsafe { wick_span_end(self.0) }
    }
}
