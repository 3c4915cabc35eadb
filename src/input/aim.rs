//! Finds targets among the colliders.

use super::Input;
use super::focus::Focus;

impl Input<'_> {
    pub(super) fn along_ray(&self) -> Option<Focus> {
        None
    }

    pub(super) fn nearest(&self) -> Option<Focus> {
        None
    }
}
