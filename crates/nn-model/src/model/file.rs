//! The model file: the members and the description, in nn-core's container.

use std::collections::HashSet;
use std::path::Path;

use nn_core::file::{self, Reader, Writer};
use nn_core::{Activation, Float, LossFunction, Network};
use nn_data::Excerpt;

use crate::{
    Decision, Decoding, Description, Error, Field, Input, Layout, Link, Members, Model, Precision,
    Result, Schema,
};

const KIND: file::Kind = file::Kind { name: "model", version: 2 };

impl Model {
    /// Writes the model to `path` by atomic replacement.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(self.writer().save(path)?)
    }

    /// Reads a model, checking all of it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(&Reader::open(path, KIND)?)
    }

    /// The bytes that [`Self::save`] writes.
    ///
    /// ```
    /// # use nn_model::{Model, Settings};
    /// # let table = nn_data::Table::from_rows("squares", ["x", "y"], [[1, 1], [2, 4], [3, 9]])?;
    /// let model = Model::train(&table, &Settings::new(["y"]))?;
    /// assert_eq!(Model::from_bytes(model.to_bytes()?)?, model);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(self.writer().to_bytes()?)
    }

    /// Reads what [`Self::to_bytes`] gave or a model file holds, checking all of it.
    ///
    /// ```
    /// assert!(nn_model::Model::from_bytes(b"x,y\n1,2\n").is_err());
    /// ```
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Self::read(&Reader::from_bytes(bytes, "the bytes", KIND)?)
    }

    fn writer(&self) -> Writer {
        let file = with_networks(Writer::new(KIND, &self.description), "member", &self.members);
        self.spread.iter().fold(file, |file, spread| with_networks(file, "spread", spread))
    }

    fn read(file: &Reader) -> Result<Self> {
        let description: Description = if file.version() == 1 {
            let mut old = file.description()?;
            super::version1::migrate(&mut old);
            serde_json::from_value(old).map_err(|error| file.damaged(error))?
        } else {
            file.description()?
        };
        let count = description.weights.len();
        let (members, spread) = match description.precision {
            Precision::F16 | Precision::F32 => split(file.networks()?, count, Members::F32),
            Precision::F64 => split(file.networks()?, count, Members::F64),
        };
        let model = Self { description, members, spread, runner: Default::default() };
        check(&model).map_err(|problem| file.damaged(problem))?;
        Ok(model)
    }

    /// Whether `path` is a file that starts as [`Self::save`] writes one, be it whole or damaged.
    pub fn is_saved_at(path: impl AsRef<Path>) -> bool {
        file::starts_as(path, KIND)
    }
}

impl From<file::Error> for Error {
    fn from(error: file::Error) -> Self {
        match error {
            file::Error::Read { path, problem } => Self::Load { path, problem },
            file::Error::Foreign { path, kind } => {
                let problem =
                    format!("this is not an nn {kind}; the model comes first, and then the data");
                Self::Load { path, problem }
            }
            file::Error::Write { path, cause } => Self::Save { path, cause },
        }
    }
}

fn with_networks(file: Writer, prefix: &str, members: &Members) -> Writer {
    fn add<F: Float>(file: Writer, prefix: &str, networks: &[Network<F>]) -> Writer {
        let add = |file: Writer, (index, it)| file.network(&format!("{prefix}{index}"), it);
        networks.iter().enumerate().fold(file, add)
    }
    match members {
        Members::F32(networks) => add(file, prefix, networks),
        Members::F64(networks) => add(file, prefix, networks),
    }
}

/// The first `count` of a file's `networks`, and those of the spread, which follow them.
fn split<T>(
    mut networks: Vec<T>,
    count: usize,
    wrap: fn(Vec<T>) -> Members,
) -> (Members, Option<Members>) {
    let rest = networks.split_off(count.min(networks.len()));
    (wrap(networks), (!rest.is_empty()).then(|| wrap(rest)))
}

/// Checks that the parts of a model fit together, as the rest of the crate assumes.
fn check(Model { description, members, spread, .. }: &Model) -> Result<(), String> {
    let Description { schema, guess, .. } = description;
    check_columns(schema)?;
    let require = |holds: bool, what: &str| {
        if holds { Ok(()) } else { Err(format!("its {what} and its columns do not fit together")) }
    };
    let (labels, targets) = (schema.labels(), schema.targets.len());
    let outputs = description.bias.len();
    let outputs_fit = match (labels, &description.activation) {
        (None, activation) => {
            outputs == targets && (targets > 1 || *activation != Activation::Softmax)
        }
        (Some(labels), Activation::Softmax) => outputs == labels.len(),
        (Some([_] | [_, _]), Activation::Sigmoid) => outputs == 1,
        _ => false,
    };
    require(outputs_fit, "outputs")?;
    let is_share = |share: &f64| (0.0..=1.0).contains(share);
    let guesses_fit = labels.map_or(guess.len() == targets, |labels| {
        guess.len() == labels.len() && guess.iter().all(is_share)
    });
    require(guesses_fit, "guess")?;
    let intervals = description.intervals.as_ref();
    require(intervals.is_none_or(|it| labels.is_none() && it.fits(targets)), "intervals")?;
    if let Decision::Threshold { positive, threshold } = &description.decision {
        let has_two_classes = labels.is_some_and(|labels| labels.len() == 2);
        require(has_two_classes && *positive < 2 && is_share(threshold), "threshold")?;
    }
    LossFunction::<f64>::check(&description.loss, outputs, None).map_err(|it| it.to_string())?;
    require(!description.training.runs.is_empty(), "training record")?;

    let (widths, features) = (members.widths(), schema.features());
    let ends: Vec<_> = match members {
        Members::F32(networks) => networks.iter().map(|it| it.activations().last()).collect(),
        Members::F64(networks) => networks.iter().map(|it| it.activations().last()).collect(),
    };
    require(!widths.is_empty() && widths.len() == description.weights.len(), "members")?;
    let links = &description.links;
    let are_plain = links.iter().all(|&link| link == Link::Identity);
    require(links.len() == widths.len() && (are_plain || labels.is_none()), "links")?;
    let exposures = schema.fields().filter(|it| it.is_exposure()).count();
    require(exposures <= usize::from(labels.is_none()), "exposure")?;
    let spread = spread.as_ref().map_or(Vec::new(), Members::widths);
    let weighed = intervals.and_then(|it| it.spread.as_ref()).map_or(0, |it| it.weights.len());
    let fits = |widths: &&[usize]| widths[0] == features.plain && widths.last() == Some(&outputs);
    require(spread.len() == weighed && spread.iter().all(fits), "spread")?;
    for (member, (widths, end)) in widths.into_iter().zip(ends).enumerate() {
        let fits = [features.plain, features.all.len()].contains(&widths[0])
            && (widths.last(), end) == (Some(&outputs), Some(&Activation::Identity));
        require(fits, &format!("member {member} of widths {widths:?}"))?;
    }
    Ok(())
}

fn check_columns(Schema { layout, inputs, targets, .. }: &Schema) -> Result<(), String> {
    let widths = 1..=nn_data::limits::COLUMNS;
    if let Layout::Text { inputs, outputs, .. } = layout
        && !(widths.contains(inputs) && widths.contains(outputs))
    {
        return Err(format!("the layout has {inputs} inputs and {outputs} outputs"));
    }
    let words =
        inputs.iter().flat_map(Input::fields).filter(|it| it.is_word()).map(|it| (it.name, true));
    let inputs = inputs.iter().map(|it| (&*it.name, it.fields().all(Field::is_valid))).chain(words);
    let each_target = targets.iter().map(|target| {
        let is_valid = match &target.decoding {
            Decoding::Number(scale) | Decoding::Logarithm(scale) => scale.unit >= f64::MIN_POSITIVE,
            Decoding::Constant { .. } => true,
            Decoding::Classes { labels } => {
                targets.len() == 1
                    && !labels.is_empty()
                    && HashSet::<&String>::from_iter(labels).len() == labels.len()
            }
        };
        (&*target.name, is_valid)
    });
    let mut names = HashSet::new();
    let invalid =
        inputs.chain(each_target).find(|&(name, is_valid)| !is_valid || !names.insert(name));
    invalid.map_or(Ok(()), |(name, _)| {
        Err(format!("column {} is listed twice or has a bad encoding", Excerpt::new(name)))
    })
}
