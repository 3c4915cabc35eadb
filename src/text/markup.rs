//! Reads TextMeshPro's rich text: it drops the tags, and keeps what they do to a character's size.

/// The client reads no longer tag.
const MAX_TAG_BYTES: usize = 128;
/// How many `<size>` tags may be open at once. A deeper one replaces the last.
const MAX_SIZES: usize = 8;
/// Tags that take no room, and whose effect on the size is small or none.
const IGNORED_TAGS: [&str; 33] = [
    "a",
    "action",
    "align",
    "alpha",
    "color",
    "cspace",
    "font",
    "font-weight",
    "gradient",
    "i",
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
}

/// The characters of a text, each with its style.
#[derive(Clone, Copy, Debug)]
pub(super) struct Characters<'a> {
    rest: &'a str,
    /// The text's own size, and then that of each open `<size>`.
    sizes: [f32; MAX_SIZES],
    depth: usize,
    is_bold: bool,
    is_upper_case: bool,
    /// It is within `<noparse>`.
    is_literal: bool,
}

impl<'a> Characters<'a> {
    pub fn new(text: &'a str, size: f32) -> Self {
        Self { rest: text, sizes: [size; MAX_SIZES], depth: 0, is_bold: false, is_upper_case: false, is_literal: false }
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn size(&self) -> f32 {
        self.sizes[self.depth]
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
            _ if is("size") && opens => {
                let size = size_of(value.trim_matches('"'), self.sizes[0])?;
                self.depth = (self.depth + 1).min(MAX_SIZES - 1);
                self.sizes[self.depth] = size;
            }
            _ if is("size") => self.depth = self.depth.saturating_sub(1),
            _ if name.starts_with('#') && matches!(name.len(), 4 | 5 | 7 | 9) || IGNORED_TAGS.into_iter().any(is) => {}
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
                return Some(Styled { character, size: self.size(), is_bold: self.is_bold });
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
