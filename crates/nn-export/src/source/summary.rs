//! What a source file says of itself.

use nn_model::description::Layout;

use crate::names::quoted;
use crate::program::cost::Cost;
use crate::program::{Answer, Precision, Program};

/// The comment that opens a source file. `usage` is its language's part.
pub fn comment(program: &Program, name: &str, usage: &str, main: bool) -> String {
    let mut text = String::new();
    put!(text, "The model {name}, written by nn. It takes raw values and gives raw answers.\n");
    put!(text, "{usage}");
    put!(text, "Inputs. NaN is a missing number, and level 0 is an unknown name.");
    let width = program.fields.iter().map(|field| field.identifier.len()).max().unwrap_or(0);
    for field in &program.fields {
        put!(text, "    {:width$}  {}: {}", field.identifier, quoted(field.name), field.about());
    }
    put!(text, "\nOutputs.");
    match &program.answer {
        Answer::Numbers(targets) => {
            for target in targets {
                put!(text, "    {}  {}", target.identifier, target.about());
            }
        }
        Answer::Label { labels, .. } => {
            let (column, count) = (quoted(&program.schema.targets[0].name), labels.len());
            put!(text, "    label          {column}: one of {count} labels");
            put!(text, "    probabilities  one for each label, in their order");
        }
    }
    let Cost { multiply_adds, ram, .. } = Cost::of(program);
    let bits = if program.precision == Precision::F32 { 32 } else { 64 };
    put!(
        text,
        "\nA prediction takes {multiply_adds} multiply-adds in {bits}-bit floats, and about {ram} \
         bytes of stack.\nInputs too large to compute with can give outputs that are not finite."
    );
    if main {
        let between = if program.schema.layout == Layout::Csv {
            "commas, semicolons or tabs"
        } else {
            "white space"
        };
        put!(
            text,
            "\nAs a program, it answers each line of standard input. A line has the {} columns of \
             the\ntraining file that are not targets, in that order,\nseparated by {between}.",
            program.schema.inputs.len()
        );
    }
    text.lines().map(|line| format!("// {line}").trim_end().to_owned() + "\n").collect()
}
