//! The program that `--main` adds.

use super::{Rust, camel_case, indented};
use crate::fields::Holds;
use crate::program::Precision;
use crate::source::reading::Reading;
use crate::source::{section, wrap};

const MAIN: &str = include_str!("main.rs.in");

impl Rust<'_> {
    pub(super) fn main(&self, text: &mut String) {
        let (program, reading) = (self.program, Reading::of(self.program.schema));
        let (mut body, separator) = (section(MAIN, "types").to_owned(), reading.separator);
        put!(body, "\nconst SPACES_SEPARATE: bool = {};", separator == ' ');
        put!(body, "const CLASSIFIES: bool = {};", self.labels.is_some());
        put!(body, "const LONGEST_CELL: usize = {};", reading.longest_cell());
        put!(body, "/// The first of the spellings.");
        put!(body, "const MISSING_WORDS: Range<usize> = 0..{};", reading.missing_words);
        put!(body, "\nstatic SPELLINGS: &[Spelling] = &[");
        let spellings = reading.spellings.iter();
        wrap(
            &mut body,
            spellings.map(|it| format!("{:?}", (&it.text, it.code, it.any_case))),
            "    ",
        );
        put!(body, "];\n\nstatic COLUMNS: &[Column] = &[");
        for it in &reading.columns {
            put!(body, "    ({:?}, Kind::{}, {:?}),", it.name, camel_case(it.kind), it.spellings);
        }
        put!(body, "];\n\n#[inline(never)]\nfn input_of(cells: &[f64]) -> super::Input {{");
        put!(body, "    let cells: &[f64; {}] = cells.try_into().unwrap();", reading.columns.len());
        put!(body, "    super::Input {{");
        for (index, (field, place)) in program.fields.iter().zip(&reading.places).enumerate() {
            let value = match field.holds {
                Holds::Number(_, Precision::F32) => format!("cells[{place}] as f32"),
                Holds::Number(_, Precision::F64) => format!("cells[{place}]"),
                Holds::Level(_) => {
                    format!("super::{}::ALL[cells[{place}] as usize]", self.enumeration(index).name)
                }
            };
            put!(body, "        {}: {value},", field.identifier);
        }
        put!(body, "    }}\n}}\n\n/// `None` if a number is not finite.");
        if self.labels.is_some() {
            put!(
                body,
                "fn text_of(output: &super::Output, probabilities: bool) -> Option<String> {{"
            );
            put!(body, "    static LABELS: &[&str] = &[");
            wrap(&mut body, reading.labels.iter().map(|label| format!("{label:?}")), "        ");
            put!(
                body,
                "    ];\n    let mut cells = vec![LABELS[output.label as usize].to_owned()];"
            );
            put!(body, "    for &p in &output.probabilities {{");
            put!(body, "        cells.extend(Some(finite(p)?).filter(|_| probabilities));\n    }}");
        } else {
            put!(body, "fn text_of(output: &super::Output, _: bool) -> Option<String> {{");
            put!(body, "    let cells = [");
            let cells =
                program.targets().iter().map(|it| format!("finite(output.{})?", it.identifier));
            wrap(&mut body, cells, "        ");
            put!(body, "    ];");
        }
        put!(body, "    Some(cells.join(\"{separator}\"))\n}}");
        body += section(MAIN, "program");
        put!(text, "{}\nmod program {{\n{}}}", section(MAIN, "main"), indented(&body));
    }
}
