use super::Scene;

/// FNV-1a over words. Unlike the standard hasher, it is the same on every platform and with every compiler.
pub(crate) struct StateHasher(pub u64);

impl StateHasher {
    pub fn new() -> Self {
        Self(0xCBF2_9CE4_8422_2325)
    }

    pub fn word(&mut self, word: u32) {
        // A multiply carries bits only upwards, so without the rotation a sign bit would affect little.
        self.0 = (self.0 ^ u64::from(word)).wrapping_mul(0x100_0000_01B3).rotate_left(23);
    }

    /// CPUs differ in which NaN an operation gives, so all count as one.
    fn float(&mut self, value: f32) {
        self.word(if value.is_nan() { u32::MAX } else { value.to_bits() });
    }

    pub fn scene(&mut self, scene: &Scene) {
        for entity in scene.entities() {
            self.word(entity.id().to_bits());
            self.word(entity.verdict() as u32);
            let bounds = entity.loose_bounds();
            let floats = scene.transforms.matrix(entity.id().number()).0.into_iter().flatten();
            floats.chain(bounds.min.to_array()).chain(bounds.max.to_array()).for_each(|value| self.float(value));
        }
    }
}
