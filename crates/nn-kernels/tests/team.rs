//! The thread team.

use std::panic::catch_unwind;
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use nn_kernels::team;

#[test]
fn every_task_runs_once_in_every_round() {
    for threads in [1, 2, 7] {
        let runs: Vec<_> = (0..13).map(|_| AtomicUsize::new(0)).collect();
        team::with_threads(threads, || {
            for round in 1..=2000 {
                team::run(runs.len(), &mut [(); 7], |task, ()| {
                    _ = runs[task].fetch_add(1, Relaxed)
                });
                assert!(runs.iter().all(|count| count.load(Relaxed) == round));
            }
        });
    }
}

#[test]
fn tasks_really_run_side_by_side_and_share_nothing_further() {
    let (all_arrived, mut seen) = (Barrier::new(3), [0; 3]);
    team::with_threads(3, || {
        team::run(3, &mut seen, |_, threads| {
            all_arrived.wait();
            *threads += team::threads();
        });
        assert_eq!(team::threads(), 3);
    });
    assert_eq!(seen, [1, 1, 1]);
}

#[test]
fn a_task_s_panic_reaches_the_caller_and_the_team_goes_on() {
    team::with_threads(2, || {
        let failed = catch_unwind(|| team::run(8, &mut [(); 2], |task, ()| assert_ne!(task, 7)));
        assert!(failed.is_err());
        let mut totals = [0; 2];
        team::run(8, &mut totals, |task, total| *total += task);
        assert_eq!(totals[0] + totals[1], 28);
    });
}
