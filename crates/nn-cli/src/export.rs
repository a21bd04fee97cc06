//! `nn export`. Doc comments on the arguments are the help text.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use nn_data::Excerpt;
use nn_export::{Export, Language, Options};
use nn_model::{Model, Precision, Result};

use crate::parsers::one_of;
use crate::show::numbers::{amount, count};
use crate::{paths, show};

pub const EXAMPLES: &str = "\
Examples:
  nn export sensor.nn --to c -o sensor.h
  nn export sensor.nn --to c -o sensor.c --main --precision f32
  nn export houses.nn --to onnx -o houses.onnx";

#[derive(Args)]
pub struct Arguments {
    /// A model that nn train saved
    model: PathBuf,
    /// The language to write
    #[arg(long, ignore_case = true, value_name = "LANGUAGE")]
    to: Target,
    /// Write here
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The prefix of C's symbols [default: MODEL's stem]
    #[arg(long, value_name = "PREFIX")]
    name: Option<String>,
    /// Add a program that answers the rows on its standard input
    #[arg(long)]
    main: bool,
    /// The type of the network's numbers [default: the model's]
    #[arg(long, ignore_case = true, value_parser = one_of(&[Precision::F32, Precision::F64]))]
    precision: Option<Precision>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    C,
    Rust,
    Onnx,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { model: path, to, output, name, main, precision } = arguments;
    paths::check_distinct(Some(output), &[Some(path)])?;
    let language = match to {
        Target::C => Language::C,
        Target::Rust => Language::Rust,
        Target::Onnx => Language::Onnx,
    };
    let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into();
    let name = name.clone().unwrap_or_else(stem);
    let options = Options { name, main: *main, precision: *precision };
    let export = Export::new(&Model::load(path)?, language, &options)?;
    paths::write_to(Some(output), |file| Ok(file.write_all(&export.bytes)?))?;

    let cost = export.cost;
    show::aside(format_args!("wrote {}", output.display()));
    show::aside(format_args!(
        "a prediction takes {} operations, counting two for each of {} multiply-adds",
        count(cost.operations),
        count(cost.multiply_adds)
    ));
    if language != Language::Onnx {
        let [flash, ram] = [cost.flash, cost.ram].map(count);
        show::aside(format_args!(
            "a microcontroller needs about {flash} bytes of flash and {ram} bytes of RAM"
        ));
    }
    if !export.wide_columns.is_empty() {
        let columns = Excerpt::list(&export.wide_columns);
        show::aside(format_args!("scaled in f64, as f32 has too few digits for them: {columns}"));
    }
    for it in &export.narrowing {
        let share = match it.deviation {
            0.0 | 1.0 => String::new(),
            deviation => format!(", or {} of its deviation", amount(it.largest / deviation, 2)),
        };
        show::aside(format_args!(
            "f32 adds an error of up to {} to {}{share}, on {} made-up rows in the training range",
            amount(it.largest, 2),
            Excerpt::new(&it.target),
            it.rows
        ));
    }
    Ok(())
}
