//! The functions `in_range` and `self_test`.

use super::{C, real};
use crate::program::encode::{Domain, Holds};
use crate::program::probe::{SelfTest, Tolerance};
use crate::program::{Array, Element};
use crate::source::{Dialect, error, wrap};

impl C<'_> {
    pub(super) fn in_range(&self, text: &mut String) {
        let Self { program, p, caps, .. } = self;
        put!(text, "\n{caps}API int {p}in_range(const {p}input *input) {{\n    int inside = 1;");
        program.loads().for_each(|(array, fields)| self.test_all(text, array, fields));
        let has_loops = program.loads().next().is_some();
        for (index, field) in program.fields.iter().enumerate().filter(|_| !has_loops) {
            let x = self.field(index);
            let Domain { ranges, has_nan } = field.domain();
            let test = |[low, high]: [f64; 2]| match field.precision() {
                // Where an enum is a byte, compilers warn that it is never below 0.
                None if low == 0.0 => format!("(unsigned){x} <= {high}"),
                None => format!("(int){x} >= {low} && (int){x} <= {high}"),
                Some(precision) => {
                    let [low, high] = [low, high].map(|end| self.literal(end, precision));
                    let within = self.function("within", precision);
                    format!("{within}({x}, {low}, {high}, {})", u8::from(has_nan))
                }
            };
            let tests = Vec::from_iter(ranges.into_iter().map(test));
            put!(text, "    inside &= {};", tests.join("\n        || "));
        }
        put!(text, "    return inside;\n}}");
    }

    /// Tests the fields that are copied to `array` against a table.
    fn test_all(&self, text: &mut String, array: &Array, fields: &[usize]) {
        let (p, Array { name, len, .. }, precision) = (&self.p, array, array.element.precision());
        let (real, within) = (real(precision), self.function("within", precision));
        let ranges = self.program.ranges(fields);
        let line = |&(place, ends, has_nan): &(usize, [f64; 2], bool)| {
            let [low, high] = ends.map(|end| self.literal(end, precision));
            format!("{{{low}, {high}, {place}, {}}}", u8::from(has_nan))
        };
        put!(text, "    {{\n        static const struct {{\n            {real} low, high;");
        put!(text, "            int field, gap;\n        }} all[] = {{");
        wrap(text, ranges.iter().map(line), "            ");
        put!(text, "        }};\n        {real} x[{len}];\n        {p}load_{name}(input, x);");
        put!(text, "        int found = 0; // how many fields, from the first, are in a range");
        put!(text, "        for (int i = 0; i < {}; i++) {{", ranges.len());
        put!(text, "            if (all[i].field != found) continue;");
        put!(text, "            found += {within}(x[found], all[i].low, all[i].high, all[i].gap);");
        put!(text, "        }}\n        inside &= found == {len};\n    }}");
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
        let mut check =
            |value: &str, expected: &str, tolerance: Tolerance, precision, indent: &str| {
                // Under fast mathematics, NaN could pass a bare comparison.
                let (within, most) =
                    (self.function("within", precision), self.literal(tolerance.most, precision));
                let error = error(value, expected, tolerance);
                put!(checks, "{indent}good &= {within}({error}, -{most}, {most}, 0);");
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
