//! How to measure with the sensor: the formula, its uncertainty, and constants for firmware.

use maud::{Markup, html};
use twinbench_results::{CertifiedLoad, Table, significant};

use super::Certificate;
use crate::html::{budget, table};
use crate::shown::safe;

/// Such as `1.5·X − 0.2·X²`.
fn polynomial(factors: impl Iterator<Item = f64>) -> String {
    let terms = factors
        .zip(["X", "X²", "X³"])
        .map(|(factor, power)| format!("{}·{power}", significant(factor, 7)));
    Vec::from_iter(terms).join(" + ").replace("+ -", "− ")
}

/// How many decimals show `size` to so many digits.
fn decimals(size: f64, digits: i32) -> usize {
    (digits - 1 - size.log10().floor().clamp(-12.0, 12.0) as i32).max(0) as usize
}

impl Certificate<'_> {
    pub(super) fn use_section(&self) -> Markup {
        let (load_unit, (reading_unit, factor)) =
            (safe(&self.particulars.load.shown.0), &self.particulars.reading.shown);
        let factors =
            self.made.load_coefficients.iter().zip(1..).map(|(it, power)| it / factor.powi(power));
        html! { @if !self.made.in_use.is_empty() {
            h2 { "Measuring with this sensor" }
            pre { "F = " (polynomial(factors)) "\nwith the load F in " (load_unit) ", and the deflection X in " (safe(reading_unit)) }
            p {
                "Tare the sensor with no load. A load that is worked out so is within U of the true one at least 95 % of the time, on the way up or down. "
                "U is the larger of the two errors, which hold non-linearity and hysteresis, plus the 95 % uncertainty of that error and of one more measurement. "
                "Between two loads, take the larger U. Temperature, ageing and another readout's gain are not in it, nor is another mounting unless the method has several."
            }
            (table(&self.use_table()))
            @if let Some((load, error)) = &self.particulars.least_certain {
                h3 { "What U holds besides the error, at " (significant(*load, 6)) " " (load_unit) }
                (budget(self.step, &[error]))
            }
            (self.firmware())
        } }
    }

    fn use_table(&self) -> Table {
        let (load_unit, (reading_unit, factor)) =
            (&self.particulars.load.shown.0, &self.particulars.reading.shown);
        let loads = &self.made.in_use;
        let least =
            loads.iter().map(|it| it.uncertainty).filter(|it| *it > 0.0).fold(f64::MAX, f64::min);
        let largest = loads
            .iter()
            .flat_map(|it| it.deflections)
            .flatten()
            .fold(0.0, |most, it| it.abs().max(most));
        let (of_loads, of_readings) = (decimals(least, 2), decimals(largest * factor, 6));
        let show = |value: Option<f64>, places: usize| {
            value.map_or("–".to_owned(), |it| format!("{it:.places$}"))
        };
        let row = |at: &CertifiedLoad| {
            // An uncertainty is never rounded down.
            let step = 10_f64.powi(-(of_loads as i32));
            let uncertainty = (at.uncertainty / step).ceil() * step;
            let share =
                (at.load != 0.0).then(|| significant(100.0 * uncertainty / at.load.abs(), 2));
            [significant(at.load, 7)]
                .into_iter()
                .chain(at.deflections.map(|it| show(it.map(|it| it * factor), of_readings)))
                .chain(at.errors.map(|it| show(it, of_loads)))
                .chain([
                    format!("± {}", show(Some(uncertainty), of_loads)),
                    share.unwrap_or("–".to_owned()),
                ])
                .collect()
        };
        let header = [
            format!("F ({load_unit})"),
            format!("X rising ({reading_unit})"),
            format!("X falling ({reading_unit})"),
            format!("error rising ({load_unit})"),
            format!("error falling ({load_unit})"),
            format!("U ({load_unit})"),
            "U (% of F)".to_owned(),
        ];
        Table::new("", &header.each_ref().map(String::as_str), loads.iter().map(row))
    }

    fn firmware(&self) -> Markup {
        let (Some(per_count), [linear, higher @ ..]) =
            (self.particulars.reading_per_count, &self.made.load_coefficients[..])
        else {
            return html! {};
        };
        let literal = |value: f64| format!("{:?}", value as f32);
        let (counts_per_unit, zero_counts) = (
            literal(1.0 / (linear * per_count)),
            (self.made.zero_reading / per_count).round() as i32,
        );
        let [quadratic, cubic] =
            [0, 1].map(|k| literal(higher.get(k).map_or(0.0, |it| it / linear.powi(k as i32 + 2))));
        let (curve, load) = if higher.is_empty() {
            (String::new(), "x".to_owned())
        } else {
            (
                format!(".with_curve({quadratic}, {cubic})"),
                format!("x * (1.0f + x * ({quadratic}f + x * {cubic}f))"),
            )
        };
        let name = if self.made.is_torque { "newton_metres" } else { "newtons" };
        let mark =
            if self.made.simulated { "// Simulated: not valid for any real sensor.\n" } else { "" };
        html! {
            h3 { "The same for firmware, in counts of this readout" }
            pre.rust {
                (mark) "// Rust, with the crate twinbench-strain-gauge\n"
                "let mut sensor = twinbench_strain_gauge::Calibration::new(" (counts_per_unit) ", " (zero_counts) ")" (curve) ";\n"
                "sensor.tare(counts_at_no_load);\n"
                "let " (name) " = sensor.newtons(counts);"
            }
            pre.c {
                (mark) "// C\n"
                "static const float counts_per_unit = " (counts_per_unit) "f;\n"
                "static long zero_counts = " (zero_counts) "; // To tare, set this to the counts at no load.\n"
                "float " (name) "(long counts) {\n"
                "    float x = (float)(counts - zero_counts) / counts_per_unit;\n"
                "    return " (load) ";\n}"
            }
        }
    }
}
