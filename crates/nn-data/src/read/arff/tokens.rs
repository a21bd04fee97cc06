//! A line of ARFF cut into words.

use std::borrow::Cow;

use crate::ErrorKind;

#[derive(Debug, PartialEq)]
pub(super) enum Token<'a> {
    Bare(&'a str),
    /// Without its quotes and escapes.
    Quoted(Cow<'a, str>),
    Open,
    Close,
}

impl Token<'_> {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Bare(text) => Some(text),
            Self::Quoted(text) => Some(text),
            Self::Open | Self::Close => None,
        }
    }

    pub fn is(&self, keyword: &str) -> bool {
        matches!(self, Self::Bare(word) if word.eq_ignore_ascii_case(keyword))
    }
}

/// The tokens up to any comment. As in Weka, commas and white space both set them apart.
pub(super) fn split(line: &[u8]) -> Result<Vec<Token<'_>>, ErrorKind> {
    let mut tokens = Vec::new();
    // The comments of old files are in all manner of encodings.
    if line.trim_ascii_start().starts_with(b"%") {
        return Ok(tokens);
    }
    let mut rest = str::from_utf8(line).map_err(|_| ErrorKind::Encoding)?;
    let is_gap = |c: char| c <= ' ' || c == ',';
    loop {
        rest = rest.trim_start_matches(is_gap);
        let (token, length) = match rest.chars().next() {
            None | Some('%') => return Ok(tokens),
            Some('{') => (Token::Open, 1),
            Some('}') => (Token::Close, 1),
            Some(quote @ ('\'' | '"')) => quoted(rest, quote).ok_or(ErrorKind::Arff(
                "a quote is not closed; close it, and put a backslash before any quote inside",
            ))?,
            Some(_) => {
                let end = rest.find(|c| is_gap(c) || c == '{' || c == '}').unwrap_or(rest.len());
                (Token::Bare(&rest[..end]), end)
            }
        };
        tokens.push(token);
        rest = &rest[length..];
    }
}

/// The token that starts `text` with this `quote`, and its length.
fn quoted(text: &str, quote: char) -> Option<(Token<'_>, usize)> {
    let end = 1 + text[1..].find([quote, '\\'])?;
    if text[end..].starts_with(quote) {
        return Some((Token::Quoted(text[1..end].into()), end + 1));
    }
    let (mut plain, mut letters) = (String::new(), text.char_indices().skip(1));
    loop {
        plain.push(match letters.next()? {
            (end, letter) if letter == quote => {
                return Some((Token::Quoted(plain.into()), end + 1));
            }
            (_, '\\') => match letters.next()?.1 {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                other => other,
            },
            (_, letter) => letter,
        });
    }
}
