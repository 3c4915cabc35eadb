use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::components::InputAction;

/// A button or a key, by what it means to scenes. Each variant names the official client's default key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub enum Action {
    /// The left mouse button.
    #[default]
    Pointer,
    /// E.
    Primary,
    /// F.
    Secondary,
    /// W.
    Forward,
    /// S.
    Backward,
    /// D.
    Right,
    /// A.
    Left,
    /// Space.
    Jump,
    /// Control.
    Walk,
    /// 1.
    Action3,
    /// 2.
    Action4,
    /// 3.
    Action5,
    /// 4.
    Action6,
    /// Shift.
    Modifier,
}

/// A name that no [`Action`] has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown action, expected one of {}", TABLE.map(|(.., name)| name).join(", "))]
pub struct UnknownAction;

/// In the order of the variants.
const TABLE: [(Action, InputAction, &str); 14] = [
    (Action::Pointer, InputAction::IaPointer, "pointer"),
    (Action::Primary, InputAction::IaPrimary, "primary"),
    (Action::Secondary, InputAction::IaSecondary, "secondary"),
    (Action::Forward, InputAction::IaForward, "forward"),
    (Action::Backward, InputAction::IaBackward, "backward"),
    (Action::Right, InputAction::IaRight, "right"),
    (Action::Left, InputAction::IaLeft, "left"),
    (Action::Jump, InputAction::IaJump, "jump"),
    (Action::Walk, InputAction::IaWalk, "walk"),
    (Action::Action3, InputAction::IaAction3, "action_3"),
    (Action::Action4, InputAction::IaAction4, "action_4"),
    (Action::Action5, InputAction::IaAction5, "action_5"),
    (Action::Action6, InputAction::IaAction6, "action_6"),
    (Action::Modifier, InputAction::IaModifier, "modifier"),
];

impl Action {
    /// Every action.
    pub const ALL: [Self; TABLE.len()] = {
        let (mut all, mut index) = ([Self::Pointer; TABLE.len()], 0);
        while index < all.len() {
            all[index] = TABLE[index].0;
            index += 1;
        }
        all
    };

    /// Gives `None` for `IaAny`, which stands for them all.
    pub fn from_protocol(action: InputAction) -> Option<Self> {
        TABLE.iter().find(|row| row.1 == action).map(|row| row.0)
    }
}

impl From<Action> for InputAction {
    fn from(action: Action) -> Self {
        TABLE[action as usize].1
    }
}

/// Its name in a players file, such as `primary`.
impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(TABLE[*self as usize].2)
    }
}

/// Reads its name in a players file, or the SDK's, such as `IA_PRIMARY`, in any letter case.
impl FromStr for Action {
    type Err = UnknownAction;

    fn from_str(text: &str) -> Result<Self, UnknownAction> {
        let text = text.trim().to_lowercase();
        let name = text.strip_prefix("ia_").unwrap_or(&text);
        TABLE.iter().find(|row| row.2 == name).map(|row| row.0).ok_or(UnknownAction)
    }
}

impl TryFrom<String> for Action {
    type Error = UnknownAction;

    fn try_from(text: String) -> Result<Self, UnknownAction> {
        text.parse()
    }
}

impl From<Action> for String {
    fn from(action: Action) -> Self {
        action.to_string()
    }
}
