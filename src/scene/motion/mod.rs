//! What the engine moves for a scene: entities on players, tweens and billboards.

mod anchors;
mod billboards;
mod easing;
mod overrides;
mod tween;
mod tweens;

pub(super) use anchors::Anchors;
pub(super) use billboards::Billboards;
pub(super) use overrides::Override;
pub(super) use tweens::Tweens;
