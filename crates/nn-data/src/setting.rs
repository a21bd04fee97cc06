//! The settings that messages point to.

use std::fmt::Display;

/// A setting that overrides a decision or mends a fault, perhaps with a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// Its field in the options or settings, such as `date_order`.
    pub name: &'static str,
    /// The value to give it, if the message has one in mind.
    pub value: Option<String>,
}

impl Setting {
    /// A setting with no value.
    pub const fn named(name: &'static str) -> Self {
        Self { name, value: None }
    }

    /// A setting and its value.
    pub fn with(name: &'static str, value: impl Display) -> Self {
        Self { name, value: Some(value.to_string()) }
    }

    /// The wording for a Rust program, which every `Display` uses: `` `date_order: dmy` ``.
    pub fn as_field(&self) -> String {
        match &self.value {
            Some(value) => format!("`{}: {value}`", self.name),
            None => format!("`{}`", self.name),
        }
    }
}

/// How an interface spells a setting: as a field, a flag or a keyword argument.
pub type Naming = fn(&Setting) -> String;

/// An error or a finding, whose message may point to settings.
///
/// ```
/// use nn_data::{Format, Message, Reader};
///
/// let error = Reader::new("1,2\n".as_bytes(), "data", Format::Csv).err().unwrap();
/// assert!(error.message(|setting| setting.name.to_uppercase()).ends_with("INPUTS"));
/// ```
pub trait Message {
    /// One line, with each setting spelled by `naming`, and users' text quoted and escaped.
    fn message(&self, naming: Naming) -> String;
}
