//! A program as an ONNX graph. Each stretch of an array that a step writes is a tensor of `N` rows.

mod proto;

use std::collections::{BTreeMap, HashMap};

use nn_model::{Category, Error, Result};
use prost::Message;

use self::proto::{Attribute, DOUBLE, FLOAT, INT64, STRING, Tensor, ValueInfo};
use crate::columns::Holds;
use crate::expr::{Expr, Op};
use crate::names::{Names, quoted};
use crate::program::{Answer, ArrayId, Precision, Program, Step, round};
use crate::source::summary;
use crate::spellings::{cases, spellings};

/// Those of ONNX 1.8, from 2020.
const IR_VERSION: i64 = 7;
const OPSET: i64 = 13;
/// The standard domain of `LabelEncoder`, the one operator of that time that compares strings.
const ML: (&str, i64) = ("ai.onnx.ml", 2);

/// The program must scale every column in `f64`.
pub fn write(program: &Program, name: &str) -> Result<Vec<u8>> {
    let mut writer = Writer {
        program,
        graph: proto::Graph { name: name.into(), ..Default::default() },
        names: Names::besides(program.fields.iter().map(|field| field.name)),
        stretches: HashMap::new(),
        constants: HashMap::new(),
    };
    for field in &program.fields {
        let kind = if let Holds::Level(_) = field.holds { STRING } else { DOUBLE };
        writer.graph.input.push(ValueInfo::rows(field.name, kind, 1, summary::values(field)));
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
        let problem = "an ONNX file holds at most 2 GiB; train with a lower --max-parameters";
        return Err(Error::Usage(problem.into()));
    }
    Ok(model.encode_to_vec())
}

struct Writer<'a> {
    program: &'a Program<'a>,
    graph: proto::Graph,
    names: Names,
    /// For each working array and each start, the length and the tensor last written there.
    stretches: HashMap<ArrayId, BTreeMap<usize, (usize, String)>>,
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
            Step::Remark(_) => return,
            Step::Fill { to, start, len, precision, ref value } => {
                let value = self.rows(value, precision, len);
                (to, start, len, self.convert(value, precision, own))
            }
            Step::Dense { from, to, weights, bias, shape: [inputs, outputs] } => {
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
        self.stretches.entry(to).or_default().insert(start, (len, tensor));
    }

    fn answer(&mut self) {
        let own = self.program.precision;
        match self.program.answer {
            Answer::Numbers(ref targets) => {
                let values =
                    Vec::from_iter(targets.iter().map(|it| self.rows(&it.value, it.precision, 1)));
                let values = self.node("Concat", values, [Attribute::int("axis", 1)]);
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
        let (own, precision) = (self.program.precision, scope.precision);
        let mut operands = Vec::from_iter(expr.operands().iter().map(|it| self.value(it, scope)));
        match *expr {
            Expr::Constant(value) => self.constant(value, precision),
            Expr::Local(local) => scope.locals[local.slot].clone(),
            Expr::Field(index) => match self.program.fields[index].holds {
                Holds::Number(..) => self.program.fields[index].name.into(),
                Holds::Level(category) => {
                    let code = self.code(self.program.fields[index].name, category);
                    self.cast(code, data_type(precision))
                }
            },
            Expr::At(array, start) | Expr::Each(array, start) => {
                let len = if let Expr::At(..) = expr { 1 } else { scope.len };
                let tensor = self.read(array, start, len);
                self.convert(tensor, own, precision)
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
            Op::LowBits | Op::LowBitsAsExponent | Op::GuessInverseRoot => {
                unreachable!("formulas that read bits have operators of their own")
            }
        };
        self.node(operator, operands, [])
    }

    /// The level of each string, counted from 1, or 0.
    fn code(&mut self, input: &str, category: &Category) -> String {
        let known = spellings(category);
        let mut codes = BTreeMap::from_iter(known.iter().map(|it| (it.text.clone(), it.code)));
        let mut add = |text: String, code| _ = codes.entry(text).or_insert(code);
        for it in &known {
            cases(&it.text).filter(|_| it.any_case).for_each(|text| add(text, it.code));
            // Python writes a whole number so, once a missing cell has made its column floats.
            if it.text.parse::<i32>().is_ok() {
                add(format!("{}.0", it.text), it.code);
            }
        }
        for word in nn_data::missing_words().filter(|_| category.has_missing) {
            cases(word).chain([word.into()]).for_each(|text| add(text, 1));
        }
        // No operator trims a string, so the paddings that files commonly have are keys too.
        let widest = known.iter().map(|it| it.text.chars().count()).max().unwrap_or(0);
        for (text, code) in codes.clone() {
            for padded in [format!("{text} "), format!("{text:widest$}"), text] {
                codes.entry(format!(" {padded}")).or_insert(code);
                codes.entry(padded).or_insert(code);
            }
        }
        let (keys, values) = codes.into_iter().map(|(text, code)| (text, code as i64)).unzip();
        let attributes = [
            Attribute::strings("keys_strings", keys),
            Attribute::ints("values_int64s", values),
            Attribute::int("default_int64", 0),
        ];
        let code = self.node("LabelEncoder", [input.to_owned()], attributes);
        self.graph.node.last_mut().expect("one was just added").domain = ML.0.into();
        code
    }

    /// Part of one stretch, or else several whole ones.
    fn read(&mut self, array: ArrayId, start: usize, len: usize) -> String {
        if self.program.array(array).values.is_some() {
            return self.table(array, start, &[len]);
        }
        let stretches = &self.stretches[&array];
        let (&first, whole) = stretches.range(..=start).next_back().expect("it was written");
        let (whole_len, whole) = whole.clone();
        if (first, whole_len) == (start, len) {
            whole
        } else if start + len <= first + whole_len {
            let places = (start - first..).take(len).flat_map(|place| (place as i64).to_le_bytes());
            let (dims, raw_data) = (vec![len as i64], places.collect());
            let places = Tensor { dims, data_type: INT64, raw_data, ..Tensor::default() };
            let places = self.initializer("places", places);
            self.node("Gather", [whole, places], [Attribute::int("axis", 1)])
        } else {
            let parts = stretches.range(start..start + len).map(|(_, (_, part))| part.clone());
            self.node("Concat", Vec::from_iter(parts), [Attribute::int("axis", 1)])
        }
    }

    fn table(&mut self, id: ArrayId, start: usize, shape: &[usize]) -> String {
        let array = self.program.array(id);
        let values = &array.values.as_ref().expect("it is a table")[start..];
        let values = &values[..shape.iter().product()];
        let tensor = self.initializer(&array.name, numbers(values, shape, self.program.precision));
        self.kept(tensor, values, self.program.precision)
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
