//! Flags that several commands take.

use clap::Args;
use nn_data::{DateOrder, Mark, Options};
use nn_model::Device;

use super::parsers::*;

#[derive(Args)]
pub struct Hardware {
    /// What computes the networks; gpu needs a build with the feature `gpu`
    #[arg(long, hide_short_help = true, default_value_t, ignore_case = true, value_parser = one_of(&[Device::Cpu, Device::Gpu]))]
    pub device: Device,
    /// The most threads to use; the result is the same [default: all cores]
    #[arg(long, hide_short_help = true, value_name = "N", value_parser = count)]
    pub threads: Option<usize>,
}

#[derive(Args)]
#[command(next_help_heading = "Classes")]
pub struct Classes {
    /// Of two classes, the one to find [default: 1 or true, or else the rarer]
    #[arg(long, hide_short_help = true, value_name = "LABEL")]
    pub positive: Option<String>,
    /// The probability above which that class is answered [default: 0.5]
    #[arg(long, hide_short_help = true, value_name = "P")]
    pub threshold: Option<f64>,
    /// Answer as if every class were equally common; probabilities stay true
    #[arg(long, hide_short_help = true, conflicts_with = "threshold")]
    pub balance: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// A further spelling of a missing cell, such as -999; repeat for several
    #[arg(long, hide_short_help = true, value_name = "TEXT", allow_hyphen_values = true)]
    pub missing: Vec<String>,
    /// The decimal mark in numbers such as 1.234 and 1,234 [default: as other cells show]
    #[arg(long, hide_short_help = true, value_name = "MARK", ignore_case = true, value_parser = mark())]
    pub decimal: Option<Mark>,
    /// The order in dates such as 03/04/2024 [default: as other cells show]
    #[arg(long, hide_short_help = true, value_name = "ORDER", ignore_case = true, value_parser = date_order())]
    pub date_order: Option<DateOrder>,
    /// The text's encoding, such as windows-1252 [default: UTF-8]
    #[arg(long, hide_short_help = true, value_name = "NAME")]
    pub encoding: Option<String>,
    /// A workbook's sheet, by name or number
    #[arg(long, hide_short_help = true, value_name = "NAME")]
    pub sheet: Option<String>,
}

impl Reading {
    /// `base`, with what these flags say and at most `threads`.
    pub fn options(&self, base: Options, threads: Option<usize>) -> Options {
        Options {
            decimal: self.decimal,
            date_order: self.date_order,
            encoding: self.encoding.clone(),
            sheet: self.sheet.clone(),
            missing: self.missing.clone(),
            threads: threads.unwrap_or(0),
            ..base
        }
    }
}

impl Classes {
    pub fn labels(&self) -> nn_model::LabelOptions {
        let Self { ref positive, threshold, balance } = *self;
        nn_model::LabelOptions { positive: positive.clone(), threshold, balance }
    }
}
