//! The examples that end each command's help.

pub const NN: &str = "\
Examples:
  nn generate spirals -o spirals.csv
  nn train spirals.csv --target y
  nn predict spirals.nn spirals.csv";

pub const GENERATE: &str = "\
Kinds:
  intervals  Which of three intervals a number lies in
  cubic      The inverse of a cubic
  xor        Exclusive or
  spirals    Which of two spirals a point lies on

Examples:
  nn generate spirals -o spirals.csv
  nn generate xor --rows 4";

pub const TRAIN: &str = "\
Examples:
  nn train houses.csv --target price
  nn train sales.xlsx --target units --ignore notes --order-by date
  nn train xor.txt --inputs 2 --recipe plain --hidden 8 --epochs 500
  nn train more.csv --continue houses.nn -o houses.nn";

pub const PREDICT: &str = "\
Examples:
  nn predict houses.nn new.csv --keep id --interval 0.9 -o prices.csv
  nn predict houses.nn new.csv --explain --in-range
  nn predict spam.nn mail.csv --probabilities
  tail -n +1 -f sensor.csv | nn predict sensor.nn";

pub const EVALUATE: &str = "\
Examples:
  nn evaluate houses.nn test.csv
  nn evaluate spam.nn test.csv --threshold 0.8 --json";

pub const INSPECT: &str = "\
Examples:
  nn inspect houses.nn
  nn inspect xor.nn --weights
  nn inspect houses.nn new.csv --row 3";

pub const EXPORT: &str = "\
Examples:
  nn export sensor.nn --to c -o sensor.h
  nn export sensor.nn --to c -o sensor.c --main --precision f32
  nn export houses.nn --to onnx -o houses.onnx";

pub const COMPLETIONS: &str = "\
Examples:
  source <(nn completions bash)
  nn completions fish > ~/.config/fish/completions/nn.fish";
