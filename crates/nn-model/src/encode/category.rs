//! A column of labels.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

use nn_data::{Labels, fold_label, label_value};
use serde::{Deserialize, Serialize};

use super::features::{FeatureList, Formula};
use super::{Derived, MOST_LEVELS};
use crate::{RowSet, Unused};

/// A name in fewer rows is rare.
const COMMON: usize = 3;

/// The encoding of labels: a feature for each level, 1 for the cell's own and 0 for the rest, and
/// then one for each group. All are 0 for a label that was rare or absent in training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Category {
    /// The labels that have a feature.
    pub levels: Vec<Level>,
    /// Runs of levels that differ only in letter case, spacing or a final full stop, by their first
    /// and last, counted from 1. Each has a feature that is 1 for all of them, so they share what
    /// they have in common.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<[usize; 2]>,
    /// Whether the first level stands for missing cells.
    pub has_missing: bool,
    /// Whether training had rare names. If not, all zeros act as the average of the levels.
    pub has_rare: bool,
    /// A level of up to this many rows would be rare without any one of them.
    #[serde(default)]
    pub(crate) borderline_rows: usize,
    /// Further spellings of missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    #[serde(skip)]
    codebook: Derived<Codebook>,
}

/// One label among a [`Category`]'s.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Level {
    /// As [`nn_data::label`] gives it; empty for a blank.
    pub name: String,
    /// Other spellings in training that have no level of their own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
}

impl Category {
    /// A level for each label that is common enough among `rows`. Unless they count `as_typed`, rare
    /// ones are pooled and those that look alike are grouped.
    pub(super) fn fit(
        labels: &Labels,
        rows: &RowSet,
        as_typed: bool,
        missing: &[String],
    ) -> Result<Self, Unused> {
        // Blanks are counted last.
        let mut counts = vec![0_usize; labels.names.len() + 1];
        rows.iter()
            .for_each(|row| counts[(labels.codes[row] as usize).min(labels.names.len())] += 1);
        let mut alike = BTreeMap::<_, Vec<_>>::new();
        let names = labels.names.iter().map(String::as_str).chain([""]);
        for (name, count) in names.zip(counts).filter(|(_, count)| *count > 0) {
            let key = if as_typed { name.into() } else { fold_label(name) };
            alike.entry(key).or_default().push((Reverse(count), name));
        }
        if alike.values().map(Vec::len).sum::<usize>() < 2 {
            return Err(Unused::Constant);
        }
        let total =
            |spellings: &[(Reverse<usize>, _)]| spellings.iter().map(|it| it.0.0).sum::<usize>();
        // Rare names are mostly slips or noise. But where many come twice they are the column's
        // substance.
        let (all, pairs) = (alike.len(), alike.values().filter(|it| total(it) == 2).count());
        let pools = rows.len() >= 100 && !as_typed && 40 * pairs <= rows.len();
        let mut ranked =
            Vec::from_iter(alike.into_iter().filter(|(_, it)| !pools || total(it) >= COMMON));
        ranked.sort_by_key(|(_, spellings)| Reverse(total(spellings)));
        let counts = Vec::from_iter(ranked.iter().map(|(_, spellings)| total(spellings)));
        let borderline_rows = borderline_rows(&counts, if pools { COMMON } else { 0 });
        let alike = BTreeMap::from_iter(ranked.into_iter().take(MOST_LEVELS));
        let (has_missing, has_rare) = (alike.contains_key(""), alike.len() < all);
        let (mut levels, mut groups, mut spare) =
            (Vec::<Level>::new(), Vec::new(), MOST_LEVELS - alike.len());
        for mut spellings in alike.into_values() {
            spellings.sort_unstable();
            // A spelling in a single row of many is a slip.
            let meant = spellings[1..].iter().filter(|it| !pools || it.0.0 > 1).count().min(spare);
            let mut names = spellings.into_iter().map(|(_, name)| String::from(name));
            let first = levels.len();
            levels.extend(
                names.by_ref().take(1 + meant).map(|name| Level { name, aliases: Vec::new() }),
            );
            levels[first].aliases.extend(names);
            groups.extend((meant > 0).then_some([first + 1, levels.len()]));
            spare -= meant;
        }
        groups.retain(|&group| group != [1, levels.len()]);
        let (missing, codebook) = (missing.to_vec(), Derived::default());
        let category =
            Self { levels, groups, has_missing, has_rare, borderline_rows, missing, codebook };
        if category.levels.is_empty() { Err(Unused::Identifier) } else { Ok(category) }
    }

    /// The level of a [label](nn_data::label), counted from 1, or 0 if it has none. The exact
    /// spelling comes first, then the only level that differs just in letter case, then the only one
    /// of the same value. Any other spelling of missing is a blank.
    pub fn code(&self, label: &str) -> u32 {
        let book = self.codebook.0.get_or_init(|| {
            // Training further may have called one of them missing.
            let is_missing =
                |name: &str| self.missing.iter().any(|it| it.trim().eq_ignore_ascii_case(name));
            let levels = self.levels.iter().zip(1..).filter(|(level, _)| !is_missing(&level.name));
            let blanks = self.missing.iter().map(|it| (it.trim(), self.has_missing.into()));
            let mut book =
                Codebook::new(levels.clone().map(|(it, code)| (&*it.name, code)).chain(blanks));
            let aliases = levels
                .flat_map(|(it, code)| it.aliases.iter().map(move |name| (name.clone(), code)));
            book.exact.extend(aliases);
            book
        });
        book.find(label)
            .unwrap_or_else(|| u32::from(self.has_missing && nn_data::is_missing(label)))
    }

    pub(super) fn codes(&self, labels: &Labels) -> Vec<u32> {
        let codes = Vec::from_iter(labels.names.iter().map(|name| self.code(name)));
        let of_row =
            |&label: &u32| codes.get(label as usize).copied().unwrap_or(self.has_missing.into());
        labels.codes.iter().map(of_row).collect()
    }

    /// The features of its one signal, which is the code.
    pub(super) fn features(&self, list: &mut FeatureList) {
        if self.has_missing {
            list.add(Formula::Codes([1, 1]), format_args!(" missing"));
        }
        for (level, code) in self.levels.iter().zip(1..).skip(self.has_missing.into()) {
            list.add(Formula::Codes([code; 2]), format_args!(" = {}", level.name));
        }
        for &group in &self.groups {
            list.add(
                Formula::Codes(group),
                format_args!(" like {}", self.levels[group[0] - 1].name),
            );
        }
    }

    /// Whether a model file's levels can be right.
    pub(super) fn is_valid(&self) -> bool {
        let fits =
            |&[first, last]: &[usize; 2]| 0 < first && first < last && last <= self.levels.len();
        !self.levels.is_empty() && self.groups.iter().all(fits)
    }
}

/// The most rows of a level that would lose its feature with one of them, given the falling `counts` of
/// those that have the `fewest` rows that it takes. Where all have about as many, they were meant to.
pub(super) fn borderline_rows(counts: &[usize], fewest: usize) -> usize {
    let rows = counts.get(MOST_LEVELS).map_or(fewest, |&dropped| {
        let tied = |counts: &[usize]| counts.iter().filter(|&&count| count == dropped).count();
        dropped + usize::from(tied(&counts[..MOST_LEVELS]) < tied(&counts[MOST_LEVELS..]))
    });
    if counts.first().is_some_and(|&most| most > rows) { rows } else { 0 }
}

/// A feature for each of `levels`, of a signal that counts them from 1.
pub(super) fn level_features(list: &mut FeatureList, levels: &[impl Display]) {
    for (level, code) in levels.iter().zip(1..) {
        list.add(Formula::Codes([code; 2]), format_args!(" = {level}"));
    }
}

/// Finds a label among known ones: as it is spelled, or else by letter case or by value, if just one
/// matches so.
#[derive(Debug, Default)]
pub(crate) struct Codebook {
    exact: HashMap<String, u32>,
    /// `None` where several match.
    by_case: HashMap<String, Option<u32>>,
    by_value: HashMap<String, Option<u32>>,
}

impl Codebook {
    pub fn new<'a>(known: impl Iterator<Item = (&'a str, u32)>) -> Self {
        let mut book = Self::default();
        for (name, code) in known {
            book.exact.insert(name.into(), code);
            for (map, key) in [
                (&mut book.by_case, Some(name.to_lowercase())),
                (&mut book.by_value, label_value(name)),
            ] {
                let Some(key) = key else { continue };
                map.entry(key)
                    .and_modify(|only| *only = only.filter(|&it| it == code))
                    .or_insert(Some(code));
            }
        }
        book
    }

    pub fn find(&self, label: &str) -> Option<u32> {
        let by_case = || *self.by_case.get(&label.to_lowercase())?;
        self.exact
            .get(label)
            .copied()
            .or_else(by_case)
            .or_else(|| *self.by_value.get(&label_value(label)?)?)
    }
}
