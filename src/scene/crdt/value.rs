const INLINE_BYTES: usize = 22;

/// A component's data. Most is a few bytes, which are kept inline to save an allocation.
#[derive(Debug)]
pub(super) enum Value {
    Deleted,
    Short { length: u8, bytes: [u8; INLINE_BYTES] },
    Long(Box<[u8]>),
}

impl Value {
    pub fn get(&self) -> Option<&[u8]> {
        match self {
            Self::Deleted => None,
            Self::Short { length, bytes } => Some(&bytes[..usize::from(*length)]),
            Self::Long(bytes) => Some(bytes),
        }
    }

    pub fn set(&mut self, data: Option<&[u8]>) {
        match (data, &mut *self) {
            (None, _) => *self = Self::Deleted,
            (Some(data), Self::Long(held)) if held.len() == data.len() => held.copy_from_slice(data),
            (Some(data), _) if data.len() > INLINE_BYTES => *self = Self::Long(data.into()),
            (Some(data), _) => {
                let mut bytes = [0; INLINE_BYTES];
                bytes[..data.len()].copy_from_slice(data);
                *self = Self::Short { length: data.len() as u8, bytes };
            }
        }
    }
}
