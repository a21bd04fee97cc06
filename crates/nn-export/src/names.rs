//! Users' text as identifiers, and as text that cannot escape a comment.

use std::collections::{HashMap, HashSet};

use heck::ToSnakeCase;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The lower-case keywords of C, C++ and Rust, and the macros of standard headers and compilers.
/// One list serves both languages, so that a column has one name in each.
const RESERVED: &str = "abstract alignas alignof and and_eq as asm async auto await become bitand \
    bitor bool box break case catch char char16_t char32_t char8_t class co_await co_return \
    co_yield compl complex concept const const_cast consteval constexpr constinit continue \
    contract_assert crate decltype default delete do double dyn dynamic_cast else enum errno \
    explicit export extern false far final float fn for friend gen goto i386 if imaginary impl in \
    inline int interface let linux long loop macro match math_errhandling mips mod move mut \
    mutable namespace near new noexcept noreturn not not_eq nullptr operator or or_eq override \
    priv private protected pub public ref register reinterpret_cast requires restrict return self \
    short signed sizeof small sparc static static_assert static_cast stderr stdin stdout struct \
    sun super switch template this thread_local throw trait true try type typedef typeid typename \
    typeof typeof_unqual union unix unsafe unsigned unsized use using virtual void volatile \
    wchar_t where while xor xor_eq yield";
/// Leaves room for a prefix within the 63 characters that C compilers must tell apart.
const LONGEST: usize = 40;

/// Hands out names that differ from each other.
#[derive(Default)]
pub struct Names {
    taken: HashSet<String>,
    /// For each wanted name, the last number tried after it.
    tried: HashMap<String, usize>,
}

impl Names {
    pub fn besides<'a>(taken: impl IntoIterator<Item = &'a str>) -> Self {
        Self { taken: taken.into_iter().map(String::from).collect(), ..Self::default() }
    }

    pub fn of_fields() -> Self {
        Self::besides(RESERVED.split(' '))
    }

    /// `wanted`, or if that is taken, `wanted` with `joint` and a number.
    pub fn claim(&mut self, wanted: &str, joint: &str) -> String {
        let (mut name, number) = (wanted.to_owned(), self.tried.entry(wanted.into()).or_insert(1));
        while !self.taken.insert(name.clone()) {
            *number += 1;
            name = format!("{wanted}{joint}{number}");
        }
        name
    }

    /// A field for the column at `place`. `noun` starts it if the column's name cannot.
    pub fn field(&mut self, text: &str, noun: &str, place: usize) -> String {
        let words = words(text);
        let wanted = match words.chars().next() {
            None => format!("{noun}_{}", place + 1),
            Some('0'..='9') => format!("{noun}_{words}"),
            _ if RESERVED.split(' ').any(|word| word == words) => format!("{words}_{noun}"),
            _ => words,
        };
        self.claim(&wanted, "_")
    }
}

/// The letters and digits of `text` in ASCII snake case, which may be empty or start with a digit.
/// Signs that often tell two labels apart become words.
pub fn words(text: &str) -> String {
    let mut plain = String::new();
    for (place, c) in text.nfkd().filter(|&c| !is_combining_mark(c)).enumerate() {
        match c {
            '-' if place == 0 => plain.push_str(" minus "),
            '+' => plain.push_str(" plus "),
            '<' => plain.push_str(" under "),
            '>' => plain.push_str(" over "),
            _ => plain.push(if c.is_ascii_alphanumeric() { c } else { ' ' }),
        }
    }
    let mut words = plain.to_snake_case();
    words.truncate(LONGEST);
    words.trim_end_matches('_').into()
}

/// `name` if C takes it for the start of a symbol, or else something like it.
pub fn prefix(name: &str) -> String {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric());
    let name = if name.split('_').all(is_word) { name.into() } else { words(name) };
    match name.chars().next() {
        None => "model".into(),
        Some('0'..='9') => format!("model_{name}"),
        _ => name,
    }
}

/// `text` in quotes, for a comment that runs to the end of its line. Line breaks, backslashes and
/// characters that reorder text are escaped, and so is what could end a block comment or a span
/// of code around it, or form a trigraph.
pub fn quoted(text: &str) -> String {
    let escaped = format!("{text:?}").replace('`', r"\u{60}").replace("??", r"?\u{3f}");
    escaped.replace("*/", r"*\u{2f}").replace("/*", r"/\u{2a}")
}
