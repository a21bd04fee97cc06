//! The functions `in_range` and `self_test`.

use super::{Enumeration, HELPERS, LEARNED, Rust};
use crate::program::encode::{Domain, Holds};
use crate::program::probe::SelfTest;
use crate::program::{Array, Element};
use crate::source::{Dialect, error, section, wrap};

impl Rust<'_> {
    pub(super) fn in_range(&self, text: &mut String) {
        let mut tests = String::new();
        self.program.loads().for_each(|(array, fields)| self.test_all(&mut tests, array, fields));
        let has_loops = !tests.is_empty();
        for (index, field) in self.program.fields.iter().enumerate().filter(|_| !has_loops) {
            let x = format!("input.{}", field.identifier);
            match field.holds {
                Holds::Level(category) if category.has_rare => {}
                Holds::Level(_) => {
                    put!(tests, "    inside &= {x} != {}::Unknown;", self.enumeration(index).name);
                }
                Holds::Number(_, precision) => {
                    let Domain { ranges, has_nan } = field.domain();
                    let test = |ends: [f64; 2]| {
                        let [low, high] = ends.map(|end| self.literal(end, precision));
                        format!("({low}..={high}).contains(&{x})")
                    };
                    let missing = has_nan.then(|| format!("{x}.is_nan()"));
                    let all = Vec::from_iter(ranges.into_iter().map(test).chain(missing));
                    put!(tests, "    inside &= {};", all.join("\n        || "));
                }
            }
        }
        put!(text, "{}#[allow(dead_code, {LEARNED})]", section(HELPERS, "in_range"));
        if tests.is_empty() {
            return put!(text, "pub fn in_range(_: &Input) -> bool {{\n    true\n}}");
        }
        put!(text, "pub fn in_range(input: &Input) -> bool {{\n    let mut inside = true;");
        put!(text, "{tests}    inside\n}}");
    }

    /// Tests the fields that are copied to `array` against a table.
    fn test_all(&self, text: &mut String, array: &Array, fields: &[usize]) {
        let (Array { name, len, .. }, real) = (array, array.element.precision());
        let (ranges, table) = (self.program.ranges(fields), self.table(name));
        let line = |&(place, ends, has_nan): &(usize, [f64; 2], bool)| {
            let [low, high] = ends.map(|end| self.literal(end, real));
            format!("({place}, {low}, {high}, {has_nan})")
        };
        put!(text, "    static {table}: [(usize, {real}, {real}, bool); {}] = [", ranges.len());
        wrap(text, ranges.iter().map(line), "        ");
        put!(text, "    ];\n    // How many fields, from the first, are in a range.");
        put!(text, "    let (x, mut found) = ({name}_of(input), 0);");
        put!(text, "    for &(field, low, high, gap) in &{table} {{");
        put!(
            text,
            "        let is_in = (low..=high).contains(&x[field]) || (gap && x[field].is_nan());"
        );
        put!(text, "        found += usize::from(field == found && is_in);");
        put!(text, "    }}\n    inside &= found == {len};");
    }

    pub(super) fn self_test(&self, text: &mut String, test: &SelfTest) {
        let (program, count) = (self.program, test.rows.len());
        put!(text, "{}#[allow(dead_code, {LEARNED})]", section(HELPERS, "self_test"));
        put!(text, "pub fn self_test() -> bool {{\n    static ROWS: [Input; {count}] = [");
        for row in test.rows {
            let cell = |(index, &value): (usize, &f64)| {
                let value = match program.fields[index].holds {
                    Holds::Number(_, precision) => self.literal(value, precision),
                    Holds::Level(_) => {
                        let Enumeration { name, variants } = self.enumeration(index);
                        format!("{name}::{}", variants[value as usize].0)
                    }
                };
                format!("{}: {value}", program.fields[index].identifier)
            };
            put!(text, "        Input {{");
            wrap(text, row.iter().enumerate().map(cell), "            ");
            put!(text, "        }},");
        }
        put!(text, "    ];");
        let mut checks = String::new();
        for (place, it) in program.targets().iter().enumerate() {
            let values =
                test.answers.iter().map(|answer| self.literal(answer[place], it.precision));
            let (kind, values) = (it.precision, Vec::from_iter(values).join(", "));
            put!(text, "    static ANSWERS{place}: [{kind}; {count}] = [{values}];");
            let (value, tolerance) = (format!("output.{}", it.identifier), test.tolerances[place]);
            let most = self.literal(tolerance.most, kind);
            let error = error(&value, &format!("ANSWERS{place}[row]"), tolerance);
            put!(checks, "        good &= (-{most}..={most}).contains(&({error}));");
        }
        if let Some(classes) = program.schema.labels().map(<[_]>::len) {
            put!(text, "    static ANSWERS: [{}; {}] = [", program.precision, count * classes);
            self.numbers(
                text,
                &test.answers.concat(),
                Element::Real(program.precision),
                "        ",
            );
            put!(text, "    ];");
            let most = self.literal(test.tolerances[0].most, program.precision);
            let start = if classes == 1 { "row".into() } else { format!("{classes} * row") };
            put!(
                checks,
                "        for (p, answer) in output.probabilities.iter().zip(&ANSWERS[{start}..]) {{"
            );
            put!(
                checks,
                "            good &= (-{most}..={most}).contains(&(p - answer));\n        }}"
            );
        }
        put!(text, "    let mut good = true;\n    for (row, input) in ROWS.iter().enumerate() {{");
        put!(text, "        let output = predict(core::hint::black_box(input));");
        put!(text, "{checks}    }}\n    good\n}}");
    }
}
