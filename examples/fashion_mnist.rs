//! Tells ten kinds of clothing apart, from the 28 x 28 images of Fashion-MNIST.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use ndarray::{Array2, ArrayView1, Axis};
use nn_core::kernels::{Level, team};
use nn_core::{Activation, Arrays, Initializer, Loss, Network, Trainer};
use nn_data::{Idx, Split};
use nn_stats::{ConfusionMatrix, accuracy};

const PIXELS: usize = 28 * 28;
const CLASSES: [&str; 10] =
    ["top", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "boot"];
/// Learning rates and their epochs: long steps find the valley, and short ones its floor.
const STAGES: [(f64, usize); 2] = [(1e-3, 10), (1e-4, 4)];

/// Trains a 784-256-128-10 network on Fashion-MNIST, and scores it on the test images.
#[derive(Parser)]
#[command(name = "fashion_mnist")]
struct Options {
    /// Holds the four IDX files, gzipped or not (Debian's package is dataset-fashion-mnist)
    folder: PathBuf,
    /// Decides the validation images, the first weights and the shuffling
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn main() -> Result<()> {
    let Options { folder, seed } = Options::parse();
    let (known, test) = (Images::read(&folder, "train")?, Images::read(&folder, "t10k")?);
    let split = Split::stratified(&known.classes, 0.1, seed);
    let (train, validation) = (known.select(&split.train), known.select(&split.test));
    eprintln!("{} training and {} validation images", split.train.len(), split.test.len());
    eprintln!("SIMD level: {}, threads: {}", Level::current().name(), team::cores());

    let start = Instant::now();
    let network = fit(&train, &validation, seed)?;
    println!("Trained in {:.1?}\n", start.elapsed());

    // The test images have decided nothing, so their score is a fair one.
    let predicted = Vec::from_iter(network.predict(&test.pixels)?.outer_iter().map(likeliest));
    let share = accuracy(&test.classes, &predicted).context("there are no test images")?;
    println!("{}\n", ConfusionMatrix::new(CLASSES, &test.classes, &predicted));
    println!("Accuracy on {} test images: {:.2}%", predicted.len(), 100.0 * share);
    Ok(())
}

fn fit(train: &Images, validation: &Images, seed: u64) -> Result<Network<f32>> {
    let (targets, validation_targets) = (train.one_hot(), validation.one_hot());
    let train = Arrays::new(&train.pixels, &targets)?;
    let validation = Arrays::new(&validation.pixels, &validation_targets)?;

    let widths = [PIXELS, 256, 128, CLASSES.len()];
    let mut network = Network::new(&widths, Activation::Relu, Activation::Softmax)?;
    network.initialize(&Initializer::HeUniform, seed);
    for (rate, epochs) in STAGES {
        let history = Trainer::new()
            .loss(Loss::CrossEntropy)
            .learning_rate(rate)
            .batch_size(128)
            .epochs(epochs)
            .seed(seed)
            .validation(&validation)
            .on_epoch(|epoch, _| {
                let (number, loss) = (epoch.number, epoch.loss);
                let held_out = epoch.validation_loss.expect("there are validation images");
                eprintln!("epoch {number:2}/{epochs}: loss {loss:.4}, validation {held_out:.4}");
                ControlFlow::Continue(())
            })
            .fit(&mut network, &train)?;
        eprintln!("kept epoch {} of the stage at rate {rate}", history.kept_epoch);
    }
    Ok(network)
}

fn likeliest(probabilities: ArrayView1<f32>) -> usize {
    let classes = 0..probabilities.len();
    classes.max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b])).expect("ten classes")
}

/// A row of pixels, from 0 to 1, and a class for each image.
struct Images {
    pixels: Array2<f32>,
    classes: Vec<usize>,
}

impl Images {
    fn read(folder: &Path, set: &str) -> Result<Self> {
        let (images, labels) =
            (format!("{set}-images-idx3-ubyte"), format!("{set}-labels-idx1-ubyte"));
        let pixels = open(folder, &images)?.to_matrix(|pixel| pixel as f32 / 255.0);
        let classes = Vec::from_iter(open(folder, &labels)?.values().map(|class| class as usize));
        ensure!(pixels.ncols() == PIXELS, "{images} must hold images of 28 x 28 pixels");
        ensure!(
            classes.len() == pixels.nrows() && classes.iter().all(|&class| class < CLASSES.len()),
            "{labels} must hold a label from 0 to 9 for each of the {} images",
            pixels.nrows()
        );
        Ok(Self { pixels, classes })
    }

    fn select(&self, rows: &[usize]) -> Self {
        let classes = rows.iter().map(|&row| self.classes[row]).collect();
        Self { pixels: self.pixels.select(Axis(0), rows), classes }
    }

    /// The targets: 1 in the column of each image's class, and 0 in the others.
    fn one_hot(&self) -> Array2<f32> {
        Array2::eye(CLASSES.len()).select(Axis(0), &self.classes)
    }
}

fn open(folder: &Path, name: &str) -> Result<Idx> {
    let paths = [folder.join(name), folder.join(format!("{name}.gz"))];
    let path = paths.iter().find(|path| path.is_file()).with_context(|| {
        format!("{folder:?} has no {name} or {name}.gz; name the folder that holds Fashion-MNIST")
    })?;
    Ok(Idx::open(path)?)
}
