//! How far to go along a direction of descent.

/// A step must gain this share of what the first slope promises.
const SUFFICIENT_GAIN: f64 = 1e-4;
/// It must also flatten the slope to this share.
const FLATTENING: f64 = 0.9;
const MOST_TRIALS: usize = 25;

/// The objective and its slope, at a distance along the line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Probe {
    pub at: f64,
    pub value: f64,
    pub slope: f64,
}

/// Finds a distance that meets the strong Wolfe conditions, trying `first` first (Nocedal and
/// Wright, "Numerical Optimization", section 3.5). If kinks or rounding leave none to find, it
/// settles for any gain. What it returns is what it probed last.
pub(super) fn search(
    start: Probe,
    first: f64,
    mut probe: impl FnMut(f64) -> Probe,
) -> Option<Probe> {
    // A minimum lies between the lowest point so far and `beyond`.
    let (mut lowest, mut beyond, mut at) = (start, None::<Probe>, first);
    for _ in 0..MOST_TRIALS {
        let trial = probe(at);
        let gains = trial.value <= start.value + SUFFICIENT_GAIN * at * start.slope;
        if !(gains && trial.value < lowest.value && trial.slope.is_finite()) {
            beyond = Some(trial);
        } else if trial.slope.abs() <= -FLATTENING * start.slope {
            return Some(trial);
        } else {
            if trial.slope * (trial.at - lowest.at) > 0.0 {
                beyond = Some(lowest);
            }
            lowest = trial;
        }
        at = beyond.map_or(4.0 * at, |beyond| between(lowest, beyond));
    }
    (lowest.at > 0.0).then(|| probe(lowest.at))
}

/// The minimum of the cubic through both probes, kept away from the ends.
fn between(a: Probe, b: Probe) -> f64 {
    let width = b.at - a.at;
    let bend = a.slope + b.slope - 3.0 * (b.value - a.value) / width;
    let root = (bend * bend - a.slope * b.slope).sqrt().copysign(width);
    let share = 1.0 - (b.slope + root - bend) / (b.slope - a.slope + 2.0 * root);
    // An overflow at `b` leaves no cubic, and calls for a much shorter step.
    a.at + width * if share.is_nan() { 0.1 } else { share.clamp(0.1, 0.9) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_meets_both_conditions_from_any_first_distance() {
        let lines: [fn(f64) -> [f64; 2]; 3] = [
            |x| [(x - 2.0).powi(2), 2.0 * (x - 2.0)],
            |x| [-x / (x * x + 2.0), (x * x - 2.0) / (x * x + 2.0).powi(2)],
            |x| [x.exp() - 5.0 * x, x.exp() - 5.0],
        ];
        for line in lines {
            let probe = |at| Probe { at, value: line(at)[0], slope: line(at)[1] };
            for first in [1e-6, 0.1, 1.0, 30.0, 1e6] {
                let (start, found) = (probe(0.0), search(probe(0.0), first, probe).unwrap());
                assert!(found.value <= start.value + 1e-4 * found.at * start.slope, "{found:?}");
                assert!(found.slope.abs() <= 0.9 * start.slope.abs(), "{found:?}");
            }
        }
    }
}
