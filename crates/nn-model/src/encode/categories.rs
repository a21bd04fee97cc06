//! The levels of a column of names.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use nn_data::Labels;

use super::cells::Cells;
use super::features::Features;
use crate::target::classes::is_code;
use crate::{Category, Dataset, Encoding, Level, Result, RowSet, Schema, Unused};

/// Past this, the rarest names are pooled.
const MOST_LEVELS: usize = 500;
/// A name in fewer rows is rare.
const COMMON: usize = 3;

/// A level for each name that is common enough among `rows`. Unless names count `as_typed`, the
/// spellings of missing are one level, and so are words that differ only in letter case, spacing
/// or a final full stop.
pub(crate) fn choose(labels: &Labels, rows: &RowSet, as_typed: bool) -> Result<Category, Unused> {
    // Blanks are counted last.
    let mut counts = vec![0_usize; labels.names.len() + 1];
    rows.iter().for_each(|row| counts[(labels.codes[row] as usize).min(labels.names.len())] += 1);
    let are_codes = labels.names.iter().all(|name| is_code(name));
    let key = |name: &str| match name {
        "" => String::new(),
        _ if as_typed || are_codes => name.into(),
        // `None` is more often a level, as in the type of a garage.
        _ if nn_data::is_missing(name) && !name.eq_ignore_ascii_case("none") => String::new(),
        // In short codes, such as the genotypes `Aa` and `AA`, case carries meaning.
        _ if name.chars().count() > 2 => {
            let words = name.strip_suffix('.').unwrap_or(name).split_whitespace();
            Vec::from_iter(words).join(" ").to_lowercase()
        }
        _ => name.into(),
    };
    let mut spellings = BTreeMap::<_, Vec<_>>::new();
    let names = labels.names.iter().map(String::as_str).chain([""]);
    for (name, count) in names.zip(counts).filter(|(_, count)| *count > 0) {
        spellings.entry(key(name)).or_default().push((Reverse(count), name));
    }
    if spellings.len() < 2 {
        // If nothing else differs, the spelling may be the point, as in `AaBb` and `AABB`.
        let is_spelled = !as_typed && !spellings.contains_key("");
        return if is_spelled { choose(labels, rows, true) } else { Err(Unused::Constant) };
    }

    let total = |spellings: &[(Reverse<usize>, _)]| spellings.iter().map(|s| s.0.0).sum::<usize>();
    // Rare names are mostly slips or noise. But where many come twice they are the column's
    // substance, and to pool them would flatter the score: a held-out row helps to keep its level.
    let (all, pairs) = (spellings.len(), spellings.values().filter(|it| total(it) == 2).count());
    if rows.len() >= 100 && !as_typed && 40 * pairs <= rows.len() {
        spellings.retain(|_, spellings| total(spellings) >= COMMON);
    }
    if spellings.is_empty() {
        return Err(Unused::Identifier);
    }
    if spellings.len() > MOST_LEVELS {
        let mut ranked = Vec::from_iter(spellings);
        ranked.sort_by_key(|(_, spellings)| Reverse(total(spellings)));
        spellings = ranked.into_iter().take(MOST_LEVELS).collect();
    }
    let (has_missing, has_rare) = (spellings.contains_key(""), spellings.len() < all);
    let level = |mut spellings: Vec<(Reverse<usize>, &str)>| {
        spellings.sort_unstable();
        let mut names = spellings.into_iter().map(|(_, name)| String::from(name));
        Level { name: names.next().unwrap_or_default(), aliases: names.collect() }
    };
    Ok(Category { levels: spellings.into_values().map(level).collect(), has_missing, has_rare })
}

/// Whether a good part of the rows share a few names, as in a column of towns with a long tail.
pub(crate) fn has_common_names(labels: &Labels) -> bool {
    let mut counts = vec![0_usize; labels.names.len()];
    let filled = labels.codes.iter().filter(|&&code| code != Labels::BLANK);
    filled.clone().for_each(|&code| counts[code as usize] += 1);
    let named = counts.into_iter().zip(&labels.names);
    let common = named.filter(|&(count, name)| count >= 5 && !nn_data::is_missing(name));
    10 * common.map(|(count, _)| count).sum::<usize>() >= filled.count()
}

/// For each category of which every training row has a level: its first feature, and the levels'
/// shares of the rows.
pub(crate) fn level_shares(
    schema: &Schema,
    features: &Features,
    Dataset { examples, cells }: &Dataset,
) -> Vec<(usize, Vec<f64>)> {
    let (mut all, each) = (Vec::new(), 1.0 / examples.rows.len() as f64);
    for (index, (input, cells)) in schema.used_inputs().zip(cells).enumerate() {
        if let (Encoding::Category(category), Cells::Codes(codes)) = (&input.encoding, cells)
            && !category.has_rare
        {
            let mut shares = vec![0.0; category.levels.len()];
            examples.rows.iter().for_each(|row| shares[codes[row] as usize - 1] += each);
            all.push((features.all[..features.plain].partition_point(|f| f.input < index), shares));
        }
    }
    all
}
