//! The `nn` command: arguments and terminal output around nn-model.

mod arguments;
mod commands;
mod paths;
mod show;
mod train;

use std::io::ErrorKind::BrokenPipe;
use std::process::ExitCode;

use clap::Parser;
use nn_model::Error;

use crate::arguments::{Command, Nn};

fn main() -> ExitCode {
    let Nn { command, simd } = Nn::parse();
    if let Some(level) = simd {
        level.select();
    }
    let result = match command {
        Command::Generate(arguments) => commands::generate(&arguments),
        Command::Train(arguments) => train::run(*arguments),
        Command::Predict(arguments) => commands::predict(&arguments),
        Command::Evaluate(arguments) => commands::evaluate(&arguments),
        Command::Inspect(arguments) => commands::inspect(&arguments),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Output(cause)) if cause.kind() == BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            show::aside(format_args!("error: {error}"));
            ExitCode::from(if matches!(error, Error::Usage(_)) { 2 } else { 1 })
        }
    }
}
