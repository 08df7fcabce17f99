//! Success rates against the reference interval and closed forms.

use twinbench_analysis::success::success_rate;

#[test]
fn the_teat_cup_trials_give_the_reference_interval() {
    let found = success_rate(137, 140).unwrap();
    assert_eq!(found.interval_95.map(|rate| (rate * 1e4).round()), [9387.0, 9956.0]);
    let low = found.rate.value().unwrap() - found.rate.half_width_95().unwrap();
    assert!((low - 0.9387).abs() < 1e-4);
}

#[test]
fn all_or_nothing_has_a_closed_form() {
    for trials in [1, 20, 100_000] {
        let least = 0.025f64.powf(1.0 / f64::from(trials));
        let [all, none] =
            [trials, 0].map(|successes| success_rate(successes, trials).unwrap().interval_95);
        assert!((all[0] - least).abs() < 1e-9 && all[1] == 1.0);
        assert!(none[0] == 0.0 && (none[1] - (1.0 - least)).abs() < 1e-9);
    }
}

#[test]
fn many_trials_give_the_normal_interval_and_impossible_counts_are_refused() {
    let [low, high] = success_rate(500_000, 1_000_000).unwrap().interval_95;
    assert!((high - low - 1.96e-3).abs() < 2e-6);
    assert!(success_rate(0, 0).is_err() && success_rate(3, 2).is_err());
}
