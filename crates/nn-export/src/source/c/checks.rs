//! The functions `in_range` and `self_test`.

use super::{C, real};
use crate::fields::Holds;
use crate::probe::SelfTest;
use crate::program::{Array, Element};
use crate::source::{Dialect, wrap};

impl C<'_> {
    pub(super) fn in_range(&self, text: &mut String) {
        let Self { program, p, caps, .. } = self;
        put!(text, "\n{caps}API int {p}in_range(const {p}input *input) {{\n    int inside = 1;");
        program.loads().for_each(|(array, fields)| self.test_all(text, array, fields));
        let has_loops = program.loads().next().is_some();
        for (index, field) in program.fields.iter().enumerate().filter(|_| !has_loops) {
            let x = self.field(index);
            let (values @ [low, high, _], missing) = field.bounds();
            let test = match field.precision() {
                None => format!("(int){x} >= {low} && (int){x} <= {high}"),
                Some(precision) => {
                    let [low, high, code] = values.map(|end| self.literal(end, precision));
                    let within = self.function("within", precision);
                    let coded = field.missing_code().map(|_| format!(" || {x} == {code}"));
                    let (missing, coded) = (u8::from(missing), coded.unwrap_or_default());
                    format!("{within}({x}, {low}, {high}, {missing}){coded}")
                }
            };
            put!(text, "    inside &= {test};");
        }
        put!(text, "    return inside;\n}}");
    }

    /// Tests the fields that are copied to `array` against a table.
    fn test_all(&self, text: &mut String, array: &Array, fields: &[usize]) {
        let (p, Array { name, len, .. }, precision) = (&self.p, array, array.element.precision());
        let (real, within) = (real(precision), self.function("within", precision));
        let bounds = |&field: &usize| {
            let (ends, missing) = self.program.fields[field].bounds();
            let [low, high, code] = ends.map(|end| self.literal(end, precision));
            format!("{{{low}, {high}, {code}, {}}}", u8::from(missing))
        };
        put!(text, "    {{\n        static const struct {{");
        put!(
            text,
            "            {real} low, high, code;\n            int gap;\n        }} all[] = {{"
        );
        wrap(text, fields.iter().map(bounds), "            ");
        put!(text, "        }};\n        {real} x[{len}];\n        {p}load_{name}(input, x);");
        put!(text, "        for (int i = 0; i < {len}; i++) {{");
        put!(text, "            inside &= {within}(x[i], all[i].low, all[i].high, all[i].gap)");
        put!(text, "                || (all[i].gap && x[i] == all[i].code);");
        put!(text, "        }}\n    }}");
    }

    pub(super) fn self_test(&self, text: &mut String, test: &SelfTest) {
        let Self { program, p, caps, .. } = self;
        let (own, count) = (program.precision, test.rows.len());
        put!(text, "\n{caps}API int {p}self_test(void) {{");
        put!(text, "    static const {p}input rows[{count}] = {{");
        for row in test.rows {
            let cell = |(index, &value): (usize, &f64)| match program.fields[index].holds {
                Holds::Number(_, precision) => self.literal(value, precision),
                _ => self.levels[index].as_ref().expect("it has levels").constants[value as usize]
                    .0
                    .clone(),
            };
            put!(text, "        {{");
            wrap(text, row.iter().enumerate().map(cell), "            ");
            put!(text, "        }},");
        }
        put!(text, "    }};");
        // Each answer has a table of its own, in its own type.
        let mut checks = String::new();
        let mut check = |value: &str, expected: &str, tolerance, precision, indent: &str| {
            let tolerance = self.literal(tolerance, precision);
            put!(checks, "{indent}good &= {value} - {expected} <= {tolerance};");
            put!(checks, "{indent}good &= {expected} - {value} <= {tolerance};");
        };
        for (place, it) in program.targets().iter().enumerate() {
            let values =
                test.answers.iter().map(|answer| self.literal(answer[place], it.precision));
            let (real, values) = (real(it.precision), Vec::from_iter(values).join(", "));
            put!(text, "    static const {real} answers{place}[{count}] = {{{values}}};");
            let (value, expected) =
                (format!("output.{}", it.identifier), format!("answers{place}[row]"));
            check(&value, &expected, test.tolerances[place], it.precision, "        ");
        }
        if let Some(classes) = program.schema.labels().map(<[_]>::len) {
            put!(text, "    static const {} answers[{}] = {{", real(own), count * classes);
            self.numbers(text, &test.answers.concat(), Element::Real(own), "        ");
            put!(text, "    }};");
            let expected = format!("answers[{classes} * row + i]");
            check("output.probabilities[i]", &expected, test.tolerances[0], own, "            ");
            checks =
                format!("        for (int i = 0; i < {classes}; i++) {{\n{checks}        }}\n");
        }
        put!(text, "    int good = 1;\n    for (int row = 0; row < {count}; row++) {{");
        put!(text, "        const {p}output output = {p}predict(&rows[row]);");
        put!(text, "{checks}    }}\n    return good;\n}}");
    }
}
