//! A program as one file of C99 that is also C++.

mod checks;
mod levels;
mod main_function;

use crate::names::{Names, quoted};
use crate::program::encode::Holds;
use crate::program::expr::Op;
use crate::program::probe::SelfTest;
use crate::program::{Answer, Array, Element, Precision, Program, Step, round};
use crate::source::{
    self, Binding, Dialect, Function, Variant, digits, functions, section, summary, wrap,
};

/// In the templates, `$` is the prefix of symbols and `@` that of constants.
const HELPERS: &str = include_str!("helpers.c.in");

pub fn write(program: &Program, name: &str, test: &SelfTest, main: bool) -> String {
    let c = C::new(program, name);
    let usage = c.filled(section(HELPERS, "usage"), program.precision);
    let mut text = summary::comment(program, name, &usage, main);
    text += &c.filled(section(HELPERS, "top"), program.precision);
    let need = c.need_for_double(main);
    if let Some([need, remedy]) = &need {
        let guard = c.filled(section(HELPERS, "needs_double"), Precision::F64);
        text += &guard.replace("<NEED>", need).replace("<REMEDY>", remedy);
    }
    c.types(&mut text);
    c.functions(&mut text, need.is_some());
    c.tables(&mut text);
    c.predict(&mut text);
    c.in_range(&mut text);
    c.self_test(&mut text, test);
    c.levels_by_name(&mut text);
    if main {
        c.main(&mut text);
    }
    text + "\n#endif\n"
}

struct C<'a> {
    program: &'a Program<'a>,
    /// The prefix, with its underscore.
    p: String,
    /// The same in capitals.
    caps: String,
    /// For each field, its enumeration if it is a category.
    levels: Vec<Option<Enumeration>>,
    labels: Option<Enumeration>,
}

struct Enumeration {
    name: String,
    constants: Vec<Variant>,
}

impl<'a> C<'a> {
    fn new(program: &'a Program<'a>, name: &str) -> Self {
        let (p, caps) = (format!("{name}_"), format!("{name}_").to_uppercase());
        // In C++, a field may not have the name of a type that its struct uses.
        let mut names = Names::besides(program.fields.iter().map(|field| &*field.identifier));
        let mut enumeration = |name: &str, stem: &str, variants: Vec<Variant>| {
            let name = names.claim(&format!("{p}{name}"), "_");
            let constant = |(words, about)| {
                (names.claim(&format!("{p}{stem}_{words}").to_uppercase(), "_"), about)
            };
            Enumeration { name, constants: variants.into_iter().map(constant).collect() }
        };
        let labels = program.schema.labels().map(source::labels);
        let labels = labels.map(|variants| enumeration("label", "label", variants));
        let levels = program.fields.iter().map(|field| {
            let (Holds::Level(category), stem) = (field.holds, &field.identifier) else {
                return None;
            };
            Some(enumeration(&format!("{stem}_level"), stem, source::levels(category)))
        });
        Self { program, levels: levels.collect(), labels, p, caps }
    }

    /// A template for numbers of this precision.
    fn filled(&self, template: String, precision: Precision) -> String {
        let constants = match precision {
            Precision::F32 => ["uint32_t", "23", "0x7f800000u", "0x5f3759dfu"],
            Precision::F64 => ["uint64_t", "52", "0x7ff0000000000000u", "0x5fe6eb50c7b537a9u"],
        };
        let suffix = if precision == self.program.precision { "" } else { "_double" };
        let keys = ["<BITS>", "<FRACTION>", "<INFINITY>", "<ROOT>", "<REAL>", "<SUFFIX>", "$", "@"];
        let values = constants.into_iter().chain([real(precision), suffix, &self.p, &self.caps]);
        keys.into_iter().zip(values).fold(template, |text, (key, it)| text.replace(key, it))
    }

    /// If the file computes in `double`: what needs that, and how else to do without it.
    fn need_for_double(&self, main: bool) -> Option<[String; 2]> {
        let wide = self.program.wide_columns();
        let (need, remedy) = match (self.program.precision, &wide[..]) {
            (Precision::F64, _) => ("This model needs".into(), "export it with --precision f32"),
            (_, []) if main => ("The program needs".into(), "export the model without --main"),
            (_, []) => return None,
            // Identifiers are safe in a directive, as names may not be.
            (_, [(_, first), rest @ ..]) => (
                match rest.len() {
                    0 => format!("The field {first} needs"),
                    more => format!("The field {first} and {more} more need"),
                },
                "train without such columns, or with them as plain numbers nearer to 0",
            ),
        };
        Some([need, remedy.into()])
    }

    fn types(&self, text: &mut String) {
        let Self { program, p, .. } = self;
        for Enumeration { name, constants } in self.levels.iter().flatten().chain(&self.labels) {
            put!(text, "\ntypedef enum {{");
            for (code, (constant, about)) in constants.iter().enumerate() {
                let comma = if code + 1 < constants.len() { "," } else { "" };
                put!(text, "    {constant} = {code}{comma} // {about}");
            }
            put!(text, "}} {name};");
        }
        put!(text, "\ntypedef struct {{");
        for (index, field) in program.fields.iter().enumerate() {
            let kind = self.field_type(index);
            put!(text, "    {kind} {}; // {}", field.identifier, quoted(field.name));
        }
        put!(text, "}} {p}input;\n\ntypedef struct {{");
        for it in program.targets() {
            let kind = real(it.precision);
            put!(text, "    {kind} {}; // {}", it.identifier, quoted(&it.column.name));
        }
        if let Some(Enumeration { name, constants }) = &self.labels {
            put!(text, "    {name} label;");
            put!(text, "    {} probabilities[{}];", real(program.precision), constants.len());
        }
        put!(text, "}} {p}output;");
        *text += &self.filled(section(HELPERS, "declarations"), program.precision);
        if let Some(Enumeration { name, .. }) = &self.labels {
            put!(text, "\n// A label as the training file spelled it, in UTF-8.");
            put!(text, "{}API const char *{p}label_name({name} label);", self.caps);
        }
    }

    fn field_type(&self, index: usize) -> &str {
        match (self.program.fields[index].holds, &self.levels[index]) {
            (Holds::Number(_, precision), _) => real(precision),
            (_, levels) => &levels.as_ref().expect("a category has levels").name,
        }
    }

    fn functions(&self, text: &mut String, has_double: bool) {
        let (program, own) = (self.program, self.program.precision);
        *text += &self.filled(section(HELPERS, "bits"), own);
        if has_double && own != Precision::F64 {
            *text += &self.filled(section(HELPERS, "bits"), Precision::F64);
        }
        for (function, precision) in functions(program) {
            let formula = match function {
                Function::Formula(formula) => formula,
                Function::Helper(Op::IsNan, _) => continue,
                Function::Helper(_, name) => {
                    *text += &self.filled(section(HELPERS, name), precision);
                    continue;
                }
            };
            let (real, name) = (real(precision), self.function(formula.name, precision));
            let parameters =
                Vec::from_iter(formula.parameters.iter().map(|it| format!("{real} {it}")));
            put!(text, "\n// {}", formula.about);
            put!(text, "static inline {real} {name}({}) {{", parameters.join(", "));
            for (name, value) in &formula.values {
                put!(text, "    const {real} {name} = {};", self.expression(value, precision, 1).0);
            }
            put!(text, "    return {};\n}}", self.expression(&formula.result, precision, 1).0);
        }
        for name in program.kernels() {
            *text += &self.filled(section(HELPERS, name), own);
        }
        program.loads().for_each(|(array, fields)| self.load(text, array, fields));
    }

    /// The function that copies these fields to `array`, from a table of where they are.
    fn load(&self, text: &mut String, array: &Array, fields: &[usize]) {
        let (p, name) = (&self.p, &array.name);
        let place = |&field: &usize| {
            let offset = format!("offsetof({p}input, {})", self.program.fields[field].identifier);
            match &self.levels[field] {
                Some(levels) => format!("{{{offset}, sizeof({})}}", levels.name),
                None => offset,
            }
        };
        let (shape, template) = match self.levels[fields[0]] {
            Some(_) => ("[][2]", "load_levels"),
            None => ("[]", "load_numbers"),
        };
        put!(text, "\nstatic const size_t {p}{name}_layout{shape} = {{");
        wrap(text, fields.iter().map(place), "    ");
        put!(text, "}};");
        let template = section(HELPERS, template).replace("<NAME>", name);
        *text += &self.filled(template, array.element.precision());
    }

    fn tables(&self, text: &mut String) {
        for array in &self.program.arrays {
            let (Some(values), kind) = (&array.values, element(array.element)) else { continue };
            put!(text, "\nstatic const {kind} {}[{}] = {{", self.table(&array.name), array.len);
            self.numbers(text, values, array.element, "    ");
            put!(text, "}};");
        }
    }

    fn predict(&self, text: &mut String) {
        let Self { program, p, caps, .. } = self;
        put!(text, "\n{caps}API {p}output {p}predict(const {p}input *input) {{");
        put!(text, "    {p}output output;");
        for array in program.arrays.iter().filter(|array| array.values.is_none()) {
            put!(text, "    {} {}[{}];", element(array.element), array.name, array.len);
        }
        if program.is_constant() {
            put!(text, "    (void)input;");
        }
        for step in &program.steps {
            match *step {
                Step::Remark(ref remark) => put!(text, "\n    // {remark}"),
                Step::Load { to, .. } => put!(text, "    {p}load_{0}(input, {0});", self.array(to)),
                Step::FindNonzero { from, len, places } => {
                    let (x, places) = (self.array(from), self.array(places));
                    put!(text, "    {p}find_nonzero({x}, {len}, {places});");
                }
                Step::Fill { to, start, len, precision, ref value } => {
                    let statement = self.assignment((to, start, len), value, precision);
                    let head = format!("for (int i = 0; i < {len}; i++)");
                    match len {
                        1 => put!(text, "    {statement}"),
                        _ if statement.len() < 64 => put!(text, "    {head} {statement}"),
                        _ => put!(text, "    {head} {{\n        {statement}\n    }}"),
                    }
                }
                Step::Dense { from, to, weights, bias, shape: [inputs, outputs], nonzero } => {
                    let [x, y, weights, bias] = [from, to, weights, bias].map(|it| self.array(it));
                    let start = match nonzero {
                        Some((places, _)) => format!("sparse({x}, {}", self.array(places)),
                        None => format!("dense({x}, {inputs}"),
                    };
                    put!(text, "    {p}{start}, {weights}, {bias}, {y}, {outputs});");
                }
                Step::Softmax { array, len, .. } => {
                    put!(text, "    {p}softmax({}, {len});", self.array(array));
                }
            }
        }
        for it in program.targets() {
            let (value, _) = self.expression(&it.value, it.precision, 1);
            put!(text, "    output.{} = {value};", it.identifier);
        }
        let (Answer::Label { labels, probabilities, scores }, Some(Enumeration { name, .. })) =
            (&program.answer, &self.labels)
        else {
            return put!(text, "    return output;\n}}");
        };
        let (chances, scores, count) =
            (self.array(*probabilities), self.array(*scores), labels.len());
        put!(text, "    output.label = ({name}){p}largest({scores}, {count});");
        put!(text, "    memcpy(output.probabilities, {chances}, sizeof output.probabilities);");
        put!(text, "    return output;\n}}");
        put!(text, "\n{caps}API const char *{p}label_name({name} label) {{");
        put!(text, "    static const char *const names[{count}] = {{");
        wrap(text, labels.iter().map(|label| string(label)), "        ");
        put!(text, "    }};\n    return names[label];\n}}");
    }
}

impl Dialect for C<'_> {
    fn program(&self) -> &Program<'_> {
        self.program
    }

    fn literal(&self, value: f64, precision: Precision) -> String {
        match round(value, precision) {
            value if value.is_nan() => "NAN".into(),
            f64::INFINITY => "INFINITY".into(),
            f64::NEG_INFINITY => "-INFINITY".into(),
            value if precision == Precision::F32 => digits(value, precision) + "f",
            value => digits(value, precision),
        }
    }

    fn cast(&self, value: &str, to: Precision) -> String {
        format!("({}){value}", real(to))
    }

    fn field(&self, index: usize) -> String {
        format!("input->{}", self.program.fields[index].identifier)
    }

    fn table(&self, name: &str) -> String {
        format!("{}{name}", self.p)
    }

    fn function(&self, name: &str, precision: Precision) -> String {
        let suffix = if precision == self.program.precision { "" } else { "_double" };
        format!("{}{name}{suffix}", self.p)
    }

    fn built_in(&self, _: Op, _: &[String]) -> Option<(String, Binding)> {
        None
    }
}

fn real(precision: Precision) -> &'static str {
    if precision == Precision::F32 { "float" } else { "double" }
}

fn element(element: Element) -> &'static str {
    if let Element::Real(precision) = element { real(precision) } else { "int" }
}

/// A literal of the same bytes, in ASCII and with no trigraph.
fn string(text: &str) -> String {
    let byte = |byte: u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(byte)))
}
