//! Exported C, as C99 and as C++.

use std::fs;

use nn_export::Language;
use tempfile::TempDir;

use crate::cases::{CASES, COLOURS, find};
use crate::encoders::GRADES;
use crate::{command, programs, run, shell};

const STRICT: &str = "-Wall -Wextra -Werror -pedantic -Wshadow -Wconversion -Wdouble-promotion";
const COMPILERS: [&str; 2] = ["gcc -std=c99", "g++ -std=c++11 -x c++"];
const AVR: &str = "avr-gcc -mmcu=atmega1284p -std=c99";

/// A folder with `m0.h`, `m1.h` and so on.
fn headers(main: bool) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (index, case) in CASES.iter().enumerate() {
        let export = case.export(Language::C, &format!("m{index}"), main);
        fs::write(folder.path().join(format!("m{index}.h")), export.bytes).unwrap();
    }
    folder
}

fn for_each_case(text: impl Fn(usize) -> String) -> String {
    (0..CASES.len()).map(text).collect()
}

/// Builds every case's program with each of these `compilers`, and tries it.
fn assert_programs_work(compilers: &[&str]) {
    let folder = headers(true);
    let includes =
        for_each_case(|i| format!("#define main main{i}\n#include \"m{i}.h\"\n#undef main\n"));
    let mains = for_each_case(|i| format!("main{i},"));
    let all = format!(
        "{includes}int main(int count, char **arguments) {{
            int (*mains[])(int, char **) = {{{mains}}};
            return mains[atoi(getenv(\"CASE\"))](count, arguments);
        }}\n"
    );
    fs::write(folder.path().join("all.c"), all).unwrap();
    for compiler in compilers {
        shell(&folder, &format!("{compiler} {STRICT} all.c -o all"));
        programs::assert_all_agree(&folder.path().join("all"));
        programs::assert_bad_rows_fail(&folder.path().join("all"));
        if !compiler.contains("fast") {
            programs::assert_extreme_probabilities_are_exact(&folder.path().join("all"));
        }
    }
}

#[test]
#[ignore = "needs gcc and g++; .ci/run runs it"]
fn programs_agree_with_their_models_and_refuse_bad_rows() {
    assert_programs_work(&COMPILERS);
}

#[test]
#[ignore = "needs gcc; .ci/run runs it"]
fn fast_mathematics_changes_no_answer() {
    assert_programs_work(&["gcc -O2 -ffast-math", "gcc -Ofast -march=native"]);
}

#[test]
#[ignore = "needs gcc and g++; .ci/run runs it"]
fn models_included_twice_in_two_files_link_and_pass_their_self_tests() {
    let folder = headers(false);
    let includes = for_each_case(|i| format!("#include \"m{i}.h\"\n")).repeat(2);
    let tests = for_each_case(|i| format!("m{i}_self_test() && "));
    let one =
        format!("{includes}int other(void);\nint main(void) {{ return !({tests}other()); }}\n");
    let two = format!("{includes}int other(void) {{ return m0_self_test(); }}\n");
    fs::write(folder.path().join("one.c"), one).unwrap();
    fs::write(folder.path().join("two.c"), two).unwrap();
    for (compiler, options) in COMPILERS.into_iter().zip(["-O3 -march=native", "-O2 -ffast-math"]) {
        shell(&folder, &format!("{compiler} {options} {STRICT} one.c two.c -o both"));
        shell(&folder, &folder.path().join("both").to_string_lossy());
    }
}

#[test]
#[ignore = "needs gcc; .ci/run runs it"]
fn a_name_gives_its_level() {
    let folder = tempfile::tempdir().unwrap();
    let source = CASES[find("messy")].export(Language::C, "m", false).bytes;
    let tests = COLOURS.map(|(name, level)| {
        format!("m_colour_level_named({name:?}) != M_COLOUR_{}", level.to_uppercase())
    });
    let grades = GRADES.map(|(name, level)| format!("g_grade_level_named({name:?}) != {level}"));
    let main = format!("int main(void) {{ return {}; }}\n", [tests, grades].concat().join(" || "));
    let groups = CASES[find("groups")].export(Language::C, "g", false).bytes;
    fs::write(folder.path().join("m.c"), [source, groups, main.into()].concat()).unwrap();
    shell(&folder, "gcc m.c -o m");
    shell(&folder, &folder.path().join("m").to_string_lossy());
}

#[test]
#[ignore = "needs gcc; .ci/run runs it"]
fn the_self_test_notices_a_changed_weight_and_nan() {
    let folder = tempfile::tempdir().unwrap();
    let source = CASES[find("awkward")].export(Language::C, "m", false).bytes;
    let source = String::from_utf8(source).unwrap() + "int main(void) { return m_self_test(); }";
    for (from, to, options) in [
        ("1.57777777", "1.57777877", ""),
        ("output.y = ", "volatile double gap = NAN; output.y = gap + ", "-O2 -ffast-math"),
    ] {
        fs::write(folder.path().join("m.c"), source.replace(from, to)).unwrap();
        shell(&folder, &format!("gcc {options} m.c -o m"));
        shell(&folder, &folder.path().join("m").to_string_lossy());
    }
}

#[test]
#[ignore = "needs gcc and avr-gcc; .ci/run runs it"]
fn what_needs_a_64_bit_double_does_not_compile_without_one() {
    let folder = tempfile::tempdir().unwrap();
    for (about, main, compiler, expected) in [
        ("links in f64", false, AVR, "Or export it with --precision f32"),
        ("trend", false, AVR, "The field day needs a 64-bit double, as -mdouble=64"),
        ("logarithms in f32, 6", false, AVR, "The field y needs"),
        ("scales", false, AVR, "The field far_column and 5 more need"),
        ("links in f32", true, AVR, "Or export the model without --main"),
        ("trend", false, "gcc -fsingle-precision-constant", "without_fsingle_precision_constant"),
    ] {
        let source = CASES[find(about)].export(Language::C, "m", main).bytes;
        fs::write(folder.path().join("m.c"), source).unwrap();
        let output = run(&mut command(&folder, &format!("{compiler} -fsyntax-only m.c")), "");
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && message.contains(expected), "{about}: {message}");
    }
}

/// Its `int` has 16 bits, and its `double` 32.
#[test]
#[ignore = "needs avr-gcc and simavr; .ci/run runs it"]
fn exports_with_no_double_pass_their_self_tests_on_an_avr() {
    const MAIN: &str = "
        #include <avr/io.h>
        #include <avr/sleep.h>
        int main(void) {
            UCSR0B = 1 << TXEN0;
            for (const char *it = m_self_test() ? \"passed\\n\" : \"failed\\n\"; *it; it++) {
                loop_until_bit_is_set(UCSR0A, UDRE0);
                UDR0 = (uint8_t)*it;
            }
            sleep_mode(); // with interrupts off, this ends the simulation
        }\n";
    let folder = tempfile::tempdir().unwrap();
    for about in ["links in f32", "steep in f32", "logarithms in f32", "rates in f32", "names"] {
        let source = CASES[find(about)].export(Language::C, "m", false).bytes;
        fs::write(folder.path().join("m.c"), [source, MAIN.into()].concat()).unwrap();
        shell(&folder, &format!("{AVR} -Os -Wall -Wextra -Werror m.c -o m.elf"));
        let output = run(&mut command(&folder, "timeout 60 simavr -m atmega1284p m.elf"), "");
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(printed.contains("passed"), "{about}: {printed}");
    }
}

#[test]
#[ignore = "needs arm-none-eabi-gcc; .ci/run runs it"]
fn a_cortex_m4_build_has_the_stated_size_and_needs_no_library() {
    const M4: &str = "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -Os -std=c99";
    let (folder, mut misses) = (headers(false), Vec::new());
    for (index, case) in CASES.iter().enumerate() {
        let file = format!("-DM{index}_API= -x c m{index}.h");
        shell(&folder, &format!("arm-none-eabi-gcc {M4} {STRICT} -c {file} -o m.o"));
        let sizes = shell(&folder, "arm-none-eabi-size m.o");
        let sizes =
            Vec::from_iter(sizes.split_whitespace().filter_map(|it| it.parse::<usize>().ok()));
        assert_eq!(sizes[1..3], [0, 0], "{} has variables", case.about);
        let export = case.export(Language::C, "m", false);
        println!("{}: {} bytes, stated {}", case.about, sizes[0], export.cost.flash);
        if sizes[0].abs_diff(export.cost.flash) * 5 > export.cost.flash {
            misses.push(&case.about);
        }
        let precision = case.precision.unwrap_or(case.model.description().precision);
        let has_double = precision == nn_model::Precision::F64 || !export.wide_columns.is_empty();
        for symbol in shell(&folder, "arm-none-eabi-nm -uj m.o").lines() {
            let is_allowed =
                symbol.starts_with("mem") || has_double && symbol.starts_with("__aeabi");
            assert!(is_allowed, "{} calls {symbol}", case.about);
        }
    }
    assert!(misses.is_empty(), "{misses:?}");
}
