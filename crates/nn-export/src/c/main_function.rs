//! The program that [`Options::main`](crate::Options::main) adds.

use nn_data::COMPARISONS;

use super::levels::initializer;
use super::{C, HELPERS, string};
use crate::program::Precision;
use crate::source::cells::{Cells, Column};
use crate::source::{section, wrap};

const CELLS: &str = include_str!("cells.c.in");
const MAIN: &str = include_str!("main.c.in");

impl C<'_> {
    pub(super) fn main(&self, text: &mut String) {
        let (cells, own) = (Cells::of(self.program.schema), self.program.precision);
        *text += &self.filled(section(CELLS, "types"), own);
        *text += &self.filled(section(HELPERS, "is_finite"), Precision::F64);
        self.tables_of_cells(text, &cells);
        self.store(text);
        self.print(text, &cells);
        text.extend(
            [section(CELLS, "values"), section(MAIN, "program")].map(|part| self.filled(part, own)),
        );
    }

    fn tables_of_cells(&self, text: &mut String, cells: &Cells) {
        let p = &self.p;
        put!(text, "\nenum {{\n    {p}column_count = {},", cells.columns.len());
        put!(text, "    {p}field_count = {},", self.program.fields.len());
        put!(text, "    {p}longest_cell = {},", cells.longest_cell());
        put!(text, "    {p}classifies = {}\n}};", u8::from(self.labels.is_some()));
        put!(text, "\nstatic const char {p}separators[] = {};", string(cells.separators));
        let signs = COMPARISONS.map(|sign| string(&sign.to_string())).join(", ");
        put!(text, "static const char *const {p}comparisons[] = {{{signs}, 0}};");
        put!(text, "static const {p}list {p}missing_words = {{0, {}}};", cells.missing_words);
        put!(text, "\nstatic const {p}spelling {p}spellings[] = {{");
        wrap(text, cells.spellings.iter().map(initializer), "    ");
        put!(text, "}};\n\n// The capital and the small form of the names' letters outside ASCII.");
        put!(text, "static const char *const {p}letters[][2] = {{");
        let letters = cells.letters();
        let letters = letters.iter().map(|[a, b]| format!("{{{}, {}}}", string(a), string(b)));
        wrap(text, letters.chain(["{0, 0}".into()]), "    ");
        put!(text, "}};\n\nstatic const {p}column {p}columns[] = {{");
        for it in &cells.columns {
            let Column { kind, fields, missing_level, decimal, first_year, .. } = it;
            let lists = [&it.names, &it.values, &it.affixes, &it.missing];
            let lists = lists.map(|it| format!("{{{}, {}}}", it.start, it.end)).join(", ");
            let [grouped, semicolons] = [it.grouped, it.semicolons].map(u8::from);
            let notation = format!("'{decimal}', {grouped}, {semicolons}, {first_year}");
            let start = format!("{}, {p}reads_{kind}, {fields}", string(&it.name));
            put!(text, "    {{{start}, {lists}, {missing_level}, {notation}}},");
        }
        put!(text, "}};");
    }

    fn store(&self, text: &mut String) {
        let p = &self.p;
        put!(text, "\n// With volatile, a compiler spends no time on vectorising the stores.");
        put!(text, "static void {p}store(const double *cells, volatile {p}input *input) {{");
        for (index, field) in self.program.fields.iter().enumerate() {
            let whole = if self.levels[index].is_some() { "(int)" } else { "" };
            let (name, kind) = (&field.identifier, self.field_type(index));
            put!(text, "    input->{name} = ({kind}){whole}cells[{index}];");
        }
        put!(text, "}}");
    }

    fn print(&self, text: &mut String, cells: &Cells) {
        let (Self { program, p, .. }, joint) = (self, cells.joint);
        let format = |precision| if precision == Precision::F32 { "%.9g" } else { "%.17g" };
        put!(text, "\n// Returns 0, and prints nothing, if a number is not finite.");
        put!(text, "static int {p}print(const {p}output *output, int probabilities) {{");
        if self.labels.is_some() {
            let (count, format) = (cells.labels.len(), format(program.precision));
            put!(text, "    static const char *const labels[] = {{");
            wrap(text, cells.labels.iter().map(|label| string(label)), "        ");
            put!(
                text,
                "    }};\n    if (!{p}is_finite((double)output->probabilities[0])) return 0;"
            );
            put!(text, "    fputs(labels[output->label], stdout);");
            put!(text, "    for (int i = 0; probabilities && i < {count}; i++) {{");
            put!(text, "        printf(\"{joint}{format}\", (double)output->probabilities[i]);");
            put!(text, "    }}");
        } else {
            put!(text, "    (void)probabilities;");
        }
        for it in program.targets() {
            put!(text, "    if (!{p}is_finite((double)output->{})) return 0;", it.identifier);
        }
        for (place, it) in program.targets().iter().enumerate() {
            let before = if place > 0 { joint.to_string() } else { String::new() };
            let (format, name) = (format(it.precision), &it.identifier);
            put!(text, "    printf(\"{before}{format}\", (double)output->{name});");
        }
        put!(text, "    putchar('\\n');\n    return 1;\n}}");
    }
}
