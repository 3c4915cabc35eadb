//! Where a map is on the globe, and the shape that this gives it.

use glam::DVec2;

/// Where a map or a tile is, in the units of its map projection.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    /// The place of the first sample.
    pub corner: DVec2,
    /// From one column, and from one row, to the next.
    pub step: DVec2,
    /// Whether the units are degrees of longitude and latitude.
    pub is_degrees: bool,
}

impl Placement {
    /// A cell's width on the ground over its height, in the middle row. `last` is the map's last column and row.
    pub fn cell_aspect(&self, last: DVec2) -> Option<f64> {
        let narrowing = if self.is_degrees { libm::cos(self.middle(last).y.to_radians()) } else { 1.0 };
        Some((self.step.x / self.step.y).abs() * narrowing).filter(|aspect| (1e-3..=1e3).contains(aspect))
    }

    /// In any unit, a whole globe is twice as wide as high, and has the equator in its middle.
    pub fn is_whole_globe(&self, last: DVec2) -> bool {
        let span = (self.step * last).abs();
        let wanted = if self.is_degrees { 360.0 } else { span.x } * DVec2::new(1.0, 0.5);
        // Samples may be at the edges of cells or in their middles, and some maps stop just short of a pole.
        let slack = self.step.abs() * 2.0 + wanted.y / 25.0;
        (span - wanted).abs().cmple(slack).all() && self.middle(last).y.abs() <= slack.y
    }

    fn middle(&self, last: DVec2) -> DVec2 {
        self.corner + self.step * last / 2.0
    }
}

/// Moves tiles a turn to the east, if that brings them beside the others across the date line.
pub(super) fn join_across_date_line(tiles: &mut [Placement]) {
    let mut longitudes: Vec<_> = tiles.iter().filter(|tile| tile.is_degrees).map(|tile| tile.corner.x).collect();
    longitudes.sort_by(f64::total_cmp);
    if let Some(&[west, _]) = longitudes.array_windows().find(|[west, east]| east - west > 181.0) {
        tiles.iter_mut().filter(|tile| tile.corner.x <= west).for_each(|tile| tile.corner.x += 360.0);
    }
}
