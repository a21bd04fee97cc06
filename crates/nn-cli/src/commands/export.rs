//! `nn export`.

use nn_data::Excerpt;
use nn_export::{Export, Language, Options};
use nn_model::{Message, Model};

use crate::arguments::{self, Target};
use crate::error::{Error, Result, flag};
use crate::show::numbers::{amount, count};
use crate::{paths, show};

pub fn run(arguments: &arguments::Export) -> Result<()> {
    let arguments::Export { model: path, to, output, name, main, precision } = arguments;
    paths::check_distinct(Some(output), &[Some(path)])?;
    let language = match to {
        Target::C => Language::C,
        Target::Rust => Language::Rust,
        Target::Onnx => Language::Onnx,
    };
    let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into();
    let name = name.clone().unwrap_or_else(stem);
    let mut options = Options::named(name);
    (options.main, options.precision) = (*main, *precision);
    let export = Export::new(&Model::load(path)?, language, &options)
        .map_err(|error| Error::Usage(error.message(flag)))?;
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
            _ if it.is_relative => String::new(),
            0.0 | 1.0 => String::new(),
            deviation => format!(", or {} of its deviation", amount(it.largest / deviation, 2)),
        };
        show::aside(format_args!(
            "f32 adds {} of up to {} to {}{share}, on {} made-up rows in the training range",
            if it.is_relative { "a relative error" } else { "an error" },
            amount(it.largest, 2),
            Excerpt::new(&it.target),
            it.rows
        ));
    }
    Ok(())
}
