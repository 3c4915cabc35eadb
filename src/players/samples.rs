use std::time::Duration;

use super::ring::Ring;
use crate::math::rotation::slerp;
use crate::protocol::{Pose, unit};

/// About three seconds, at the ten a second that clients send.
const SAMPLES: usize = 32;

/// A player's newest poses, in order of time.
#[derive(Debug, Default)]
pub(super) struct Samples(Ring<(Duration, Pose), SAMPLES>);

impl Samples {
    /// Says whether it is now the newest. A second sample for one time is dropped.
    pub fn insert(&mut self, time: Duration, pose: Pose) -> bool {
        if self.newest_time() < Some(time) {
            self.0.push((time, pose));
            return true;
        }
        if let Err(index) = self.0.binary_search_by_key(&time, |&(time, _)| time) {
            self.0.insert(index, (time, pose));
        }
        false
    }

    pub fn newest_time(&self) -> Option<Duration> {
        self.0.back().map(|&(time, _)| time)
    }

    /// Between the samples on either side of `time`, or the nearest if it is beyond them.
    pub fn at(&self, time: Duration) -> Option<Pose> {
        let next = self.0.partition_point(|&(sampled, _)| sampled <= time);
        match (next.checked_sub(1).map(|before| &self.0[before]), self.0.get(next)) {
            (Some(&(start, from)), Some(&(end, to))) if start < time => {
                let share = (time - start).div_duration_f64(end - start);
                let rotation = slerp(unit(from.rotation), unit(to.rotation), share as f32);
                Some(Pose { position: from.position.lerp(to.position, share), rotation })
            }
            (before, after) => before.or(after).map(|&(_, pose)| pose),
        }
    }
}
