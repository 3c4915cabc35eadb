//! Checks the caller's pointers, and turns them into references. Each `name` is the parameter's, for messages.
//!
//! Every unsafe function here has the contract in the crate's docs.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use crate::error::{Error, METES_ERROR_ARGUMENT, METES_ERROR_NULL, METES_ERROR_SHORT_BUFFER, Result};

/// An empty array may be null.
#[inline]
pub(crate) fn check<T>(pointer: *const T, count: u32, name: &str) -> Result {
    if count > 0 && (pointer.is_null() || !pointer.is_aligned()) {
        return Err(bad_pointer(pointer.is_null(), align_of::<T>(), name));
    }
    Ok(())
}

#[cold]
fn bad_pointer(is_null: bool, alignment: usize, name: &str) -> Error {
    if is_null {
        return null(name);
    }
    Error::new(METES_ERROR_ARGUMENT, format_args!("`{name}` is not aligned to {alignment} bytes"))
}

pub(crate) fn null(name: &str) -> Error {
    Error::new(METES_ERROR_NULL, format_args!("`{name}` is null"))
}

#[inline]
pub(crate) unsafe fn slice<'a, T>(pointer: *const T, count: u32, name: &str) -> Result<&'a [T]> {
    check(pointer, count, name)?;
    Ok(if count == 0 { &[] } else { std::slice::from_raw_parts(pointer, count as usize) })
}

#[inline]
pub(crate) unsafe fn slice_mut<'a, T>(pointer: *mut T, count: u32, name: &str) -> Result<&'a mut [T]> {
    check(pointer, count, name)?;
    Ok(if count == 0 { &mut [] } else { std::slice::from_raw_parts_mut(pointer, count as usize) })
}

#[inline]
pub(crate) unsafe fn value<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    Ok(&slice(pointer, 1, name)?[0])
}

/// Where to write a result. Get it before changing anything, so that a null pointer changes nothing.
#[inline]
pub(crate) unsafe fn output<'a, T>(pointer: *mut T, name: &str) -> Result<Output<'a, T>> {
    Ok(Output(&mut outputs(pointer, 1, name)?[0]))
}

#[inline]
pub(crate) unsafe fn outputs<'a, T>(pointer: *mut T, count: u32, name: &str) -> Result<&'a mut [MaybeUninit<T>]> {
    slice_mut(pointer.cast(), count, name)
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    check(pointer, 1, name)?;
    let text = CStr::from_ptr(pointer).to_str();
    text.map_err(|cause| Error::new(METES_ERROR_ARGUMENT, format_args!("`{name}` is not UTF-8: {cause}")))
}

/// For an argument that may be left out.
pub(crate) unsafe fn optional<P, T>(
    pointer: *const P,
    name: &str,
    read: unsafe fn(*const P, &str) -> Result<T>,
) -> Result<Option<T>> {
    (!pointer.is_null()).then(|| read(pointer, name)).transpose()
}

pub(crate) struct Output<'a, T>(&'a mut MaybeUninit<T>);

impl<T> Output<'_, T> {
    #[inline]
    pub(crate) fn set(self, value: T) {
        self.0.write(value);
    }
}

impl<'a> Output<'a, u32> {
    pub(crate) fn zeroed(self) -> &'a mut u32 {
        self.0.write(0)
    }
}

/// A caller's buffer, and where to write how many items there are.
pub(crate) struct Buffer<'a, T> {
    items: &'a mut [MaybeUninit<T>],
    count: Output<'a, u32>,
    name: &'static str,
}

impl<'a, T: Copy> Buffer<'a, T> {
    #[inline]
    pub(crate) unsafe fn new(items: *mut T, capacity: u32, count: *mut u32, name: &'static str) -> Result<Self> {
        Ok(Self { items: outputs(items, capacity, name)?, count: output(count, "count")?, name })
    }

    /// Sets the count, and gives that many items if they fit.
    #[inline]
    pub(crate) fn reserve(self, needed: usize) -> Result<&'a mut [MaybeUninit<T>]> {
        self.count.set(needed.try_into().unwrap_or(u32::MAX));
        let capacity = self.items.len();
        self.items.get_mut(..needed).ok_or_else(|| short_buffer(self.name, capacity, needed))
    }

    #[inline]
    pub(crate) fn copy_from(self, items: &[T]) -> Result {
        self.reserve(items.len())?.write_copy_of_slice(items);
        Ok(())
    }

    /// Empties `items` only if they fit.
    #[inline]
    pub(crate) fn take_from(self, items: &mut Vec<T>) -> Result {
        self.copy_from(items).map(|()| items.clear())
    }

    #[inline]
    pub(crate) fn fill(self, items: impl IntoIterator<Item = T>) -> Result {
        let needed = items.into_iter().fold(0, |index, item| {
            if let Some(place) = self.items.get_mut(index) {
                place.write(item);
            }
            index + 1
        });
        self.reserve(needed).map(drop)
    }
}

#[cold]
pub(crate) fn short_buffer(name: &str, capacity: usize, needed: usize) -> Error {
    Error::new(METES_ERROR_SHORT_BUFFER, format_args!("`{name}` has room for {capacity}, and needs {needed}"))
}
