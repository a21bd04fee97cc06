//! A program as one Rust module. It has no inner attribute, so `include!` takes it too.

mod checks;
mod enumeration;
mod main_function;

use self::enumeration::{Enumeration, camel_case};
use crate::names::{Names, quoted};
use crate::program::encode::Holds;
use crate::program::expr::{Expr, Op};
use crate::program::probe::SelfTest;
use crate::program::{Answer, Array, Element, Precision, Program, Step, round};
use crate::source::{self, Binding, Dialect, Function, digits, functions, section, summary, wrap};

const HELPERS: &str = include_str!("helpers.rs.in");
/// A learned number may happen to be near a famous one.
const LEARNED: &str = "clippy::approx_constant, clippy::excessive_precision";

pub fn write(program: &Program, name: &str, test: &SelfTest, main: bool) -> String {
    let rust = Rust::new(program);
    let mut text = summary::comment(program, name, &section(HELPERS, "usage"), main);
    rust.types(&mut text);
    rust.predict(&mut text);
    rust.in_range(&mut text);
    rust.self_test(&mut text, test);
    rust.loads(&mut text);
    if main {
        rust.main(&mut text);
    }
    if rust.has_functions() {
        rust.functions(&mut text);
    }
    if program.has_networks() {
        rust.tables(&mut text);
    }
    text
}

struct Rust<'a> {
    program: &'a Program<'a>,
    /// For each field, its enumeration if it is a category.
    levels: Vec<Option<Enumeration>>,
    labels: Option<Enumeration>,
}

impl<'a> Rust<'a> {
    fn new(program: &'a Program<'a>) -> Self {
        let mut names = Names::default();
        let levels = program.fields.iter().map(|field| {
            let Holds::Level(category) = field.holds else { return None };
            let name = names.claim(&format!("{}Level", camel_case(&field.identifier)), "");
            Some(Enumeration::new(name, source::levels(category)))
        });
        let labels = program.schema.labels().map(source::labels);
        let labels = labels.map(|variants| Enumeration::new("Label".into(), variants));
        Self { program, levels: levels.collect(), labels }
    }

    fn enumeration(&self, field: usize) -> &Enumeration {
        self.levels[field].as_ref().expect("a category has levels")
    }

    fn has_functions(&self) -> bool {
        self.program.kernels().next().is_some() || !functions(self.program).is_empty()
    }

    fn types(&self, text: &mut String) {
        let program = self.program;
        // Deriving `PartialEq` for some thousands of fields overflows the compiler's stack.
        let derive = "#[derive(Clone, Copy, Debug)]\n#[allow(dead_code)]";
        put!(text, "\n/// One row of raw values.\n{derive}\npub struct Input {{");
        for (index, field) in program.fields.iter().enumerate() {
            let kind = match field.holds {
                Holds::Number(_, precision) => precision.to_string(),
                Holds::Level(_) => self.enumeration(index).name.clone(),
            };
            put!(text, "    /// `{}`\n    pub {}: {kind},", quoted(field.name), field.identifier);
        }
        put!(text, "}}\n\n/// The answer to a row.\n{derive}\npub struct Output {{");
        for it in program.targets() {
            put!(text, "    /// `{}`", quoted(&it.column.name));
            put!(text, "    pub {}: {},", it.identifier, it.precision);
        }
        if let Some(labels) = program.schema.labels() {
            put!(text, "    /// The chosen label.\n    pub label: Label,");
            put!(text, "    /// One for each of [`Label::ALL`].");
            put!(text, "    pub probabilities: [{}; {}],", program.precision, labels.len());
        }
        put!(text, "}}");
        for (field, levels) in program.fields.iter().zip(&self.levels) {
            if let (Holds::Level(category), Some(levels)) = (field.holds, levels) {
                levels.write_levels(text, field.name, category);
            }
        }
        if self.levels.iter().any(Option::is_some) {
            let mut gaps = String::new();
            wrap(&mut gaps, nn_data::missing_words().map(|it| format!("{it:?}")), "        ");
            *text += &section(HELPERS, "look_up").replace("<GAPS>", &gaps);
        }
        if let (Some(labels), Some(names)) = (&self.labels, program.schema.labels()) {
            labels.write_labels(text, names);
        }
    }

    fn predict(&self, text: &mut String) {
        let program = self.program;
        put!(text, "\n/// The model's answer to one row.");
        put!(text, "#[allow(dead_code, clippy::needless_range_loop)]\n#[allow({LEARNED})]");
        let input = if program.is_constant() { "_" } else { "input" };
        put!(text, "pub fn predict({input}: &Input) -> Output {{");
        if self.has_functions() {
            put!(text, "    use self::formulas::*;");
        }
        if program.has_networks() {
            put!(text, "    use self::tables::*;\n");
        }
        let is_loaded = |array: &Array| program.loads().any(|(it, _)| it.name == array.name);
        for array in program.arrays.iter().filter(|it| it.values.is_none() && !is_loaded(it)) {
            put!(text, "    let mut {} = [0_{}; {}];", array.name, element(array), array.len);
        }
        for step in &program.steps {
            match *step {
                Step::Remark(ref remark) => put!(text, "\n    // {remark}"),
                Step::Load { to, .. } => put!(text, "    let {0} = {0}_of(input);", self.array(to)),
                Step::FindNonzero { from, len, places } => {
                    let (x, places) = (self.array(from), self.array(places));
                    put!(text, "    let count = find_nonzero(&{x}[..{len}], &mut {places});");
                }
                Step::Fill { to, start, len, precision, ref value } => {
                    let statement = self.assignment((to, start, len), value, precision);
                    match len {
                        1 => put!(text, "    {statement}"),
                        _ => put!(text, "    for i in 0..{len} {{\n        {statement}\n    }}"),
                    }
                }
                Step::Dense { from, to, weights, bias, shape: [inputs, _], nonzero } => {
                    let [x, y, weights, bias] = [from, to, weights, bias].map(|it| self.array(it));
                    let start = match nonzero {
                        Some((places, _)) => {
                            format!("sparse(&{x}, &{}[..count]", self.array(places))
                        }
                        None => format!("dense(&{x}[..{inputs}]"),
                    };
                    put!(text, "    {start}, &{weights}, &{bias}, &mut {y});");
                }
                Step::Softmax { array, len, .. } => {
                    put!(text, "    softmax(&mut {}[..{len}]);", self.array(array));
                }
            }
        }
        put!(text, "    Output {{");
        for it in program.targets() {
            let (value, _) = self.expression(&it.value, it.precision, 1);
            put!(text, "        {}: {value},", it.identifier);
        }
        if let Answer::Label { probabilities, scores, .. } = program.answer {
            put!(text, "        label: Label::ALL[largest(&{})],", self.array(scores));
            put!(text, "        probabilities: {},", self.array(probabilities));
        }
        put!(text, "    }}\n}}");
    }

    /// The functions that copy fields to arrays. Inlined, they would slow the compiler down.
    fn loads(&self, text: &mut String) {
        for (array @ Array { name, len, .. }, fields) in self.program.loads() {
            put!(text, "\n#[inline(never)]");
            put!(text, "fn {name}_of(input: &Input) -> [{}; {len}] {{\n    [", element(array));
            let field =
                |&it: &usize| self.expression(&Expr::Field(it), array.element.precision(), 1).0;
            wrap(text, fields.iter().map(field), "        ");
            put!(text, "    ]\n}}");
        }
    }

    fn functions(&self, text: &mut String) {
        let mut body = String::new();
        let helper = |name, precision| {
            let (fraction, root) = match precision {
                Precision::F32 => ("23", "0x5f37_59df_u32"),
                Precision::F64 => ("52", "0x5fe6_eb50_c7b5_37a9_u64"),
            };
            let text = section(HELPERS, name).replace("<REAL>", &precision.to_string());
            let text = text.replace("<NAME>", &self.function(name, precision));
            text.replace("<FRACTION>", fraction).replace("<ROOT>", root)
        };
        for name in self.program.kernels() {
            body += &helper(name, self.program.precision);
        }
        for (function, real) in functions(self.program).into_iter().rev() {
            match function {
                Function::Helper(Op::IsNan | Op::Pick, _) => {}
                Function::Helper(_, name) => body += &helper(name, real),
                Function::Formula(formula) => {
                    let name = self.function(formula.name, real);
                    let parameters = formula.parameters.iter().map(|it| format!("{it}: {real}"));
                    let parameters = Vec::from_iter(parameters).join(", ");
                    put!(body, "\n/// {}\n#[inline]", formula.about);
                    put!(body, "pub fn {name}({parameters}) -> {real} {{");
                    for (name, value) in &formula.values {
                        put!(body, "    let {name} = {};", self.expression(value, real, 1).0);
                    }
                    put!(body, "    {}\n}}", self.expression(&formula.result, real, 1).0);
                }
            }
        }
        put!(text, "\n#[allow({LEARNED})]\nmod formulas {{\n{}}}", indented(&body));
    }

    fn tables(&self, text: &mut String) {
        put!(text, "\n#[rustfmt::skip]\n#[allow({LEARNED})]\nmod tables {{");
        for array in &self.program.arrays {
            let (Some(values), real) = (&array.values, element(array)) else { continue };
            put!(text, "    pub static {}: [{real}; {}] = [", self.table(&array.name), array.len);
            self.numbers(text, values, array.element, "        ");
            put!(text, "    ];");
        }
        put!(text, "}}");
    }
}

impl Dialect for Rust<'_> {
    fn program(&self) -> &Program<'_> {
        self.program
    }

    fn literal(&self, value: f64, precision: Precision) -> String {
        match round(value, precision) {
            value if value.is_nan() => format!("{precision}::NAN"),
            f64::INFINITY => format!("{precision}::INFINITY"),
            f64::NEG_INFINITY => format!("{precision}::NEG_INFINITY"),
            value => digits(value, precision),
        }
    }

    fn cast(&self, value: &str, to: Precision) -> String {
        format!("{value} as {to}")
    }

    fn field(&self, index: usize) -> String {
        let whole = if self.levels[index].is_some() { " as u32" } else { "" };
        format!("input.{}{whole}", self.program.fields[index].identifier)
    }

    fn table(&self, name: &str) -> String {
        name.to_uppercase()
    }

    fn function(&self, name: &str, precision: Precision) -> String {
        if precision == self.program.precision {
            name.into()
        } else {
            format!("{name}_{precision}")
        }
    }

    fn built_in(&self, op: Op, operands: &[String]) -> Option<(String, Binding)> {
        match (op, operands) {
            (Op::IsNan, [x]) => Some((format!("{x}.is_nan()"), Binding::Unary)),
            (Op::Pick, [test, yes, no]) => {
                Some((format!("if {test} {{ {yes} }} else {{ {no} }}"), Binding::Choice))
            }
            _ => None,
        }
    }
}

fn element(array: &Array) -> String {
    if let Element::Real(precision) = array.element {
        precision.to_string()
    } else {
        "usize".into()
    }
}

fn indented(body: &str) -> String {
    let line = |line: &str| if line.is_empty() { "\n".into() } else { format!("    {line}\n") };
    body.trim_start().lines().map(line).collect()
}
