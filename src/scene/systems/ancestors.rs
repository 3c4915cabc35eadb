use crate::protocol::{EntitySet, SparseMap};
use crate::transforms::Transforms;

/// A value that is worked out from the root down to an entity. Each ancestor is visited once until it is cleared.
#[derive(Debug, Default)]
pub(super) struct AncestorCache<T> {
    known: EntitySet,
    values: SparseMap<T>,
    path: Vec<u16>,
}

impl<T: Copy + Default> AncestorCache<T> {
    /// `fold` makes an entity's value from its parent's. The root, which is `None`, has the default.
    /// Nothing is kept unless it `is_cached`.
    #[inline]
    pub fn get(
        &mut self,
        transforms: &Transforms,
        number: Option<u16>,
        is_cached: bool,
        fold: impl Fn(T, u16) -> T,
    ) -> T {
        let mut value = T::default();
        for number in std::iter::successors(number, |&number| transforms.parent(number)) {
            if self.known.contains(number) {
                value = self.values[number];
                break;
            }
            self.path.push(number);
        }
        while let Some(number) = self.path.pop() {
            value = fold(value, number);
            if is_cached {
                self.known.insert(number);
                self.values[number] = value;
            }
        }
        value
    }

    pub fn clear(&mut self) {
        self.known.clear();
    }
}
