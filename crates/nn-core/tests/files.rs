//! Saving and loading networks and checkpoints.

use std::collections::HashMap;
use std::fs;
use std::io::{ErrorKind, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use ndarray::Array2;
use nn_core::file::{self, Kind, Reader, Writer};
use nn_core::{Activation, Arrays, Checkpoint, Float, Network, Schedule, Trainer};
use rand::prelude::*;
use safetensors::SafeTensors;
use serde_json::{Value, json};
use tempfile::TempDir;

fn place() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.nn");
    (folder, path)
}

fn network<F: Float>() -> Network<F> {
    Network::new(&[2, 3, 1], Activation::Tanh, Activation::Identity).unwrap()
}

fn data(rows: usize) -> [Array2<f32>; 2] {
    [2, 1]
        .map(|width| Array2::from_shape_fn((rows, width), |(i, j)| ((i * width + j) as f32).sin()))
}

fn checkpoint() -> Checkpoint<f32> {
    let ([x, t], mut taken) = (data(5), None);
    let keep = |checkpoint| {
        taken = Some(checkpoint);
        ControlFlow::Continue(())
    };
    let rows = Arrays::new(&x, &t).unwrap();
    Trainer::new().epochs(2).on_checkpoint(Duration::MAX, keep).fit(&mut network(), &rows).unwrap();
    taken.unwrap()
}

fn message<T>(result: Result<T, file::Error>) -> String {
    result.err().expect("it is refused").to_string()
}

/// Changes an item of a file's contents, and puts the checksum right.
fn forge(path: &PathBuf, item: &str, value: Value) {
    let bytes = fs::read(path).unwrap();
    let header = SafeTensors::read_metadata(&bytes).unwrap().1;
    let mut envelope: Value = header.metadata().as_ref().unwrap()["nn"].parse().unwrap();
    *envelope.pointer_mut(item).unwrap() = value;
    let mut tensors = SafeTensors::deserialize(&bytes).unwrap().tensors();
    tensors.sort_by_key(|(name, _)| name.clone());
    let mut covered = envelope["contents"].to_string().into_bytes();
    tensors.iter().for_each(|(_, tensor)| covered.extend(tensor.data()));
    envelope["checksum"] = crc32fast::hash(&covered).into();
    let metadata = HashMap::from([("nn".into(), envelope.to_string())]);
    fs::write(path, safetensors::serialize(tensors, Some(metadata)).unwrap()).unwrap();
}

#[test]
fn a_network_keeps_its_bits() {
    fn check<F: Float>() {
        let ((_folder, path), mut saved) = (place(), network::<F>());
        let awkward = [1.577_777_777_777_000_1, 1e-300, 1e-40, -0.0].map(F::of);
        saved.parameters_mut().values_mut()[..4].copy_from_slice(&awkward);
        saved.save(&path).unwrap();
        assert_eq!(format!("{:?}", Network::<F>::load(&path).unwrap()), format!("{saved:?}"));
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn ten_epochs_a_file_and_ten_more_equal_twenty() {
    let ((_folder, path), [x, t], [other_x, other_t]) = (place(), data(103), data(7));
    let (rows, validation) =
        (Arrays::new(&x, &t).unwrap(), Arrays::new(&other_x, &other_t).unwrap());
    let trainer = || {
        let trainer = Trainer::new().epochs(20).schedule(Schedule::Cosine { warm_up: 0.1 });
        trainer.learning_rate(0.1).batch_size(8).dropout(0.2).validation(&validation)
    };
    let (mut whole, mut halves) = (network(), network());
    let history = trainer().fit(&mut whole, &rows).unwrap();

    let save = |checkpoint: Checkpoint<f32>| {
        checkpoint.save(&path).unwrap();
        if checkpoint.epochs().len() < 10 {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    trainer().on_checkpoint(Duration::ZERO, save).fit(&mut network(), &rows).unwrap();
    let loaded = Checkpoint::load(&path).unwrap();
    assert_eq!(loaded.epochs(), &history.epochs[..10]);
    assert_eq!(trainer().resume(&loaded, &mut halves, &rows), Ok(history));
    let [whole, halves] = [whole, halves].map(|network| {
        network.save(&path).unwrap();
        fs::read(&path).unwrap()
    });
    assert_eq!(whole, halves);
}

#[test]
fn one_file_holds_a_description_networks_and_checkpoints() {
    let ((_folder, path), checkpoint) = (place(), checkpoint());
    let (first, second) =
        (network::<f64>(), Network::new(&[1, 2], Activation::Relu, Activation::Softmax).unwrap());
    let file =
        Writer::new("team", &json!({ "fold": 3 })).network("z", &first).network("a", &second);
    file.checkpoint("next", &checkpoint).save(&path).unwrap();
    let file = Reader::open(&path, "team").unwrap();
    assert_eq!(file.description::<Value>().unwrap(), json!({ "fold": 3 }));
    assert_eq!(file.networks().unwrap(), [first, second]);
    assert_eq!(file.checkpoint("next").unwrap(), checkpoint);
    assert!(message(file.network::<f64>("b")).contains("no network b"));
    assert!(file::starts_as(&path, "team") && !file::starts_as(&path, "tea"));
}

#[test]
fn bytes_in_memory_are_those_of_the_file() {
    let (_folder, path) = place();
    let writer = Writer::new("agent", &7).network("actor", &network::<f32>());
    writer.save(&path).unwrap();
    let bytes = writer.to_bytes().unwrap();
    assert_eq!(bytes, fs::read(&path).unwrap());
    let file = Reader::from_bytes(&bytes[..], "upload", "agent").unwrap();
    assert_eq!(file.network::<f32>("actor").unwrap(), network());
    let cut = message(Reader::from_bytes(&bytes[..bytes.len() - 1], "upload", "agent"));
    assert!(cut.starts_with("upload: the agent is damaged"), "{cut}");
    assert_eq!(
        message(Reader::from_bytes([], "upload", "agent")),
        "upload: this is not an nn agent"
    );
}

#[test]
fn a_kind_reads_its_own_version_and_earlier_ones() {
    let agent = |version| Kind { name: "agent", version };
    let bytes = |version| Writer::new(agent(version), &()).to_bytes().unwrap();
    let read = |version| Reader::from_bytes(bytes(version), "a.nn", agent(2));
    assert_eq!(bytes(1), Writer::new("agent", &()).to_bytes().unwrap());
    assert_eq!([1, 2].map(|version| read(version).unwrap().version()), [1, 2]);
    assert!(message(read(3)).ends_with("version 3, and this nn reads up to 2; upgrade nn"));
    // No upgrade would make it a network.
    let as_network = message(Reader::from_bytes(bytes(2), "a.nn", file::NETWORK));
    assert!(as_network.ends_with("this is an nn agent, not an nn network"), "{as_network}");
}

#[test]
fn a_file_saved_again_with_more_metadata_is_known_whole_or_damaged() {
    let (_folder, path) = place();
    let bytes = Writer::new("agent", &()).to_bytes().unwrap();
    let header = SafeTensors::read_metadata(&bytes).unwrap().1;
    let envelope = &header.metadata().as_ref().unwrap()["nn"];
    let ours = json!(envelope);
    let spaced = json!(envelope.replace(r#""kind":"#, r#""kind": "#));
    let long = json!("x".repeat(100_000));
    let write = |header: &str, length: usize| {
        fs::write(&path, [&(length as u64).to_le_bytes(), header.as_bytes()].concat()).unwrap();
    };
    for header in [
        format!(r#"{{"__metadata__":{{"nn":{ours},"format":"pt"}}}}"#),
        format!(r#"{{"__metadata__":{{"format":"pt","nn":{ours}}}}}"#),
        format!(r#"{{"__metadata__":{{"notes":{long},"nn":{ours}}}}}"#),
        format!("{{\n \"__metadata__\": {{\"format\": \"pt\", \"nn\": {spaced}}}\n}}"),
    ] {
        write(&header, header.len());
        assert!(Reader::open(&path, "agent").is_ok());
        assert!(file::starts_as(&path, "agent") && !file::starts_as(&path, "age"));
        let cut_short = &header[..header.find("checksum").unwrap()];
        for (header, length) in [(cut_short, header.len()), (&header, header.len() | 1 << 20)] {
            write(header, length);
            assert!(file::starts_as(&path, "agent"));
            assert!(message(Reader::open(&path, "agent")).contains("damaged"));
        }
    }
    // Metadata that only quotes such a header.
    let quoted = json!({ "__metadata__": { "notes": json!({ "nn": ours }).to_string() } });
    write(&quoted.to_string(), quoted.to_string().len());
    assert!(!file::starts_as(&path, "agent"));
}

#[test]
fn another_kind_or_precision_is_named() {
    let (_folder, path) = place();
    checkpoint().save(&path).unwrap();
    let as_network = message(Network::<f32>::load(&path));
    assert!(as_network.ends_with("saved.nn: this is an nn checkpoint, not an nn network"));
    assert!(message(Checkpoint::<f64>::load(&path)).contains("saved as f32, not f64"));
    network::<f64>().save(&path).unwrap();
    assert!(message(Network::<f32>::load(&path)).contains("load it as f64"));
    fs::write(&path, "x,y\n1,2\n3,4\n").unwrap();
    assert!(message(Network::<f32>::load(&path)).contains("not an nn network"));
}

#[test]
fn what_could_not_be_read_back_does_not_replace_a_file() {
    let ((_folder, path), good, mut bad) = (place(), network::<f32>(), network::<f32>());
    good.save(&path).unwrap();
    bad.parameters_mut().values_mut()[3] = f32::NAN;
    assert!(message(bad.save(&path)).contains("not finite"));
    let twice = Writer::new("pair", &()).network("a", &good).network("a", &good);
    assert!(message(twice.save(&path)).contains("used twice"));
    assert_eq!(Network::load(&path).unwrap(), good);
}

#[test]
fn any_cut_or_flipped_bit_of_a_checkpoint_is_detected() {
    let (_folder, path) = place();
    checkpoint().save(&path).unwrap();
    let bytes = fs::read(&path).unwrap();
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1 << (at % 8);
        for damaged in [&bytes[..at], &flipped] {
            // Some file systems flush a file that is overwritten.
            fs::remove_file(&path).unwrap();
            fs::write(&path, damaged).unwrap();
            assert!(Checkpoint::<f32>::load(&path).is_err(), "byte {at}");
        }
    }
}

#[test]
fn an_absurd_file_is_refused_with_the_item_at_fault() {
    let (_folder, path) = place();
    let entry = json!({ "name": "network", "widths": [2, 3, 1], "activations": ["tanh", "tanh"] });
    for (item, value, expected) in [
        ("/version", json!(2), "format version 2"),
        ("/version", json!(0), "damaged"),
        ("/kind", json!("\u{1b}[2J"), "an nn \u{fffd}[2J"),
        ("/contents/networks/0/activations/0", json!("gelu"), "gelu"),
        ("/contents/networks/0/activations", json!([]), "2 activations"),
        ("/contents/networks/0/widths/1", json!(0), "[2, 0]"),
        ("/contents/networks/0/widths/1", json!(u32::MAX), "[2, 4294967295]"),
        ("/contents/networks/0/widths", json!([]), "widths"),
        ("/contents/networks", json!([entry, entry]), "used twice"),
    ] {
        network::<f32>().save(&path).unwrap();
        forge(&path, item, value);
        let message = message(Network::<f32>::load(&path));
        assert!(message.contains(expected), "{item}: {message}");
    }
    for (item, expected) in [("best_epoch", "epochs"), ("lengths/3", "checkpoint.values")] {
        checkpoint().save(&path).unwrap();
        forge(&path, &format!("/contents/checkpoints/checkpoint/{item}"), json!(u64::MAX));
        let message = message(Checkpoint::<f32>::load(&path));
        assert!(message.contains(expected), "{item}: {message}");
    }
}

#[test]
fn networks_of_any_shape_and_any_finite_bits_come_back() {
    fn check<F: Float>(draw: fn(&mut StdRng) -> F) {
        let ((_folder, path), rng) = (place(), &mut StdRng::seed_from_u64(0));
        for _ in 0..20 {
            // More than ten layers, so that `layer10` sorts before `layer2`.
            let widths =
                Vec::from_iter((0..rng.random_range(2..14)).map(|_| rng.random_range(1..9)));
            let [hidden, output] = [(); 2].map(|()| *Activation::ALL.choose(rng).unwrap());
            let mut saved = Network::<F>::new(&widths, hidden, output).unwrap();
            let mut finite = std::iter::repeat_with(|| draw(rng)).filter(|value| value.is_finite());
            saved.parameters_mut().values_mut().fill_with(|| finite.next().unwrap());
            saved.save(&path).unwrap();
            assert_eq!(format!("{:?}", Network::<F>::load(&path).unwrap()), format!("{saved:?}"));
        }
    }
    check(|rng| f32::from_bits(rng.random()));
    check(|rng| f64::from_bits(rng.random()));
}

#[test]
fn a_failed_write_leaves_the_folder_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    // The longest name that file systems allow.
    let path = folder.path().join("n".repeat(255));
    file::replace(&path, |file| file.write_all(b"old")).unwrap();
    file::check_writable(&path).unwrap();
    let full = |file: &mut dyn Write| file.write_all(b"ne").and(Err(ErrorKind::StorageFull.into()));
    assert_eq!(file::replace(&path, full).unwrap_err().kind(), ErrorKind::StorageFull);
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert!(file::check_writable(&folder.path().join("n".repeat(256))).is_err());
}

#[cfg(unix)]
#[test]
fn links_and_permissions_outlast_a_replacement() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (folder, path) = place();
    let (link, usual) = (folder.path().join("link"), folder.path().join("usual"));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    symlink("saved.nn", &link).unwrap();
    fs::write(&usual, "").unwrap();
    network::<f32>().save(&link).unwrap();
    assert_eq!(mode(&path), mode(&usual));

    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    network::<f64>().save(&link).unwrap();
    assert!(link.is_symlink() && Network::<f64>::load(&path).is_ok());
    assert_eq!(mode(&path), 0o640);
}
