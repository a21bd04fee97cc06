//! Templates and fixtures are read as they are, so Git must not convert them.

use std::fs;
use std::process::Command;

use crate::succeed;

#[test]
#[ignore = "needs git; .ci/run runs it"]
fn a_checkout_with_autocrlf_has_the_bytes_that_were_committed() {
    const FILES: [(&str, &str); 4] = [
        ("helpers.c.in", "//# top\nint x;\n"),
        ("rows.csv", "a,b\n1,2\n"),
        ("model.nn", "a\nb\r\n"),
        ("fuzz/seeds/rows", "a,b\r\n1,2\r\n"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::create_dir_all(path("fuzz/seeds")).unwrap();
    let attributes = concat!(env!("CARGO_MANIFEST_DIR"), "/../../.gitattributes");
    fs::copy(attributes, path(".gitattributes")).unwrap();
    FILES.iter().for_each(|(name, text)| fs::write(path(name), text).unwrap());
    for line in ["init", "add .", "checkout-index --all --prefix=clone/"] {
        let mut git = Command::new("git");
        // Under a hook, these name the project's own repository.
        git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").current_dir(&folder);
        succeed(git.args(["-c", "core.autocrlf=true"]).args(line.split(' ')), "");
    }
    for (name, text) in FILES {
        assert_eq!(fs::read_to_string(path("clone").join(name)).unwrap(), text, "{name}");
    }
}
