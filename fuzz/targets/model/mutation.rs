//! Mutations that keep JSON well formed. Those of single bytes seldom do.

use rand::prelude::*;
use serde_json::{Value, json};

/// Changes one value of the JSON in `data[..size]`, and returns the new size. `None` leaves the
/// input to libFuzzer: if it is not JSON, if it would outgrow `most`, and now and then anyway.
pub fn mutate_json(data: &mut [u8], size: usize, most: usize, seed: u32) -> Option<usize> {
    let rng = &mut SmallRng::seed_from_u64(seed.into());
    let mut root: Value = serde_json::from_slice(&data[..size]).ok().filter(|_| seed & 7 != 0)?;
    let mut places = Vec::new();
    list_places(&root, String::new(), &mut places);
    let other = root.pointer(places.choose(rng)?)?.clone();
    let value = root.pointer_mut(places.choose(rng)?)?;
    match (rng.random_range(0..8), value) {
        (0, value) => *value = other,
        (1, value) => *value = Value::Null,
        (2..5, Value::Array(items)) => items.truncate(rng.random_range(0..items.len().max(1))),
        (_, Value::Array(items)) => items.push(items.choose(rng).cloned().unwrap_or(other)),
        (_, Value::Object(fields)) => drop(fields.remove(&fields.keys().choose(rng)?.clone())),
        (_, Value::Bool(truth)) => *truth = !*truth,
        (_, Value::String(text)) => *text = WORDS.split(',').choose(rng)?.into(),
        (2..5, value) if value.is_u64() => *value = json!(rng.random_range(0..12)),
        (_, value) if value.is_u64() => *value = json!(u64::MAX >> (8 * rng.random_range(0..7))),
        (_, value) => *value = json!(NUMBERS.choose(rng)?),
    }
    put(&root, &mut data[..most])
}

/// Writes `value` at the start of `room`, and returns its size, if it fits.
pub fn put(value: &Value, room: &mut [u8]) -> Option<usize> {
    let text = value.to_string();
    room.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
    Some(text.len())
}

const WORDS: &str = ",\u{1b}[2J,x1,y,f16,f32,f64,identity,softmax,sigmoid,number,date,boolean,\
                     category,unused,constant,classes,text,csv,comma,dmy,day,week,year";
const NUMBERS: [f64; 10] = [0.0, -0.0, 0.5, 1.0, -1.0, 5e-324, 1e-300, 1e39, f64::MAX, f64::MIN];

/// The JSON pointer of `value` and of all that is in it.
fn list_places(value: &Value, place: String, places: &mut Vec<String>) {
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        list_places(item, format!("{place}/{index}"), places);
    }
    for (key, item) in value.as_object().into_iter().flatten() {
        list_places(item, format!("{place}/{key}"), places);
    }
    places.push(place);
}
