//! The program that [`Options::main`](crate::Options::main) adds.

use nn_data::COMPARISONS;

use super::{Rust, camel_case, indented};
use crate::program::Precision;
use crate::source::cells::{Cells, Column};
use crate::source::{section, wrap};

const CELLS: &str = include_str!("cells.rs.in");
const MAIN: &str = include_str!("main.rs.in");

impl Rust<'_> {
    pub(super) fn main(&self, text: &mut String) {
        let (cells, mut body) = (Cells::of(self.program.schema), section(CELLS, "types"));
        self.tables_of_cells(&mut body, &cells);
        self.input_of(&mut body);
        self.text_of(&mut body, &cells);
        body.extend([section(CELLS, "values"), section(MAIN, "program")]);
        put!(text, "{}\nmod program {{\n{}}}", section(MAIN, "main"), indented(&body));
    }

    fn tables_of_cells(&self, text: &mut String, cells: &Cells) {
        put!(text, "\nconst SEPARATORS: &[u8] = b{:?};", cells.separators);
        put!(text, "const COMPARISONS: &[char] = &{COMPARISONS:?};");
        put!(text, "const CLASSIFIES: bool = {};", self.labels.is_some());
        put!(text, "const LONGEST_CELL: usize = {};", cells.longest_cell());
        put!(text, "/// The first of the spellings.");
        put!(text, "const MISSING_WORDS: Range<usize> = 0..{};", cells.missing_words);
        put!(text, "\nstatic SPELLINGS: &[Spelling] = &[");
        let spellings = cells.spellings.iter().map(|it| (&it.text, it.code, it.any_case));
        wrap(text, spellings.map(|it| format!("{it:?}")), "    ");
        put!(text, "];\n\nstatic COLUMNS: &[Column] = &[");
        for it in &cells.columns {
            let Column { name, fields, names, values, missing_level, affixes, missing, .. } = it;
            let Column { decimal, grouped, semicolons, first_year, .. } = it;
            let kind = camel_case(it.kind);
            put!(
                text,
                "    Column {{\n        name: {name:?}, kind: Kind::{kind}, fields: {fields},"
            );
            put!(
                text,
                "        names: {names:?}, values: {values:?}, missing_level: {missing_level}, \
                 affixes: {affixes:?}, missing: {missing:?},"
            );
            put!(
                text,
                "        decimal: {decimal:?}, grouped: {grouped}, semicolons: {semicolons}, \
                 first_year: {first_year},\n    }},"
            );
        }
        put!(text, "];");
    }

    fn input_of(&self, text: &mut String) {
        put!(text, "\n#[inline(never)]\nfn input_of(cells: &[f64]) -> super::Input {{");
        put!(text, "    let cells = &cells[..{}];\n    super::Input {{", self.program.fields.len());
        for (index, field) in self.program.fields.iter().enumerate() {
            let value = match field.precision() {
                Some(Precision::F32) => format!("cells[{index}] as f32"),
                Some(Precision::F64) => format!("cells[{index}]"),
                None => {
                    format!("super::{}::ALL[cells[{index}] as usize]", self.enumeration(index).name)
                }
            };
            put!(text, "        {}: {value},", field.identifier);
        }
        put!(text, "    }}\n}}");
    }

    fn text_of(&self, text: &mut String, cells: &Cells) {
        let flag = if self.labels.is_some() { "probabilities" } else { "_" };
        put!(text, "\n/// `None` if a number is not finite.");
        put!(text, "fn text_of(output: &super::Output, {flag}: bool) -> Option<String> {{");
        if self.labels.is_some() {
            put!(text, "    static LABELS: &[&str] = &[");
            wrap(text, cells.labels.iter().map(|label| format!("{label:?}")), "        ");
            put!(text, "    ];");
            put!(text, "    let mut cells = vec![LABELS[output.label as usize].to_owned()];");
            put!(text, "    for p in &output.probabilities {{");
            put!(text, "        cells.extend(Some(finite(p)?).filter(|_| probabilities));\n    }}");
        } else {
            put!(text, "    let values: &[&dyn std::fmt::Debug] = &[");
            let targets = self.program.targets().iter();
            wrap(text, targets.map(|it| format!("&output.{}", it.identifier)), "        ");
            put!(text, "    ];");
            put!(text, "    let cells = values.iter().map(|it| finite(it));");
            put!(text, "    let cells = cells.collect::<Option<Vec<_>>>()?;");
        }
        put!(text, "    Some(cells.join(\"{}\"))\n}}", cells.joint);
    }
}
