//! The `nn` command: arguments and terminal output around nn-model.

mod arguments;
mod commands;
mod error;
mod interrupt;
mod paths;
mod progress;
mod report;
mod show;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use crate::arguments::{Command, Nn};

fn main() -> ExitCode {
    let Nn { command, quiet, simd } = parse();
    #[cfg(unix)]
    interrupt::install();
    show::set_quiet(quiet);
    if let Some(level) = simd {
        level.select();
    }
    let result = match command {
        Command::Generate(arguments) => commands::generate::run(&arguments),
        Command::Train(arguments) => commands::train::run(*arguments),
        Command::Predict(arguments) => commands::predict::run(&arguments),
        Command::Evaluate(arguments) => commands::evaluate::run(&arguments),
        Command::Inspect(arguments) => commands::inspect::run(&arguments),
        Command::Export(arguments) => commands::export::run(&arguments),
        Command::Completions { shell } => commands::completions::run(shell),
    };
    let status = match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is_broken_pipe() => ExitCode::SUCCESS,
        Err(error) => {
            show::aside(format_args!("error: {error}"));
            ExitCode::from(if error.is_usage() { 2 } else { 1 })
        }
    };
    interrupt::pass_on();
    status
}

/// `--help` is `-h` with the rare flags. Left to itself, clap would give each three lines there.
fn parse() -> Nn {
    let mut nn = Nn::command();
    if std::env::args_os().any(|argument| argument == "--help") {
        let reveal = |command: clap::Command| command.mut_args(|it| it.hide_short_help(false));
        nn = reveal(nn).mut_subcommands(reveal);
    }
    Nn::from_arg_matches(&nn.get_matches()).unwrap_or_else(|error| error.exit())
}
