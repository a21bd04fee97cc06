//! `nn inspect`.

use nn_model::Model;

use super::needs_header;
use crate::arguments::Inspect;
use crate::error::Result;
use crate::{paths, progress, show};

pub fn run(arguments: &Inspect) -> Result<()> {
    let data = arguments.data.as_deref().map(paths::file_or_stdin);
    let inputs = [Some(&*arguments.model)].into_iter().chain(data);
    paths::check_distinct(None, &Vec::from_iter(inputs))?;
    let model = Model::load(&arguments.model)?;
    let options = arguments.reading.options(model.input_options(), None);
    let trace = |data| Ok(model.trace(&progress::table(data, &options)?, arguments.row - 1)?);
    let trace = data.map(trace).transpose().map_err(needs_header)?;
    if arguments.json {
        return show::json(&show::model_json(&model, arguments.weights, trace)?);
    }
    if arguments.weights || trace.is_some() {
        return show::values(&model, arguments.weights, trace);
    }
    show::model(&model, &arguments.model)
}
