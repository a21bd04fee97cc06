//! The program that `--main` adds.

use super::{C, string};
use crate::program::Precision;
use crate::source::reading::Reading;
use crate::source::{section, wrap};

const MAIN: &str = include_str!("main.c.in");

impl C<'_> {
    pub(super) fn main(&self, text: &mut String) {
        let Self { program, p, .. } = self;
        let (reading, own) = (Reading::of(program.schema), program.precision);
        *text += &self.filled(section(MAIN, "types"), own);
        put!(text, "\nenum {{");
        put!(text, "    {p}column_count = {},", reading.columns.len());
        put!(
            text,
            "    {p}missing_words = {}, // the first of the spellings",
            reading.missing_words
        );
        put!(text, "    {p}longest_cell = {},", reading.longest_cell());
        put!(text, "    {p}spaces_separate = {},", u8::from(reading.separator == ' '));
        put!(text, "    {p}classifies = {}\n}};", u8::from(self.labels.is_some()));
        put!(text, "\nstatic const {p}spelling {p}spellings[] = {{");
        let spellings = reading.spellings.iter();
        let spellings = spellings
            .map(|it| format!("{{{}, {}, {}}}", string(&it.text), it.code, u8::from(it.any_case)));
        wrap(text, spellings, "    ");
        put!(text, "}};\n\nstatic const {p}column {p}columns[] = {{");
        for it in &reading.columns {
            let (name, std::ops::Range { start, end }) = (string(&it.name), &it.spellings);
            put!(text, "    {{{name}, {p}reads_{}, {start}, {end}}},", it.kind);
        }
        put!(text, "}};\n\nstatic {p}input {p}input_of(const double *cells) {{");
        put!(text, "    {p}input input;");
        for (index, (field, place)) in program.fields.iter().zip(&reading.places).enumerate() {
            let whole = if self.levels[index].is_some() { "(int)" } else { "" };
            let (name, kind) = (&field.identifier, self.field_type(index));
            put!(text, "    input.{name} = ({kind}){whole}cells[{place}];");
        }
        put!(
            text,
            "    return input;\n}}\n\n// Returns 0, and prints nothing, if a number is not finite."
        );
        put!(text, "static int {p}print(const {p}output *output, int probabilities) {{");
        let format = |precision| if precision == Precision::F32 { "%.9g" } else { "%.17g" };
        let separator = reading.separator;
        if self.labels.is_some() {
            put!(text, "    static const char *const labels[] = {{");
            wrap(text, reading.labels.iter().map(|label| string(label)), "        ");
            put!(text, "    }};\n    if (!isfinite(output->probabilities[0])) return 0;");
            put!(text, "    fputs(labels[output->label], stdout);");
            put!(
                text,
                "    for (int i = 0; probabilities && i < {}; i++) {{",
                reading.labels.len()
            );
            put!(
                text,
                "        printf(\"{separator}{}\", (double)output->probabilities[i]);",
                format(own)
            );
            put!(text, "    }}");
        } else {
            put!(text, "    (void)probabilities;");
        }
        for it in program.targets() {
            put!(text, "    if (!isfinite(output->{})) return 0;", it.identifier);
        }
        for (place, it) in program.targets().iter().enumerate() {
            let before = if place > 0 { separator.to_string() } else { String::new() };
            let (format, name) = (format(it.precision), &it.identifier);
            put!(text, "    printf(\"{before}{format}\", (double)output->{name});");
        }
        put!(text, "    putchar('\\n');\n    return 1;\n}}");
        *text += &self.filled(section(MAIN, "program"), own);
    }
}
