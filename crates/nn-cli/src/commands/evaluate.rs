//! `nn evaluate`.

use serde_json::{Value, json};

use super::{load, needs_header};
use crate::arguments::Evaluate;
use crate::error::Result;
use crate::{paths, progress, report, show};

pub fn run(arguments: &Evaluate) -> Result<()> {
    let data = paths::file_or_stdin(&arguments.data);
    let (inputs, report) = ([Some(&*arguments.model), data], arguments.report.as_deref());
    paths::check_distinct(None, &inputs)?;
    report.map_or(Ok(()), |path| paths::check_report_path(path, &inputs))?;
    let model = load(&arguments.model, &arguments.classes, &arguments.hardware)?;
    let options = arguments.reading.options(model.training_options(), arguments.hardware.threads);
    let table = progress::table(data, &options).map_err(needs_header)?;
    table.findings().iter().for_each(show::note);
    let insight = progress::during("scoring", || model.insight(&table))?;
    let evaluation = insight.evaluation();
    evaluation.notes.iter().for_each(show::note);
    let reported = report.map_or(Ok(()), |path| report::write(path, &insight, &evaluation.notes));
    if !arguments.json {
        return reported.and(show::evaluation(&model, evaluation));
    }
    let statistics = show::statistics(&evaluation.row_losses);
    let row_loss = Value::from_iter(statistics);
    reported.and(show::json(&show::merged(json!(evaluation), json!({ "row_loss": row_loss }))))
}
