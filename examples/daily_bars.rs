//! Walk-forward forecasts on daily bars, traded with fees, beside buying and holding.
//!
//! After the close of day `t`, a network that has seen only the past forecasts the return from the
//! next open to the one after. Orders fill at the next open, one a day, so nothing is sold on the
//! day that it was bought. This is an exercise, and no evidence that such trading pays.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Parser;
use ndarray::{Array2, Axis, s};
use nn_core::{Activation, Arrays, Initializer, Network, Trainer};
use nn_data::{Format, Kind, Table};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

/// How many past returns a forecast reads.
const LAGS: usize = 5;
/// The first day on which to decide.
const FIRST_DAY: usize = 250;
/// The days between one training and the next.
const RETRAIN_EVERY: usize = 60;

/// Trades on next-day forecasts from a network that is retrained as the days go by.
#[derive(Parser)]
#[command(name = "daily_bars")]
struct Options {
    /// A CSV file with the columns date, open and close [default: a generated series]
    file: Option<PathBuf>,
    /// The share of each purchase and each sale that is lost to fees
    #[arg(long, default_value_t = 0.001)]
    fee: f64,
    /// Decides the first weights, and the generated series
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, Copy)]
struct Bar {
    open: f64,
    close: f64,
}

fn main() -> Result<()> {
    let Options { file, fee, seed } = Options::parse();
    ensure!((0.0..1.0).contains(&fee), "--fee must be a share, such as 0.001");
    let bars = if let Some(file) = file {
        read(&file)?
    } else {
        println!("No file was given. These bars are generated, with a pattern planted in them.");
        generate(1000, 0.4, seed)
    };
    ensure!(bars.len() > FIRST_DAY + 2, "it takes more than {} bars", FIRST_DAY + 2);

    let holdings = decide(&bars, fee, seed)?;
    println!("{} days of trading, at a fee of {}%", holdings.len(), 100.0 * fee);
    let always = vec![true; holdings.len()];
    for (name, holdings) in [("network", &holdings), ("buy and hold", &always)] {
        let (wealth, orders) = trade(&bars, holdings, fee);
        println!("{name:12}  {:+8.1}%  {orders:4} orders", 100.0 * (wealth - 1.0));
    }
    println!(
        "Every order fills at the open here. Real ones may not, so this shows no real profit."
    );
    Ok(())
}

/// The bars of a file, the oldest first.
fn read(path: &Path) -> Result<Vec<Bar>> {
    let (table, file) = (Table::open(path, Format::Csv)?, path.display());
    let column = |name| table.header().find(name);
    // Dates such as 20240315 are numbers, and sort as well.
    let kind = if table.kind(column("date")?) == Kind::Number { Kind::Number } else { Kind::Date };
    let dates = table.values(column("date")?, &kind.into())?.values;
    let prices = table.matrix([column("open")?, column("close")?])?;
    let mut rows = Vec::from_iter(0..table.rows());
    rows.sort_by(|&a, &b| dates[a].total_cmp(&dates[b]));
    for (place, &row) in rows.iter().enumerate() {
        let is_new = place == 0 || dates[rows[place - 1]] != dates[row];
        let is_sound = is_new && !dates[row].is_nan() && prices.row(row).iter().all(|&it| it > 0.0);
        ensure!(
            is_sound,
            "{file}, line {}: a bar needs its own date and prices above 0",
            table.line(row)
        );
    }
    Ok(rows
        .into_iter()
        .map(|row| Bar { open: prices[[row, 0]], close: prices[[row, 1]] })
        .collect())
}

/// A random walk in which each day takes back the share `signal` of the move of the day before.
fn generate(days: usize, signal: f64, seed: u64) -> Vec<Bar> {
    let (mut rng, mut close, mut change) = (StdRng::seed_from_u64(seed), 10.0, 0.0);
    let bar = |_| {
        let open = close * f64::exp(rng.random_range(-0.003..0.003));
        change = rng.random_range(-0.03..0.03) - signal * change;
        close = open * f64::exp(change);
        Bar { open, close }
    };
    (0..days).map(bar).collect()
}

/// For each day from [`FIRST_DAY`] on, whether to hold the share after the next open.
fn decide(bars: &[Bar], fee: f64, seed: u64) -> Result<Vec<bool>> {
    // Row r is day r + LAGS. Its features are known at that day's close; its target two days later.
    let change = |day: usize| (bars[day].close / bars[day - 1].close).ln();
    let x = Array2::from_shape_fn((bars.len() - LAGS, LAGS), |(r, lag)| change(r + LAGS - lag));
    let gain = |day: usize| (bars[day + 2].open / bars[day + 1].open).ln();
    let y = Array2::from_shape_fn((bars.len() - LAGS - 2, 1), |(r, _)| gain(r + LAGS));

    let (mut holdings, mut holds) = (Vec::new(), false);
    for day in (FIRST_DAY..bars.len() - 1).step_by(RETRAIN_EVERY) {
        let known = day - LAGS - 1;
        let unit = y.slice(s![..known, ..]).std(0.0).max(1e-9);
        let [past_x, past_y] = [&x, &y].map(|all| &all.slice(s![..known, ..]) / unit);
        let mut network = Network::new(&[LAGS, 8, 1], Activation::Tanh, Activation::Identity)?;
        network.initialize(&Initializer::XavierUniform, seed);
        let mut trainer =
            Trainer::new().learning_rate(0.01).weight_decay(1.0).epochs(30).seed(seed);
        trainer.fit(&mut network, &Arrays::new(&past_x, &past_y)?)?;

        let end = (day + RETRAIN_EVERY).min(bars.len() - 1);
        let forecasts = network.predict(&(&x.slice(s![day - LAGS..end - LAGS, ..]) / unit))? * unit;
        for &forecast in forecasts.index_axis(Axis(1), 0) {
            // An order must be expected to earn its fee.
            holds = forecast > if holds { -fee } else { fee };
            holdings.push(holds);
        }
    }
    Ok(holdings)
}

/// What 1 grows to, and the number of orders. Shares still held are valued at the last close,
/// less the fee for selling them.
fn trade(bars: &[Bar], holdings: &[bool], fee: f64) -> (f64, usize) {
    let (mut cash, mut shares, mut orders) = (1.0, 0.0, 0);
    for (bar, &holds) in bars[FIRST_DAY + 1..].iter().zip(holdings) {
        if holds != (shares > 0.0) {
            (cash, shares) = (shares * bar.open * (1.0 - fee), cash * (1.0 - fee) / bar.open);
            orders += 1;
        }
    }
    (cash + shares * bars[bars.len() - 1].close * (1.0 - fee), orders)
}

#[test]
fn changing_future_bars_changes_no_earlier_decision() -> Result<()> {
    let bars = generate(400, 0.4, 0);
    let before = decide(&bars, 0.001, 0)?;
    // The days around a retraining are where a leak would be.
    for today in [FIRST_DAY, FIRST_DAY + RETRAIN_EVERY - 1, FIRST_DAY + RETRAIN_EVERY, 333] {
        for factor in [1e-3, 1e3] {
            let mut changed = bars.clone();
            for (bar, other) in changed[today + 1..].iter_mut().zip(generate(400, 0.0, 1)) {
                *bar = Bar { open: other.open * factor, close: other.close * factor };
            }
            let (after, made) = (decide(&changed, 0.001, 0)?, today - FIRST_DAY + 1);
            assert_eq!(before[..made], after[..made]);
            assert_ne!(before, after);
        }
    }
    Ok(())
}

#[test]
fn a_planted_signal_is_found_and_none_is_invented() -> Result<()> {
    for (signal, expected) in [(0.4, 0.57..1.0), (0.0, 0.44..0.56)] {
        let bars = generate(1000, signal, 0);
        let (holdings, days) = (decide(&bars, 0.0, 0)?, bars[FIRST_DAY + 1..].windows(2));
        let count = days.len() as f64;
        let hits = days.zip(holdings).filter(|(it, holds)| (it[1].open > it[0].open) == *holds);
        let share = hits.count() as f64 / count;
        // Guessing has a deviation of 0.018 here.
        assert!(expected.contains(&share), "{share} at a signal of {signal}");
    }
    Ok(())
}

#[test]
fn orders_fill_at_the_next_open_and_pay_their_fees() {
    let mut bars = vec![Bar { open: 1.0, close: 1.0 }; FIRST_DAY + 1];
    bars.extend([Bar { open: 10.0, close: 50.0 }, Bar { open: 12.0, close: 3.0 }]);
    let (wealth, orders) = trade(&bars, &[true, false], 0.01);
    assert!((wealth - 1.2 * 0.99 * 0.99).abs() < 1e-12 && orders == 2);
}
