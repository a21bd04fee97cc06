//! How a model takes each column, in words, for `nn inspect` and the report.

use nn_data::Kind;
use nn_model::description::{
    Category, Cycle, Decision, Decoding, Description, Domain, Encoding, Number, Unused,
};

use super::numbers::{cell, count, counted, datum};

const NAMES_LISTED: usize = 5;

/// Of each column: its name, what it is taken as, and what training found. `name` makes a user's
/// text fit to show.
pub fn columns(description: &Description, name: fn(&str) -> String) -> Vec<Vec<String>> {
    let targets = description.schema.targets.iter().map(|target| {
        let details = match &target.decoding {
            Decoding::Number(_) => domain(target.domain).into(),
            Decoding::Logarithm(_) => format!("{}, learned as logarithms", domain(target.domain)),
            Decoding::Constant { value } => format!("always {}", datum(*value, 6)),
            Decoding::Classes { labels } => classes(labels, description.decision, name),
        };
        vec![name(&target.name), "target".into(), details]
    });
    let inputs = description.schema.inputs.iter().map(|input| {
        let (role, details) = match &input.encoding {
            Encoding::Number(number) => numbers(number, name),
            Encoding::Category(category) => ("category", categories(category, name)),
            Encoding::NumberAndWord(both) => {
                let (number, word) = (numbers(&both.number, name).1, categories(&both.word, name));
                ("number and word", format!("{number}; words: {word}"))
            }
            Encoding::Unused { reason } => ("left out", why(*reason).into()),
        };
        vec![name(&input.name), role.into(), details]
    });
    targets.chain(inputs).collect()
}

fn domain(domain: Domain) -> &'static str {
    match domain {
        Domain::Any => "numbers",
        Domain::Amount => "numbers from 0",
        Domain::Share => "numbers from 0 to 1",
        Domain::Percentage => "numbers from 0 to 100",
    }
}

fn classes(labels: &[String], decision: Decision, name: fn(&str) -> String) -> String {
    let rule = match decision {
        Decision::Likeliest => String::new(),
        Decision::Balanced => "; answered as if equally common".into(),
        Decision::Threshold { positive, threshold } => {
            format!("; {} above p = {}", name(&labels[positive]), datum(threshold, 3))
        }
    };
    listed(labels.iter().map(|label| name(label))) + &rule
}

fn numbers(number: &Number, name: fn(&str) -> String) -> (&'static str, String) {
    let (kind, [least, most]) = (number.reading.kind, number.range);
    let (role, joint) = match kind {
        _ if number.is_exposure => ("exposure", "to"),
        Kind::Boolean => ("boolean", "or"),
        Kind::Date => ("date", "to"),
        Kind::Time => ("time", "to"),
        _ => ("number", "to"),
    };
    let digits = (4..17).find(|&digits| datum(least, digits) != datum(most, digits)).unwrap_or(4);
    let [least, most, fill] = [least, most, number.fill].map(|value| cell(value, kind, digits));
    let mut facts = vec![format!("{least} {joint} {most}")];
    facts.extend(number.reading.unit.map(|unit| format!("in {}", name(unit.as_str()))));
    facts.extend(missing(&number.reading.missing, name));
    facts.extend(number.marks.iter().map(|&mark| format!("{} marked", marked(mark, kind))));
    facts.extend(
        (!number.levels.is_empty())
            .then(|| format!("also {}", counted(number.levels.len(), "level"))),
    );
    facts.extend(number.cycles.iter().map(|cycle| match cycle {
        Cycle::Day => "hour".into(),
        Cycle::Week => "weekday".into(),
        Cycle::Year => "season".into(),
    }));
    facts.extend(number.logarithmic.then(|| "read as logarithms".into()));
    facts.extend(number.ceiling.map(|it| format!("no trend past {}", cell(it, kind, digits))));
    facts.extend(number.squashed.then(|| "far values drawn in".into()));
    facts.extend((number.edges.len() > 1).then(|| counted(number.edges.len() - 1, "bin")));
    facts.extend(number.flagged.then(|| format!("gaps flagged, filled with {fill}")));
    (role, facts.join("; "))
}

/// The values within a mark, whose ends may be the ends of `f64`.
fn marked(mark: [f64; 2], kind: Kind) -> String {
    let [low, high] = mark.map(|end| (end.abs() < f64::MAX).then(|| cell(end, kind, 6)));
    match (low, high) {
        (Some(low), Some(high)) if low == high => low,
        (Some(low), Some(high)) => format!("{low} to {high}"),
        (Some(low), None) => format!("{low} and above"),
        (None, high) => format!("{} and below", high.unwrap_or_default()),
    }
}

fn missing(spellings: &[String], name: fn(&str) -> String) -> Option<String> {
    let listed = listed(spellings.iter().map(|spelling| name(spelling)));
    (!spellings.is_empty()).then(|| format!("{listed} counts as missing"))
}

fn categories(category: &Category, name: fn(&str) -> String) -> String {
    let levels = category.levels.iter().skip(category.has_missing.into());
    let mut facts = vec![listed(levels.map(|level| name(&level.name)))];
    facts.extend((!category.groups.is_empty()).then(|| "like spellings share a feature".into()));
    facts.extend(missing(&category.missing, name));
    facts.extend(category.has_missing.then(|| "gaps flagged".into()));
    facts.extend(category.has_rare.then(|| "rare ones pooled".into()));
    facts.join("; ")
}

fn why(reason: Unused) -> &'static str {
    match reason {
        Unused::Ignored => "ignored, or given another role",
        Unused::Constant => "the same in every row",
        Unused::Identifier => "an identifier",
        Unused::FreeText => "free text",
    }
}

fn listed(mut names: impl ExactSizeIterator<Item = String>) -> String {
    let first = Vec::from_iter(names.by_ref().take(NAMES_LISTED)).join(", ");
    match names.len() {
        0 => first,
        rest => format!("{first} and {} more", count(rest)),
    }
}
