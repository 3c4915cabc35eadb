/// The models of a world. Clones share them.
#[derive(Clone, Debug, Default)]
pub(crate) struct ModelCache {}
