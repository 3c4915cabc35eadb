use glam::Vec3;

use super::{ComponentId, Entity, Transform};

const PUT: u32 = 1;
const DELETE_COMPONENT: u32 = 2;
const DELETE_ENTITY: u32 = 3;
const APPEND: u32 = 4;
const DELETE_ENTITY_NETWORK: u32 = 7;
const HEADER: usize = 8;

/// One CRDT message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields are the wire format's")]
pub enum Message<'a> {
    /// Sets a component, unless a later write has.
    Put { entity: Entity, component: ComponentId, timestamp: u32, data: &'a [u8] },
    /// Removes a component, unless a later write has set it.
    DeleteComponent { entity: Entity, component: ComponentId, timestamp: u32 },
    /// Deletes an entity for good, with the earlier generations of its number.
    DeleteEntity { entity: Entity },
    /// Adds a value to a grow-only set.
    Append { entity: Entity, component: ComponentId, timestamp: u32, data: &'a [u8] },
}

impl<'a> Message<'a> {
    /// A put of `data`, or a delete if there is none.
    #[inline(always)]
    pub(crate) fn write_of(entity: Entity, component: ComponentId, timestamp: u32, data: Option<&'a [u8]>) -> Self {
        match data {
            Some(data) => Self::Put { entity, component, timestamp, data },
            None => Self::DeleteComponent { entity, component, timestamp },
        }
    }

    /// Appends the wire form to `out`.
    #[inline(always)]
    pub fn write(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Put { entity, component, timestamp, data } => {
                write(out, PUT, [entity.to_bits(), component.0, timestamp, data.len() as u32], data);
            }
            Self::Append { entity, component, timestamp, data } => {
                write(out, APPEND, [entity.to_bits(), component.0, timestamp, data.len() as u32], data);
            }
            Self::DeleteComponent { entity, component, timestamp } => {
                write(out, DELETE_COMPONENT, [entity.to_bits(), component.0, timestamp], &[]);
            }
            Self::DeleteEntity { entity } => write(out, DELETE_ENTITY, [entity.to_bits()], &[]),
        }
    }
}

#[inline(always)]
fn write<const N: usize>(out: &mut Vec<u8>, kind: u32, fields: [u32; N], data: &[u8]) {
    let length = u32::try_from(HEADER + 4 * N + data.len()).expect("a message is under 4 GiB");
    let mut head = [length, kind, 0, 0, 0, 0].map(u32::to_le_bytes);
    head[2..2 + N].copy_from_slice(&fields.map(u32::to_le_bytes));
    out.extend_from_slice(head[..2 + N].as_flattened());
    out.extend_from_slice(data);
}

/// Appends puts of one component whose data has `N` bytes. It is quicker than writing each, which checks for room.
pub(crate) struct Puts<'a, const N: usize> {
    room: &'a mut [u8],
    component: ComponentId,
}

impl<const N: usize> Puts<'_, N> {
    const BYTES: usize = HEADER + 16 + N;

    /// `write` may put up to `count` messages.
    #[inline(always)]
    pub fn append(out: &mut Vec<u8>, component: ComponentId, count: u32, write: impl FnOnce(&mut Puts<N>)) {
        let start = out.len();
        out.resize(start + count as usize * Self::BYTES, 0);
        let mut puts = Puts { room: &mut out[start..], component };
        write(&mut puts);
        let unused = puts.room.len();
        out.truncate(out.len() - unused);
    }

    #[inline(always)]
    pub fn put(&mut self, entity: Entity, timestamp: u32, data: &[u8; N]) {
        let message = self.room.split_off_mut(..Self::BYTES).expect("there is room for each put");
        let (head, body) = message.split_at_mut(Self::BYTES - N);
        head.copy_from_slice(put_header(entity, self.component, timestamp, N).as_flattened());
        body.copy_from_slice(data);
    }
}

#[inline(always)]
fn put_header(entity: Entity, component: ComponentId, timestamp: u32, bytes: usize) -> [[u8; 4]; 6] {
    [(HEADER + 16 + bytes) as u32, PUT, entity.to_bits(), component.0, timestamp, bytes as u32].map(u32::to_le_bytes)
}

/// A put of a Transform, encoded once for many scenes. Each fills in its own timestamp and position.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TransformPut([[u8; 4]; Self::WORDS]);

impl TransformPut {
    const WORDS: usize = 6 + Transform::BYTES / 4;

    #[inline]
    pub fn new(entity: Entity, transform: &Transform) -> Self {
        let mut words = [[0; 4]; Self::WORDS];
        words[..6].copy_from_slice(&put_header(entity, ComponentId::TRANSFORM, 0, Transform::BYTES));
        words[6..].copy_from_slice(transform.to_bytes().as_chunks().0);
        Self(words)
    }

    #[inline]
    pub fn write(&self, timestamp: u32, position: Vec3, out: &mut Vec<u8>) {
        let start = out.len();
        out.extend_from_slice(self.0.as_flattened());
        let words = out[start..].as_chunks_mut().0;
        words[4] = timestamp.to_le_bytes();
        words[6..9].copy_from_slice(&position.to_array().map(f32::to_le_bytes));
    }
}

/// Why a batch of CRDT messages was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("message at byte {offset}: {kind}")]
pub struct CrdtError {
    /// Where in the batch the message starts.
    pub offset: usize,
    /// What is wrong with it.
    pub kind: CrdtErrorKind,
}

/// What is wrong with a CRDT message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it means")]
pub enum CrdtErrorKind {
    #[error("it is truncated: it needs {needed} bytes and {left} are left")]
    Truncated { needed: usize, left: usize },
    #[error("its length is {stated}, but a message of type {kind} with these fields has {expected} bytes")]
    WrongLength { kind: u32, stated: usize, expected: u64 },
    #[error("the {component} of entity {entity} is malformed: {cause}")]
    BadComponent { entity: Entity, component: ComponentId, cause: String },
    #[error("the scene would hold more than {limit} {what}")]
    OverLimit { what: &'static str, limit: usize },
}

/// Reads the messages of a batch. Network forms and unknown types are skipped, and an error ends it.
#[derive(Clone, Debug)]
pub struct Messages<'a> {
    rest: &'a [u8],
    batch_length: usize,
    offset: usize,
}

impl<'a> Messages<'a> {
    /// Starts at the first byte of `batch`.
    pub fn new(batch: &'a [u8]) -> Self {
        Self { rest: batch, batch_length: batch.len(), offset: 0 }
    }

    /// Where the message last read starts.
    pub fn offset(&self) -> usize {
        self.offset
    }

    #[inline(always)]
    fn read(&mut self) -> Result<Option<Message<'a>>, CrdtErrorKind> {
        let left = self.rest.len();
        let [stated, kind] = words(self.rest).ok_or(CrdtErrorKind::Truncated { needed: HEADER, left })?;
        // Older SDKs state 12 for this type, and write 16.
        let length = if kind == DELETE_ENTITY_NETWORK && stated == 12 { 16 } else { stated as usize };
        let wrong_length = move |expected| CrdtErrorKind::WrongLength { kind, stated: length, expected };
        if length < HEADER {
            return Err(wrong_length(HEADER as u64));
        }
        let (whole, rest) =
            self.rest.split_at_checked(length).ok_or(CrdtErrorKind::Truncated { needed: length, left })?;
        let body = &whole[HEADER..];
        self.rest = rest;
        match kind {
            PUT | APPEND => {
                let [entity, component, timestamp, data_length] = words(body).ok_or_else(|| wrong_length(24))?;
                let (entity, component, data) = (Entity::from_bits(entity), ComponentId(component), &body[16..]);
                if data.len() != data_length as usize {
                    return Err(wrong_length(24 + u64::from(data_length)));
                }
                Ok(Some(match kind {
                    PUT => Message::Put { entity, component, timestamp, data },
                    _ => Message::Append { entity, component, timestamp, data },
                }))
            }
            DELETE_COMPONENT => {
                let [entity, id, timestamp] = words(body).filter(|_| length == 20).ok_or_else(|| wrong_length(20))?;
                let (entity, component) = (Entity::from_bits(entity), ComponentId(id));
                Ok(Some(Message::DeleteComponent { entity, component, timestamp }))
            }
            DELETE_ENTITY => {
                let [entity] = words(body).filter(|_| length == 12).ok_or_else(|| wrong_length(12))?;
                Ok(Some(Message::DeleteEntity { entity: Entity::from_bits(entity) }))
            }
            _ => Ok(None),
        }
    }
}

#[inline(always)]
fn words<const N: usize>(bytes: &[u8]) -> Option<[u32; N]> {
    Some(bytes.as_chunks().0.first_chunk::<N>()?.map(u32::from_le_bytes))
}

impl<'a> Iterator for Messages<'a> {
    type Item = Result<Message<'a>, CrdtError>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        while !self.rest.is_empty() {
            self.offset = self.batch_length - self.rest.len();
            match self.read() {
                Ok(Some(message)) => return Some(Ok(message)),
                Ok(None) => {}
                Err(kind) => {
                    self.rest = &[];
                    return Some(Err(CrdtError { offset: self.offset, kind }));
                }
            }
        }
        None
    }
}
