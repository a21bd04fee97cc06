//! From the description in a file of format version 1 to today's.

use serde_json::{Value, json};

use crate::Link;

/// Version 1 took each of these pairs for one unit.
const PLURALS: [[&str; 2]; 4] =
    [["people", "person"], ["feet", "foot"], ["children", "child"], ["stories", "story"]];

/// Version 1 had a list of codes for missing, a fixed century, no exponents with a `D`, and no links.
pub(super) fn migrate(description: &mut Value) {
    if let Some(members) = description["weights"].as_array().map(Vec::len) {
        description["links"] = json!(vec![Link::Identity; members]);
        description["loss"] =
            json!(description["training"]["runs"][0]["loss"].as_str().unwrap_or("squared"));
    }
    for list in ["inputs", "targets"] {
        let columns = description.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        for column in columns.filter(|column| column["reading"].is_object()) {
            let code = column["missing_code"].as_f64();
            let reading = &mut column["reading"];
            reading["missing"] = code.iter().map(|code| format!("{code:e}")).collect();
            reading["first_year"] = json!(1969);
            // Its decimal mark held under any separator.
            reading["semicolons"] = json!(true);
            let unit = reading["unit"].as_str().unwrap_or_default().to_lowercase();
            let is_unit =
                |word: &&str| unit.strip_suffix('s').unwrap_or(&unit) == word.trim_end_matches('s');
            let pair = PLURALS.iter().find(|pair| pair.iter().any(is_unit));
            reading["unit_alias"] =
                json!(pair.and_then(|pair| pair.iter().find(|word| !is_unit(word))));
            // It took `3.8D+02` for 3.8 in the unit `D+02`.
            let exponent = reading["unit"].as_str().and_then(|unit| unit.strip_prefix(['D', 'd']));
            let exponent =
                exponent.filter(|it| it.starts_with(['+', '-'])).and_then(|it| it.parse().ok());
            if let Some(exponent) = exponent.filter(|_| list == "inputs") {
                for place in ["/fill", "/offset", "/unit", "/range/0", "/range/1"] {
                    let value = column.pointer_mut(place).into_iter();
                    value.for_each(|it| {
                        *it = json!(it.as_f64().map(|it| it * 10_f64.powi(exponent)))
                    });
                }
            }
        }
    }
}
