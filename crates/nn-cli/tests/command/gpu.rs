//! `--device gpu`. With the feature `gpu`, these need a GPU or software Vulkan.

use crate::{Folder, plane};

const TRAIN: &str = "train data.csv --target y";

#[test]
fn what_a_device_lacks_is_refused() {
    let folder = Folder::with(&plane(50));
    for (flags, expected) in [
        ("--precision f16", "--precision f16 needs --device gpu"),
        ("--device gpu --precision f64", "the GPU cannot train in f64"),
        ("--device gpu --optimizer lm", "--optimizer lm runs only on the CPU"),
        ("--device gpu --optimizer lbfgs", "--optimizer lbfgs runs only on the CPU"),
    ] {
        folder.refuses(&format!("{TRAIN} {flags}"), 2, expected);
    }
}

#[test]
#[cfg(not(feature = "gpu"))]
fn a_build_without_it_says_how_to_make_one() {
    let folder = Folder::with(&plane(50));
    folder.train("--recipe plain --epochs 1");
    for command in [TRAIN, "predict m.nn data.csv", "evaluate m.nn data.csv"] {
        folder.refuses(&format!("{command} --device gpu"), 2, "--features gpu");
    }
}

#[cfg(feature = "gpu")]
mod on_a_device {
    use super::TRAIN;
    use crate::{Folder, assert_has, number, plane};

    /// Holds scikit-learn's table of handwritten digits, whose last column must be `y`.
    fn digits() -> Folder {
        let path = std::env::var("NN_DIGITS").expect("NN_DIGITS names the table, as in .ci/run");
        Folder::with(&std::fs::read_to_string(path).unwrap())
    }

    /// Trains with `flags` on each device, and leaves `cpu.nn` and `gpu.nn`.
    fn assert_learns_as_well(folder: &Folder, flags: &str) {
        let [cpu, gpu] = ["cpu", "gpu"].map(|device| {
            let result = folder.json(&format!("{TRAIN} {flags} --device {device} -o {device}.nn"));
            number(&result["validation"]["accuracy"])
        });
        println!("{flags}: accuracy {cpu} on the CPU, {gpu} on the GPU");
        // The devices shuffle differently, which moves a few of the 360 held-out rows.
        assert!(gpu > 0.94 && gpu > cpu - 0.02);
    }

    /// Every number that `model` predicts is the same on both devices.
    fn assert_answers_alike(folder: &Folder, model: &str, flags: &str) {
        let [cpu, gpu] = ["cpu", "gpu"].map(|device| {
            let out = folder.ok(&format!("predict {model} data.csv {flags} --device {device}")).out;
            let cells = out.lines().skip(1).flat_map(|line| line.split(','));
            Vec::from_iter(cells.map(|cell| cell.parse::<f64>().unwrap()))
        });
        assert!(cpu.len() == gpu.len() && !cpu.is_empty());
        assert!(cpu.iter().zip(&gpu).all(|(a, b)| (a - b).abs() < 1e-4), "{model}");
    }

    #[test]
    fn one_network_learns_the_digits_and_runs_on_either_device() {
        let folder = digits();
        assert_learns_as_well(&folder, "--recipe plain --validation 0.2 --epochs 20");
        assert_answers_alike(&folder, "cpu.nn", "--probabilities");
        let [cpu, gpu] = ["cpu", "gpu"].map(|device| {
            number(&folder.json(&format!("evaluate gpu.nn data.csv --device {device}"))["log_loss"])
        });
        assert!((gpu / cpu - 1.0).abs() < 1e-4);
    }

    #[test]
    fn links_losses_and_blank_targets_train_as_on_the_cpu() {
        let folder = Folder::with(&crate::table("x,y,z", 200, |i| {
            let (x, blank) = ((i * 37 % 200) as f64 / 200.0, i % 3 == 0);
            let z = if blank { String::new() } else { (2.0 - 2.0 * x * x).to_string() };
            format!("{x},{},{z}", (3.0 * x).exp() - 1.0)
        }));
        for loss in ["poisson", "tweedie", "quantile:0.6"] {
            let flags = format!("--target z --loss {loss} --recipe plain --hidden 16 --epochs 30");
            folder.ok(&format!("{TRAIN} {flags} --learning-rate 0.02 --device gpu -o gpu.nn"));
            let r2 = number(&folder.json("evaluate gpu.nn data.csv")["r2"]);
            assert!(r2 > 0.95, "{loss}: {r2}");
            assert_answers_alike(&folder, "gpu.nn", "");
        }
    }

    #[test]
    fn a_blend_learns_the_digits() {
        let folder = digits();
        assert_learns_as_well(&folder, "--validation 0.2 --epochs 4");
        assert_answers_alike(&folder, "gpu.nn", "--probabilities");
    }

    #[test]
    fn the_output_says_what_ran_where() {
        let folder = Folder::with(&plane(60));
        let err = folder.train("--device gpu --epochs 10").err;
        assert_has(&err, "the second-order fit ran on the CPU");
        let device = err.lines().find(|line| line.starts_with("device: ")).unwrap();
        assert_eq!(device.contains("llvmpipe"), device.contains("a software device"));

        let err = folder.ok("predict m.nn data.csv --device gpu").err;
        assert_has(&err, device);
        assert_has(&err, "the model is in f64, but the GPU computes in f32");
        assert_answers_alike(&folder, "m.nn", "");
    }

    #[test]
    fn f16_saves_f32_or_is_refused_without_tensor_cores() {
        let (folder, flags) = (Folder::with(&plane(60)), "--recipe plain --device gpu");
        if folder.train(&format!("{flags} --epochs 1")).err.contains("(CUDA)") {
            folder.train(&format!("{flags} --precision f16"));
            assert_eq!(folder.json("inspect m.nn")["precision"], "f32");
            assert!(number(&folder.json("evaluate m.nn data.csv")["r2"]) > 0.95);
        } else {
            folder.refuses(&format!("{TRAIN} {flags} --precision f16"), 1, "tensor cores");
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn with_no_device_nothing_falls_back() {
        let folder = Folder::with(&plane(60));
        let mut command = folder.command(&format!("{TRAIN} --device gpu"));
        let hidden = ["CUDA_VISIBLE_DEVICES", "VK_DRIVER_FILES", "VK_ICD_FILENAMES"];
        let output = command.envs(hidden.map(|name| (name, "none"))).output().unwrap();
        assert_has(&String::from_utf8(output.stderr).unwrap(), "error: no GPU could be opened");
        assert_eq!((output.status.code(), folder.names().len()), (Some(1), 1));
    }
}
