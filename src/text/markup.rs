//! Reads TextMeshPro's rich text: it drops the tags, and keeps what they do to a character's size and style.

use super::colors;

/// The client reads no longer tag.
const MAX_TAG_BYTES: usize = 128;
/// How many tags of one kind may be open at once. A deeper one replaces the last.
const MAX_DEPTH: usize = 8;
/// Tags that take no room, and whose effect on the size is small or none.
const IGNORED_TAGS: [&str; 31] = [
    "a",
    "action",
    "align",
    "alpha",
    "cspace",
    "font",
    "font-weight",
    "gradient",
    "indent",
    "line-height",
    "line-indent",
    "link",
    "lowercase",
    "margin",
    "margin-left",
    "margin-right",
    "mark",
    "material",
    "mspace",
    "nobr",
    "page",
    "pos",
    "rotate",
    "s",
    "smallcaps",
    "space",
    "style",
    "sub",
    "sup",
    "u",
    "voffset",
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Styled {
    pub character: char,
    /// In the units of `font_size`.
    pub size: f32,
    pub is_bold: bool,
    pub is_italic: bool,
    pub color: Option<[u8; 4]>,
}

/// The text's own value, and then that of each open tag.
#[derive(Clone, Copy, Debug)]
struct TagStack<T> {
    values: [T; MAX_DEPTH],
    depth: u8,
}

impl<T: Copy> TagStack<T> {
    fn new(own: T) -> Self {
        Self { values: [own; MAX_DEPTH], depth: 0 }
    }

    fn top(&self) -> T {
        self.values[usize::from(self.depth)]
    }

    fn push(&mut self, value: T) {
        self.depth = (self.depth + 1).min(MAX_DEPTH as u8 - 1);
        self.values[usize::from(self.depth)] = value;
    }

    fn pop(&mut self) {
        self.depth = self.depth.saturating_sub(1);
    }
}

/// The characters of a text, each with its style.
#[derive(Clone, Copy, Debug)]
pub(super) struct Characters<'a> {
    rest: &'a str,
    sizes: TagStack<f32>,
    colors: TagStack<Option<[u8; 4]>>,
    is_bold: bool,
    is_italic: bool,
    is_upper_case: bool,
    /// It is within `<noparse>`.
    is_literal: bool,
}

impl<'a> Characters<'a> {
    pub fn new(text: &'a str, size: f32) -> Self {
        let (is_bold, is_italic, is_upper_case, is_literal) = Default::default();
        let (sizes, colors) = (TagStack::new(size), TagStack::new(None));
        Self { rest: text, sizes, colors, is_bold, is_italic, is_upper_case, is_literal }
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn size(&self) -> f32 {
        self.sizes.top()
    }

    /// Takes the tag that `rest` continues, just after its `<`. The inner value is the character that it stands for.
    fn take_tag(&mut self) -> Option<Option<char>> {
        let end = self.rest.bytes().take(MAX_TAG_BYTES).position(|byte| matches!(byte, b'<' | b'>'))?;
        let (tag, rest) = (&self.rest[..end], self.rest[end..].strip_prefix('>')?);
        let (opens, tag) = tag.strip_prefix('/').map_or((true, tag), |tag| (false, tag));
        let (name, value) = tag.split_once(['=', ' ']).unwrap_or((tag, ""));
        let is = |wanted: &str| name.eq_ignore_ascii_case(wanted);
        let mut character = None;
        match () {
            _ if is("noparse") => self.is_literal = opens,
            _ if self.is_literal => return None,
            _ if is("br") => character = Some('\n'),
            _ if is("nbsp") => character = Some('\u{A0}'),
            _ if is("b") => self.is_bold = opens,
            _ if is("uppercase") || is("allcaps") => self.is_upper_case = opens,
            _ if is("i") => self.is_italic = opens,
            _ if is("size") && opens => self.sizes.push(size_of(value.trim_matches('"'), self.sizes.values[0])?),
            _ if is("size") => self.sizes.pop(),
            _ if is("color") && opens => self.colors.push(colors::parse(value.trim_matches('"'))),
            _ if is("color") => self.colors.pop(),
            _ if name.starts_with('#') && matches!(name.len(), 4 | 5 | 7 | 9) => self.colors.push(colors::parse(name)),
            _ if IGNORED_TAGS.into_iter().any(is) => {}
            // The client shows a tag that it does not know.
            _ => return None,
        }
        self.rest = rest;
        Some(character)
    }

    fn take_escape(&mut self) -> Option<char> {
        let escapes = [('n', '\n'), ('r', '\r'), ('t', '\t'), ('v', '\u{B}'), ('\\', '\\')];
        let (rest, character) = escapes.into_iter().find_map(|(name, it)| Some((self.rest.strip_prefix(name)?, it)))?;
        self.rest = rest;
        Some(character)
    }
}

impl Iterator for Characters<'_> {
    type Item = Styled;

    fn next(&mut self) -> Option<Styled> {
        loop {
            let first = self.rest.chars().next()?;
            self.rest = &self.rest[first.len_utf8()..];
            let character = match first {
                '<' => self.take_tag().unwrap_or(Some(first)),
                '\\' => self.take_escape().or(Some(first)),
                _ if self.is_upper_case => first.to_uppercase().next(),
                _ => Some(first),
            };
            if let Some(character) = character {
                return Some(Styled {
                    character,
                    size: self.size(),
                    is_bold: self.is_bold,
                    is_italic: self.is_italic,
                    color: self.colors.top(),
                });
            }
        }
    }
}

/// A size such as `12`, `+2`, `150%` or `1.5em`, in a text of the size `base`.
fn size_of(value: &str, base: f32) -> Option<f32> {
    let number = |text: &str| text.parse::<f32>().ok().filter(|number| number.is_finite());
    if let Some(percent) = value.strip_suffix('%') {
        Some(base * number(percent)? / 100.0)
    } else if let Some(ems) = value.strip_suffix("em") {
        Some(base * number(ems)?)
    } else {
        let size = number(value.strip_suffix("px").unwrap_or(value))?;
        Some(if value.starts_with(['+', '-']) { base + size } else { size })
    }
}
