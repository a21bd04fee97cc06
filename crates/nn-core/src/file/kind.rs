//! What a file holds, and how to tell that of one that may be damaged.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::layout::{KEY, LONGEST_HEADER};

/// What a file holds, and the version of its format. A name alone stands for version 1.
///
/// A [`Writer`](super::Writer) writes this version. A [`Reader`](super::Reader) takes it and all
/// earlier ones, and refuses later ones.
///
/// ```
/// use nn_core::file::{Kind, Reader, Writer};
///
/// const AGENT: Kind = Kind { name: "agent", version: 2 };
///
/// let old = Writer::new("agent", &()).to_bytes()?;
/// assert_eq!(Reader::from_bytes(old, "the old agent", AGENT)?.version(), 1);
///
/// let new = Writer::new(AGENT, &()).to_bytes()?;
/// assert!(Reader::from_bytes(new, "the new agent", "agent").is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind<'a> {
    /// A plain noun, such as `"model"`.
    pub name: &'a str,
    /// Counted from 1.
    pub version: u64,
}

impl<'a> From<&'a str> for Kind<'a> {
    fn from(name: &'a str) -> Self {
        Self { name, version: 1 }
    }
}

/// Whether `path` is a file that starts as one of this kind does, in any version, be it whole or
/// damaged. That holds too if another program saved it again with more metadata.
pub fn starts_as<'a>(path: impl AsRef<Path>, kind: impl Into<Kind<'a>>) -> bool {
    let kind_and_quote = format!(r#"{}\""#, kind.into().name);
    let is_named = |rest: Vec<u8>| rest.starts_with(&without_spaces(kind_and_quote.as_bytes()));
    path.as_ref().is_file()
        && File::open(path).and_then(header_from_kind).is_ok_and(|rest| rest.is_some_and(is_named))
}

/// Whether the file's header names any kind at all.
pub(super) fn names_a_kind(file: &[u8]) -> bool {
    header_from_kind(file).is_ok_and(|rest| rest.is_some())
}

/// The file's header from the name of its kind on, without spaces.
///
/// A damaged header is not JSON, so this searches its text. Within a JSON string every quote is
/// escaped, so no other metadata can hold what is searched for.
fn header_from_kind(mut file: impl Read) -> io::Result<Option<Vec<u8>>> {
    /// This much is searched even if the header's length, which may be what is damaged, is less.
    const SHORTEST_SEARCH: u64 = 1 << 16;

    let mut start = [0; 9];
    file.read_exact(&mut start)?;
    let [length @ .., b'{'] = start else { return Ok(None) };
    let length = u64::from_le_bytes(length).clamp(SHORTEST_SEARCH, LONGEST_HEADER);
    let mut header = Vec::new();
    file.take(length).read_to_end(&mut header)?;
    let mut header = without_spaces(&header);
    let opening = format!(r#""{KEY}":"{{\"kind\":\""#);
    let place = header.windows(opening.len()).position(|text| text == opening.as_bytes());
    Ok(place.map(|place| header.split_off(place + opening.len())))
}

fn without_spaces(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}
