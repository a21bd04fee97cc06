//! The enums of levels and of labels.

use heck::ToUpperCamelCase;
use nn_model::description::Category;

use crate::names::{Names, quoted};
use crate::program::encode::category::spellings;
use crate::source::{Variant, wrap};

pub struct Enumeration {
    pub name: String,
    pub variants: Vec<Variant>,
}

impl Enumeration {
    pub fn new(name: String, variants: Vec<Variant>) -> Self {
        let mut names = Names::besides(["Self", "ALL"]);
        let variant = |(words, about): Variant| {
            let start = if words.starts_with(|c: char| c.is_ascii_digit()) { "N" } else { "" };
            (names.claim(&format!("{start}{}", camel_case(&words)), "x"), about)
        };
        Self { name, variants: variants.into_iter().map(variant).collect() }
    }

    /// Leaves its `impl` open.
    fn start(&self, text: &mut String, about: &str) {
        let Self { name, variants } = self;
        put!(text, "\n/// {about}\n#[derive(Clone, Copy, Debug, PartialEq, Eq)]");
        put!(text, "#[allow(dead_code, clippy::enum_variant_names, clippy::upper_case_acronyms)]");
        put!(text, "pub enum {name} {{");
        for (code, (variant, about)) in variants.iter().enumerate() {
            let tick = if about.starts_with('"') { "`" } else { "" };
            put!(text, "    /// {tick}{about}{tick}\n    {variant} = {code},");
        }
        put!(text, "}}\n\n#[allow(dead_code)]\nimpl {name} {{\n    /// Each, in order.");
        put!(text, "    pub const ALL: [Self; {}] = [", variants.len());
        wrap(text, variants.iter().map(|(variant, _)| format!("Self::{variant}")), "        ");
        put!(text, "    ];");
    }

    pub fn write_levels(&self, text: &mut String, column: &str, category: &Category) {
        self.start(text, &format!("The levels of `{}`.", quoted(column)));
        put!(text, "\n    /// The level of a name, in any letter case.");
        put!(text, "    pub fn named(name: &str) -> Self {{");
        put!(text, "        static NAMES: &[(&str, usize, bool)] = &[");
        let all = spellings(category).into_iter();
        wrap(text, all.map(|it| format!("{:?}", (it.text, it.code, it.any_case))), "            ");
        let gap = u8::from(category.has_missing);
        put!(text, "        ];\n        Self::ALL[look_up(name, NAMES, {gap})]\n    }}\n}}");
    }

    pub fn write_labels(&self, text: &mut String, names: &[String]) {
        self.start(text, "The answers that the model chooses among.");
        put!(text, "\n    /// As the training file spelled it.");
        put!(text, "    pub fn name(self) -> &'static str {{");
        put!(text, "        static NAMES: [&str; {}] = [", names.len());
        wrap(text, names.iter().map(|name| format!("{name:?}")), "            ");
        put!(text, "        ];\n        NAMES[self as usize]\n    }}\n}}");
    }
}

/// Numbers that were apart stay apart: 1.5 is not 15.
pub fn camel_case(words: &str) -> String {
    let mut joined = String::new();
    for word in words.split('_') {
        let is_digit = |c: char| c.is_ascii_digit();
        if joined.ends_with(is_digit) && word.starts_with(is_digit) {
            joined.push('_');
        }
        joined += &word.to_upper_camel_case();
    }
    joined
}
