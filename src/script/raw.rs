//! The three things that rquickjs offers no safe way to do.
#![expect(unsafe_code, reason = "see each block")]

use std::ptr::{NonNull, null_mut};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use rquickjs::allocator::{Allocator, RustAllocator};
use rquickjs::{Context, TypedArray, qjs};

use super::Stop;
use super::status::VmStatus;

/// Past the limit, small blocks are still given up to this much more. The interrupt usually lands by then, and
/// QuickJS is spared its least tested paths.
const SLACK: usize = 32 << 20;
const SMALL_BLOCK: usize = 16 << 10;

/// Counts a runtime's memory, and stops it at the limit. QuickJS's own limit only throws, which a scene can catch.
pub(super) struct CountingAllocator {
    pub status: Arc<VmStatus>,
    pub limit: usize,
}

impl CountingAllocator {
    fn allows(&self, more: usize) -> bool {
        let total = self.status.memory().saturating_add(more);
        if total > self.limit {
            self.status.stop(Stop::Memory(self.limit));
        }
        total <= self.limit || more <= SMALL_BLOCK && total - self.limit <= SLACK
    }

    /// `block` is null, or has just come from `RustAllocator`.
    fn count(&self, block: *mut u8, freed: usize) -> *mut u8 {
        if !block.is_null() {
            // SAFETY: the block is `RustAllocator`'s, and live.
            let size = unsafe { RustAllocator::usable_size(block) };
            // Only the thread that has the runtime writes this.
            self.status.bytes_held.store(self.status.memory() + size - freed, Ordering::Relaxed);
        }
        block
    }
}

// SAFETY: every block comes from `RustAllocator` and goes back to it, and a refusal is a null pointer, as is allowed.
unsafe impl Allocator for CountingAllocator {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        if self.allows(size) { self.count(RustAllocator.alloc(size), 0) } else { null_mut() }
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        if self.allows(count.saturating_mul(size)) {
            self.count(RustAllocator.calloc(count, size), 0)
        } else {
            null_mut()
        }
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        // SAFETY: the caller promises a live block of this allocator's.
        unsafe {
            self.status.bytes_held.store(self.status.memory() - Self::usable_size(block), Ordering::Relaxed);
            RustAllocator.dealloc(block);
        }
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        if block.is_null() {
            return self.alloc(size);
        }
        // SAFETY: the caller promises a live block of this allocator's.
        unsafe {
            let before = Self::usable_size(block);
            if self.allows(size.saturating_sub(before)) {
                self.count(RustAllocator.realloc(block, size), before)
            } else {
                null_mut()
            }
        }
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        // SAFETY: the caller promises a live block of this allocator's.
        unsafe { RustAllocator::usable_size(block) }
    }
}

struct RuntimePointer(NonNull<qjs::JSRuntime>);

// SAFETY: it is used only by the runtime's own interrupt handler, on whichever thread has the runtime's lock.
unsafe impl Send for RuntimePointer {}

impl RuntimePointer {
    fn refuse_all_memory(&self) {
        // SAFETY: the runtime owns the handler that calls this, so it is alive and locked. The call sets one field.
        unsafe { qjs::JS_SetMemoryLimit(self.0.as_ptr(), 1) }
    }
}

/// Ends the running code once `must_stop` says so.
///
/// A promise's executor swallows the interrupt, so a loop that makes promises would go on. From the second time
/// nothing can be allocated either, which ends it.
pub(super) fn interrupt_when(context: &Context, must_stop: impl Fn() -> bool + Send + 'static) {
    let (runtime, mut interrupted) = (NonNull::new(context.get_runtime_ptr()).map(RuntimePointer), false);
    context.runtime().set_interrupt_handler(Some(Box::new(move || {
        if interrupted {
            runtime.iter().for_each(RuntimePointer::refuse_all_memory);
        }
        interrupted = must_stop();
        interrupted
    })));
}

/// A detached array has none.
pub(super) fn copy_bytes(array: &TypedArray<u8>) -> Vec<u8> {
    // SAFETY: no JavaScript runs while the slice is held, so nothing can write, resize or detach the buffer.
    unsafe { array.as_bytes() }.unwrap_or_default().to_vec()
}
