/// What the last step has to tell, kept apart from what has happened since.
#[derive(Debug)]
pub(super) struct News<T> {
    items: Vec<T>,
    published: usize,
}

impl<T> News<T> {
    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    pub fn publish(&mut self) {
        self.items.drain(..self.published);
        self.published = self.items.len();
    }

    pub fn published(&self) -> &[T] {
        &self.items[..self.published]
    }
}

impl<T> Default for News<T> {
    fn default() -> Self {
        Self { items: Vec::new(), published: 0 }
    }
}
