//! Holds a calibration's limits for every series, every sign and the whole of the step.

use twinbench_analysis::Estimate;
use twinbench_analysis::calibration::{Calibration, Cycle, Repeats, noise_under_load};
use twinbench_analysis::uncertainty::Contribution;
use twinbench_files::rig::Rig;
use twinbench_results::{Diagnosis, Step, significant};

use super::CalibrateGauge;
use super::judge::in_counts;
use super::readings::Readings;
use super::standard::Standard;
use crate::assess::gauge::RESIDUAL;
use crate::assess::hold_each;

/// Among many short stretches one is always noisier by chance, though not by this many standard
/// deviations.
const NOISIER_SDS: f64 = 4.5;
const DWELLS_IN_A_RUN: usize = 3;

fn series_name(cycle: usize) -> String {
    format!("series {}", cycle + 1)
}

fn hold(step: &mut Step, name: &str, cases: impl IntoIterator<Item = (String, Estimate)>) {
    let cases: Vec<_> = cases.into_iter().collect();
    hold_each(step, name, cases.iter().map(|(name, estimate)| (name.clone(), estimate)));
}

impl CalibrateGauge {
    pub(super) fn hold_cases(
        &self,
        rig: &Rig,
        readings: &Readings<'_>,
        found: &Calibration,
        repeats: &Repeats,
        step: &mut Step,
    ) {
        if repeats.cycles.len() > 1 {
            self.hold_cycles(rig, found, &repeats.cycles, step);
        }
        if repeats.rounds.len() > 1 {
            hold_rounds(&self.standard, repeats, step);
        }
        hold(step, "drift", drifts(readings, &repeats.cycles, found.full_scale));
        self.hold_noise(rig, readings, &repeats.cycles, found.full_scale, step);
        if let Some(change) = repeats.change {
            let message = format!(
                "at {} {}, {} reads {} % of full scale away from the series before, which their scatter does not explain; look for a loose mounting or a wrong weight, and run it again",
                significant(change.load, 3),
                rig.gauges[self.gauge].unit(),
                series_name(change.cycle),
                significant(change.percent, 2)
            );
            step.doubt(
                Diagnosis::new("repeats-disagree", message).of(&rig.gauges[self.gauge].name),
            );
        }
    }

    /// Adds each series and hold that is noisier than the warm-up, and its noisiest dwells if they stand out.
    fn hold_noise(
        &self,
        rig: &Rig,
        readings: &Readings<'_>,
        cycles: &[Cycle],
        full_scale: f64,
        step: &mut Step,
    ) {
        let Some(at_rest) = step.measurement("noise").and_then(|it| it.value) else { return };
        let gauge = &rig.gauges[self.gauge];
        let swing = self.settling * gauge.rated_output.abs();
        let noise = |stretches: &[&[f64]]| {
            noise_under_load(stretches, swing, gauge.rate_hz).scaled(100.0 / full_scale)
        };
        let mut groups: Vec<(String, Vec<&[f64]>)> = Vec::new();
        for (index, cycle) in cycles.iter().enumerate() {
            let dwells = readings.dwells[cycle.points.clone()].iter().map(|(_, dwell)| *dwell);
            groups.push((series_name(index), dwells.collect()));
        }
        let dwell_rows = readings.dwells.first().map_or(1, |(_, dwell)| dwell.len());
        for hold in &readings.holds {
            groups.push((
                format!("creep under {}", hold.load.text),
                hold.read.1.rchunks(dwell_rows).collect(),
            ));
        }

        let size = |estimate: &Estimate| estimate.value().unwrap_or(0.0);
        let mut cases = Vec::new();
        for (name, stretches) in groups {
            let whole = noise(&stretches);
            let stands_out = |own: &Estimate, usual: f64| {
                let relative_sd = own.sd().unwrap_or(0.0) / size(own);
                libm::log(size(own) / usual) > NOISIER_SDS * relative_sd
            };
            // Several dwells together show a smaller rise than one does, and say better how large it is.
            let usual = size(&whole).max(at_rest);
            let singles = stretches.chunks(1).map(noise).filter(|own| stands_out(own, usual));
            let runs = stretches.windows(DWELLS_IN_A_RUN).map(noise);
            let alone = singles.chain(runs.filter(|own| stands_out(own, at_rest)));
            let noisiest = alone.max_by(|a, b| size(a).total_cmp(&size(b)));
            cases.extend(noisiest.map(|noisiest| (format!("part of {name}"), noisiest)));
            cases.extend((size(&whole) > at_rest).then_some((name, whole)));
        }
        hold(step, "noise", cases);
    }

    fn hold_cycles(&self, rig: &Rig, found: &Calibration, cycles: &[Cycle], step: &mut Step) {
        let mut hold_figure = |name: &str, figure: &dyn Fn(&Cycle) -> Estimate| {
            hold(step, name, cycles.iter().enumerate().map(|(k, it)| (series_name(k), figure(it))));
        };
        let gauge = &rig.gauges[self.gauge];
        let sensitivity = |cycle: &Cycle| self.standard.with_doubts(1, &cycle.sensitivity);
        let [end_point, fitted] = [&found.end_point_sensitivity, &found.sensitivity]
            .map(|it| it.value().unwrap_or(f64::NAN));
        hold_figure("sensitivity", &sensitivity);
        hold_figure("rated_output", &|cycle| {
            sensitivity(cycle).shifted(end_point - fitted).scaled(gauge.capacity_n)
        });
        hold_figure("counts_per_unit", &|cycle| {
            in_counts(&sensitivity(cycle), gauge.output_per_count)
        });
        hold_figure("hysteresis", &|cycle| cycle.hysteresis.clone());
        hold_figure("zero_return", &|cycle| cycle.zero_return.clone());
    }
}

impl Readings<'_> {
    /// Whether the gauge stayed in its place from the last series of a sign through this one.
    fn are_mounted_alike(&self, cycles: &[Cycle], cycle: usize) -> bool {
        let angle_rad = |cycle: usize| self.angles_rad[cycles[cycle].points.start];
        cycles[cycle].previous.is_none_or(|previous| angle_rad(previous) == angle_rad(cycle))
    }
}

/// These figures belong to the curve through both signs, so they take a series of each.
fn hold_rounds(standard: &Standard, repeats: &Repeats, step: &mut Step) {
    let rounds = repeats.rounds.len();
    let round_name = |round: usize| match repeats.cycles.len() {
        cycles if cycles == rounds => series_name(round),
        _ => format!("{} and {}", series_name(round), round + rounds + 1),
    };
    let mut hold_figure = |name: &str, figure: &dyn Fn(&Calibration) -> Option<Estimate>| {
        let case = |(round, own)| Some((round_name(round), figure(own)?));
        hold(step, name, repeats.rounds.iter().enumerate().filter_map(case));
    };
    hold_figure("offset", &|it| Some(it.offset.clone()));
    hold_figure("quadratic", &|it| Some(standard.with_doubts(2, it.quadratic.as_ref()?)));
    hold_figure("cubic", &|it| Some(standard.with_doubts(3, it.cubic.as_ref()?)));
    hold_figure(RESIDUAL, &|it| Some(it.residual_sd.clone()));
    hold_figure("nonlinearity", &|it| Some(it.nonlinearity.clone()));
    hold_figure("nonlinearity_end_point", &|it| Some(it.nonlinearity_end_point.clone()));
    hold_figure("nonlinearity_through_zero", &|it| Some(it.nonlinearity_through_zero.clone()));
    hold_figure("combined_error", &|it| Some(it.combined_error.clone()));
}

/// The drift from the zero that ends one series to the next of its sign. Both have the same loads
/// behind them, so hysteresis cancels, and so does creep unless it is slower than a series.
fn drifts(readings: &Readings<'_>, cycles: &[Cycle], full_scale: f64) -> Vec<(String, Estimate)> {
    let drift = |(index, cycle): (usize, &Cycle)| {
        let (from, to) = (cycles[cycle.previous?].points.end - 1, cycle.points.end - 1);
        let (before, after) = (readings.points[from], readings.points[to]);
        let between_s = readings.dwells[from].0[0]..readings.dwells[to].0[0];
        // The trace does not say how long an interruption lasted, and the zero drifted meanwhile.
        if readings.resumed_at_s.iter().any(|at_s| between_s.contains(at_s))
            || !readings.are_mounted_alike(cycles, index)
        {
            return None;
        }
        let span_s = between_s.end - between_s.start;
        let sd = libm::hypot(before.standard_error?, after.standard_error?);
        let scatter = Contribution::normal("scatter", sd, f64::INFINITY);
        let change = Estimate::new(after.reading - before.reading).with(scatter);
        Some((series_name(index), change.scaled(100.0 / full_scale / span_s)))
    };
    cycles.iter().enumerate().filter_map(drift).collect()
}
