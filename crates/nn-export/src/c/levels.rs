//! The functions from a category's names to its levels.

use super::{C, HELPERS, string};
use crate::program::encode::Holds;
use crate::program::encode::category::{Spelling, spellings};
use crate::source::{section, wrap};

impl C<'_> {
    /// They are always `static inline`, so that the names take no room unless they are used.
    pub(super) fn levels_by_name(&self, text: &mut String) {
        let Self { program, p, .. } = self;
        if self.levels.iter().any(Option::is_some) {
            let mut gaps = String::new();
            wrap(&mut gaps, nn_data::missing_words().map(string), "        ");
            let helper = self.filled(section(HELPERS, "look_up"), program.precision);
            *text += &helper.replace("<GAPS>", &gaps);
        }
        for (field, levels) in program.fields.iter().zip(&self.levels) {
            let (Holds::Level(category), Some(levels)) = (field.holds, levels) else { continue };
            let (name, all, gap) = (&levels.name, spellings(category), category.has_missing);
            put!(text, "\n// The level of a trimmed name in UTF-8, in any letter case.");
            put!(text, "static inline {name} {name}_named(const char *name) {{");
            put!(text, "    static const {p}known all[] = {{");
            wrap(text, all.iter().map(initializer), "        ");
            let (count, gap) = (all.len(), u8::from(gap));
            put!(text, "    }};\n    return ({name}){p}look_up(name, all, {count}, {gap});\n}}");
        }
    }
}

pub(super) fn initializer(it: &Spelling) -> String {
    format!("{{{}, {}, {}}}", string(&it.text), it.code, u8::from(it.any_case))
}
