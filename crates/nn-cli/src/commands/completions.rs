//! `nn completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::arguments::Nn;
use crate::error::Result;
use crate::paths;

pub fn run(shell: Shell) -> Result<()> {
    // Given a closed pipe to write to, this would panic.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Nn::command(), "nn", &mut script);
    paths::write_to(None, |file| Ok(file.write_all(&script)?))
}
