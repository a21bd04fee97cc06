//! A program as an ONNX graph. Each stretch of an array that a step writes is a tensor of `N` rows.

mod keys;
mod proto;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use prost::Message;

use self::keys::keys;
use self::proto::{Attribute, DOUBLE, FLOAT, INT64, STRING, Tensor, ValueInfo};
use crate::error::{Error, Result};
use crate::names::{Names, quoted};
use crate::program::encode::{Field, Holds};
use crate::program::expr::{Expr, Op};
use crate::program::{Answer, ArrayId, Precision, Program, Step, round};

/// Those of ONNX 1.8, from 2020.
const IR_VERSION: i64 = 7;
const OPSET: i64 = 13;
/// The standard domain of `LabelEncoder`, the one operator of that time that compares strings.
const ML: (&str, i64) = ("ai.onnx.ml", 2);

/// The program must be made for tensors.
pub fn write(program: &Program, name: &str) -> Result<Vec<u8>> {
    let mut writer = Writer {
        program,
        graph: proto::Graph { name: name.into(), ..Default::default() },
        names: Names::besides(program.fields.iter().map(|field| field.name)),
        stretches: HashMap::new(),
        joined: HashMap::new(),
        constants: HashMap::new(),
    };
    for field in &program.fields {
        let kind = if let Holds::Level(_) = field.holds { STRING } else { DOUBLE };
        writer.graph.input.push(ValueInfo::rows(field.name, kind, 1, field.about()));
    }
    program.steps.iter().for_each(|step| writer.step(step));
    writer.answer();

    let has_categories = writer.graph.node.iter().any(|node| node.domain == ML.0);
    let sets = [("", OPSET)].into_iter().chain(has_categories.then_some(ML));
    let set = |(domain, version): (&str, _)| proto::OperatorSet { domain: domain.into(), version };
    let model = proto::Model {
        ir_version: IR_VERSION,
        producer_name: "nn".into(),
        producer_version: env!("CARGO_PKG_VERSION").into(),
        graph: Some(writer.graph),
        opset_import: sets.map(set).collect(),
    };
    if i32::try_from(model.encoded_len()).is_err() {
        return Err(Error::TooLargeForOnnx);
    }
    Ok(model.encode_to_vec())
}

struct Writer<'a> {
    program: &'a Program<'a>,
    graph: proto::Graph,
    names: Names,
    /// For each working array and each start, the length and the tensor last written there.
    stretches: HashMap<ArrayId, BTreeMap<usize, (usize, String)>>,
    /// For each working array, what has been concatenated since it was last written.
    joined: HashMap<ArrayId, HashMap<Range<usize>, String>>,
    /// Single numbers, by their type and bits.
    constants: HashMap<(i32, u64), String>,
}

/// What an expression is computed in.
#[derive(Clone, Copy)]
struct Scope<'a> {
    precision: Precision,
    /// How many elements the step writes.
    len: usize,
    locals: &'a [String],
}

impl Writer<'_> {
    fn step(&mut self, step: &Step) {
        let own = self.program.precision;
        let (to, start, len, tensor) = match *step {
            Step::Remark(_) | Step::FindNonzero { .. } => return,
            Step::Load { to, ref fields } => {
                let columns = Vec::from_iter(fields.iter().map(|&field| self.column(field)));
                let mut all = self.concat(columns);
                if self.program.fields[fields[0]].precision().is_none() {
                    all = self.cast(all, data_type(own));
                }
                (to, 0, fields.len(), all)
            }
            Step::Fill { to, start, len, precision, ref value } => {
                let value = self.rows(value, precision, len);
                (to, start, len, self.convert(value, precision, own))
            }
            Step::Dense { from, to, weights, bias, shape: [inputs, outputs], .. } => {
                let x = self.read(from, 0, inputs);
                let weights = self.table(weights, 0, &[inputs, outputs]);
                let bias = self.table(bias, 0, &[outputs]);
                (to, 0, outputs, self.node("Gemm", [x, weights, bias], []))
            }
            Step::Softmax { array, len, .. } => {
                let sums = self.read(array, 0, len);
                (array, 0, len, self.node("Softmax", [sums], []))
            }
        };
        self.joined.remove(&to);
        self.stretches.entry(to).or_default().insert(start, (len, tensor));
    }

    fn answer(&mut self) {
        let own = self.program.precision;
        match self.program.answer {
            Answer::Numbers(ref targets) => {
                let values =
                    Vec::from_iter(targets.iter().map(|it| self.rows(&it.value, it.precision, 1)));
                let values = self.concat(values);
                let names = Vec::from_iter(targets.iter().map(|it| quoted(&it.column.name)));
                self.output("prediction", values, DOUBLE, targets.len(), names.join(", "));
            }
            Answer::Label { labels, probabilities, scores } => {
                let scores = self.read(scores, 0, labels.len());
                let class = self.node("ArgMax", [scores], [Attribute::int("axis", 1)]);
                let (dims, string_data) = (vec![labels.len() as i64], labels.to_vec());
                let all = Tensor { dims, data_type: STRING, string_data, ..Tensor::default() };
                let all = self.initializer("labels", all);
                let label = self.node("Gather", [all, class], []);
                self.output(
                    "prediction",
                    label,
                    STRING,
                    1,
                    quoted(&self.program.schema.targets[0].name),
                );
                let chances = self.read(probabilities, 0, labels.len());
                let chances = self.convert(chances, own, Precision::F64);
                let names = Vec::from_iter(labels.iter().map(|label| quoted(label)));
                self.output("probabilities", chances, DOUBLE, labels.len(), names.join(", "));
            }
        }
    }

    fn output(&mut self, name: &str, tensor: String, kind: i32, width: usize, about: String) {
        let name = self.names.claim(name, "_");
        self.graph.output.push(ValueInfo::rows(&name, kind, width, about));
        let (input, output, op_type) = (vec![tensor], vec![name], "Identity".into());
        self.graph.node.push(proto::Node { input, output, op_type, ..Default::default() });
    }

    /// An expression as a tensor of `N` rows, even if it is the same for all.
    fn rows(&mut self, expr: &Expr, precision: Precision, len: usize) -> String {
        let tensor = self.value(expr, Scope { precision, len, locals: &[] });
        if let Expr::Constant(_) = expr { self.for_each_row(tensor) } else { tensor }
    }

    fn for_each_row(&mut self, number: String) -> String {
        let shape = self.node("Shape", [self.program.fields[0].name.to_owned()], []);
        self.node("Expand", [number, shape], [])
    }

    fn value(&mut self, expr: &Expr, scope: Scope) -> String {
        let precision = scope.precision;
        if let Some(tensor) = self.shortcut(expr, scope) {
            return tensor;
        }
        let mut operands = Vec::from_iter(expr.operands().iter().map(|it| self.value(it, scope)));
        match *expr {
            Expr::Constant(value) => self.constant(value, precision),
            Expr::Local(local) => scope.locals[local.slot].clone(),
            Expr::Field(field) => {
                let column = self.column(field);
                self.cast(column, data_type(precision))
            }
            Expr::At(array, start) | Expr::Each(array, start) => {
                let len = if let Expr::At(..) = expr { 1 } else { scope.len };
                let tensor = self.read(array, start, len);
                self.convert(tensor, self.program.array(array).element.precision(), precision)
            }
            Expr::Gather(array, places) => {
                let places = self.program.array(places).values.iter().flatten();
                let tensor = self.gather(array, &Vec::from_iter(places.map(|&it| it as usize)));
                self.convert(tensor, self.program.array(array).element.precision(), precision)
            }
            Expr::Counter(start) => {
                let counts = Vec::from_iter((start..start + scope.len).map(|i| i as f64));
                self.initializer("counts", numbers(&counts, &[scope.len], precision))
            }
            Expr::Op(op, _) => self.op(op, operands, precision),
            Expr::Call(ref formula, _) => {
                if let Some(operator) = formula.operator {
                    return self.node(operator, operands, []);
                }
                for part in formula.expressions() {
                    let value = self.value(part, Scope { locals: &operands, ..scope });
                    operands.push(value);
                }
                operands.pop().expect("the result comes last")
            }
        }
    }

    /// The choices that have an operator of their own, which is several times faster than `Where`.
    fn shortcut(&mut self, expr: &Expr, scope: Scope) -> Option<String> {
        let Expr::Op(Op::Pick, parts) = expr else { return None };
        let (operator, operands) = match &parts[..] {
            [test, Expr::Constant(1.0), Expr::Constant(0.0)] => {
                let test = self.value(test, scope);
                return Some(self.cast(test, data_type(scope.precision)));
            }
            [Expr::Op(Op::Less, sides), a, b] if [&sides[0], &sides[1]] == [a, b] => {
                ("Min", [b, a])
            }
            [Expr::Op(Op::Less, sides), a, b] if [&sides[0], &sides[1]] == [b, a] => {
                ("Max", [b, a])
            }
            _ => return None,
        };
        let operands = operands.map(|it| self.value(it, scope));
        Some(self.node(operator, operands, []))
    }

    /// Only operators that runtimes have long had for `double`, which `IsNaN` and `Floor` are not.
    fn op(&mut self, op: Op, operands: Vec<String>, precision: Precision) -> String {
        let operator = match op {
            Op::Add => "Add",
            Op::Sub => "Sub",
            Op::Mul => "Mul",
            Op::Div => "Div",
            Op::Neg => "Neg",
            Op::Less => "Less",
            Op::Equal => "Equal",
            Op::Pick => "Where",
            Op::IsNan => {
                let is_number = self.node("Equal", [operands.clone(), operands].concat(), []);
                return self.node("Not", [is_number], []);
            }
            Op::Truncate => {
                let whole = self.cast(operands[0].clone(), INT64);
                return self.cast(whole, data_type(precision));
            }
            Op::LowBits
            | Op::LowBitsAsExponent
            | Op::Exponent
            | Op::Significand
            | Op::GuessInverseRoot => {
                unreachable!("formulas that read bits have operators of their own")
            }
        };
        self.node(operator, operands, [])
    }

    /// A field's numbers, or the level of each of its strings, counted from 1, or 0.
    fn column(&mut self, field: usize) -> String {
        let Field { name: input, holds, .. } = self.program.fields[field];
        let Holds::Level(category) = holds else { return input.into() };
        let (keys, values) =
            keys(category).into_iter().map(|(text, code)| (text, code as i64)).unzip();
        let attributes = [
            Attribute::strings("keys_strings", keys),
            Attribute::ints("values_int64s", values),
            Attribute::int("default_int64", 0),
        ];
        let code = self.node("LabelEncoder", [input.to_owned()], attributes);
        self.graph.node.last_mut().expect("one was just added").domain = ML.0.into();
        code
    }

    fn read(&mut self, array: ArrayId, start: usize, len: usize) -> String {
        match self.program.array(array).values {
            Some(_) => self.table(array, start, &[len]),
            None => self.gather(array, &Vec::from_iter(start..start + len)),
        }
    }

    /// These elements of a working array.
    fn gather(&mut self, array: ArrayId, places: &[usize]) -> String {
        let (least, most) = (places.iter().min().unwrap_or(&0), places.iter().max().unwrap_or(&0));
        let stretches = &self.stretches[&array];
        let (&first, _) = stretches.range(..=least).next_back().expect("it was written");
        let (lens, parts): (Vec<_>, _) =
            stretches.range(first..=*most).map(|it| it.1.clone()).unzip();
        let range = first..first + lens.iter().sum::<usize>();
        let known = self.joined.get(&array).and_then(|it| it.get(&range)).cloned();
        let whole = known.unwrap_or_else(|| self.concat(parts));
        self.joined.entry(array).or_default().insert(range.clone(), whole.clone());
        if places.iter().copied().eq(range) {
            return whole;
        }
        let raw_data = places.iter().flat_map(|it| ((it - first) as i64).to_le_bytes()).collect();
        let dims = vec![places.len() as i64];
        let places = Tensor { dims, data_type: INT64, raw_data, ..Tensor::default() };
        let places = self.initializer("places", places);
        self.node("Gather", [whole, places], [Attribute::int("axis", 1)])
    }

    fn concat(&mut self, parts: Vec<String>) -> String {
        match &parts[..] {
            [whole] => whole.clone(),
            _ => self.node("Concat", parts, [Attribute::int("axis", 1)]),
        }
    }

    fn table(&mut self, id: ArrayId, start: usize, shape: &[usize]) -> String {
        let array = self.program.array(id);
        let values = &array.values.as_ref().expect("it is a table")[start..];
        let values = &values[..shape.iter().product()];
        let precision = array.element.precision();
        let tensor = self.initializer(&array.name, numbers(values, shape, precision));
        self.kept(tensor, values, precision)
    }

    fn constant(&mut self, value: f64, precision: Precision) -> String {
        let key = (data_type(precision), value.to_bits());
        if !self.constants.contains_key(&key) {
            let tensor = self.initializer("constant", numbers(&[value], &[], precision));
            let tensor = self.kept(tensor, &[value], precision);
            self.constants.insert(key, tensor);
        }
        self.constants[&key].clone()
    }

    /// ONNX Runtime drops the addition of a lone `double` that is 0 as a `float`, and likewise
    /// the product with one that is 1. Repeated for each row, it is no longer a constant.
    fn kept(&mut self, tensor: String, values: &[f64], precision: Precision) -> String {
        let looks_idle = |value: f64| {
            let single = round(value, Precision::F32);
            precision == Precision::F64 && single != value && [0.0, 1.0].contains(&single)
        };
        match values {
            &[value] if looks_idle(value) => self.for_each_row(tensor),
            _ => tensor,
        }
    }

    fn convert(&mut self, tensor: String, from: Precision, to: Precision) -> String {
        if from == to { tensor } else { self.cast(tensor, data_type(to)) }
    }

    fn cast(&mut self, tensor: String, to: i32) -> String {
        self.node("Cast", [tensor], [Attribute::int("to", to.into())])
    }

    fn initializer(&mut self, name: &str, tensor: Tensor) -> String {
        let name = self.names.claim(name, "_");
        self.graph.initializer.push(Tensor { name: name.clone(), ..tensor });
        name
    }

    /// Adds a node, and gives the name of its output.
    fn node(
        &mut self,
        operator: &str,
        input: impl Into<Vec<String>>,
        attribute: impl Into<Vec<Attribute>>,
    ) -> String {
        let name = self.names.claim(operator, "_");
        self.graph.node.push(proto::Node {
            input: input.into(),
            output: vec![name.clone()],
            op_type: operator.into(),
            attribute: attribute.into(),
            domain: String::new(),
        });
        name
    }
}

fn data_type(precision: Precision) -> i32 {
    if precision == Precision::F32 { FLOAT } else { DOUBLE }
}

fn numbers(values: &[f64], shape: &[usize], precision: Precision) -> Tensor {
    let raw_data = match precision {
        Precision::F32 => values.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect(),
        Precision::F64 => values.iter().flat_map(|value| value.to_le_bytes()).collect(),
    };
    let dims = shape.iter().map(|&len| len as i64).collect();
    Tensor { dims, data_type: data_type(precision), raw_data, ..Tensor::default() }
}
