//! Plots of the moments before a stop.

use twinbench_files::rig::Rig;
use twinbench_results::{Figure, Stroke};

use super::{CURRENT, POSITION, VOLTAGE};
use twinbench_records::recording::{TIME, Trace};

/// Each axis's last seconds, as evidence for a diagnosis.
pub fn before_the_stop(rig: &Rig, trace: &Trace) -> Vec<Figure> {
    let time_s = trace.column(TIME);
    let figure = |signal: &str, unit: &str| {
        let figure = Figure::new(
            &format!("The {signal} before the stop"),
            "time (s)",
            &format!("{signal} ({unit})"),
        );
        rig.axes.iter().fold(figure, |figure, axis| {
            figure.with(
                &axis.name,
                Stroke::Line,
                time_s.iter().copied().zip(trace.signal(&axis.name, signal).iter().copied()),
            )
        })
    };
    let figures = [figure(VOLTAGE, "V"), figure(CURRENT, "A"), figure(POSITION, "rad or m")];
    figures.into_iter().filter(|figure| !figure.series.is_empty()).collect()
}
