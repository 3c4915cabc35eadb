//! The colours of rich text.

/// The names that TextMeshPro knows.
const NAMES: [(&str, [u8; 3]); 10] = [
    ("black", [0, 0, 0]),
    ("blue", [0, 0, 255]),
    ("green", [0, 255, 0]),
    ("grey", [128, 128, 128]),
    ("lightblue", [173, 216, 230]),
    ("orange", [255, 128, 0]),
    ("purple", [160, 32, 240]),
    ("red", [255, 0, 0]),
    ("white", [255, 255, 255]),
    ("yellow", [255, 235, 4]),
];

/// Reads a name, `#RGB`, `#RGBA`, `#RRGGBB` or `#RRGGBBAA`.
pub(super) fn parse(value: &str) -> Option<[u8; 4]> {
    let Some(digits) = value.strip_prefix('#') else {
        let (_, [red, green, blue]) = NAMES.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(value))?;
        return Some([red, green, blue, u8::MAX]);
    };
    let (width, scale) = match digits.len() {
        3 | 4 => (1, 0x11),
        6 | 8 => (2, 1),
        _ => return None,
    };
    let mut color = [u8::MAX; 4];
    for (channel, start) in color.iter_mut().zip((0..digits.len()).step_by(width)) {
        *channel = u8::from_str_radix(digits.get(start..start + width)?, 16).ok()? * scale;
    }
    Some(color)
}
