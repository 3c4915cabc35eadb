use std::num::{NonZeroU32, NonZeroUsize};

use super::Replay;
use crate::host::HostSettings;

/// How scenes are checked. Start from the default, which is that of `metes check`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CheckSettings {
    /// The world and the limits on scenes' code. By default the code gets what the official client allows, and a fixed
    /// date and random seed.
    pub host: HostSettings,
    /// How many frames to run before the guests play. No time passes in the first.
    pub frames: NonZeroU32,
    /// The most frames for which the guests then play. With 0 they stand still.
    pub play_frames: u32,
    /// How many guests there are, up to [`MAX_GUESTS`](Self::MAX_GUESTS). Each runs their own copy of the scenes' code.
    pub guests: NonZeroUsize,
    /// Player events to replay. With them all scenes share one world. Without them each scene has its own.
    pub players: Option<Replay>,
    /// Whether an error that the code logs, or leaves uncaught, is a problem.
    pub deny_errors: bool,
    /// Whether going over Decentraland's limits for the parcels is a problem.
    pub deny_budget: bool,
    /// Whether each scene's [`Accepted`](super::Accepted) file is applied to its report.
    pub uses_accepted: bool,
    /// Whether the report gets the [`Outlines`](super::Outlines) of every entity, for a map.
    pub traces_outlines: bool,
}

impl CheckSettings {
    /// The most guests that a check has.
    pub const MAX_GUESTS: usize = 16;

    /// How many of so many scenes share each world.
    pub fn scenes_per_world(&self, scenes: usize) -> usize {
        if self.players.is_some() { scenes.max(1) } else { 1 }
    }

    pub(super) fn plays(&self) -> bool {
        self.play_frames > 0 && self.runs_code()
    }

    pub(super) fn runs_code(&self) -> bool {
        #[cfg(feature = "script")]
        return self.host.scripts.is_some();
        #[cfg(not(feature = "script"))]
        false
    }

    pub(super) fn seed(&self) -> u32 {
        #[cfg(feature = "script")]
        return self.host.scripts.as_ref().map_or(0, |scripts| scripts.seed);
        #[cfg(not(feature = "script"))]
        0
    }

    /// Each copy of a scene draws other random numbers, as it would on another machine.
    #[cfg_attr(not(feature = "script"), expect(unused))]
    pub(super) fn host_for(&self, copy: usize, is_server: bool) -> HostSettings {
        let mut host = self.host.clone();
        #[cfg(feature = "script")]
        if let Some(scripts) = &mut host.scripts {
            scripts.seed = scripts.seed.wrapping_add((copy as u32).wrapping_mul(0x9E37_79B9));
            scripts.is_server |= is_server;
        }
        host
    }
}

impl Default for CheckSettings {
    fn default() -> Self {
        Self {
            host: HostSettings {
                world: crate::Settings { fit: crate::bounds::Fit::Geometry, ..Default::default() },
                #[cfg(feature = "script")]
                scripts: Some(repeatable_scripts()),
            },
            frames: const { NonZeroU32::new(300).unwrap() },
            play_frames: 3600,
            guests: NonZeroUsize::MIN,
            players: None,
            deny_errors: false,
            deny_budget: false,
            uses_accepted: true,
            traces_outlines: false,
        }
    }
}

#[cfg(feature = "script")]
fn repeatable_scripts() -> crate::ScriptSettings {
    // Noon on 1 January 2026, in UTC.
    let start_time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_767_268_800);
    let limits = crate::ScriptSettings::client_limits();
    crate::ScriptSettings { seed: 1, start_time, is_preview: true, traces_entities: true, ..limits }
}
