//! The calibration to keep, and what its certificate says of how it was made.

use jiff::ToSpan;
use twinbench_analysis::Error;
use twinbench_analysis::calibration::{self, Calibration, Options};
use twinbench_analysis::uncertainty::Contribution;
use twinbench_files::quantity::Motion;
use twinbench_files::rig::{Gravity, Rig};
use twinbench_results::{
    Diagnosis, Particulars, Scale, Standard, Step, counted, safe, significant,
};

use super::readings::{MOUNTINGS, Readings};
use super::standard::{air_kg_m3, gravity_m_s2, gravity_tolerance};
use super::{CalibrateGauge, Role};
use crate::assess::certificate::{self, standard};
use crate::drive::procedure::{Context, date_of};

/// When the suite names no time, a later run is warned after this one.
const USUAL_VALID_DAYS: i64 = 365;

fn percent(share: f64) -> String {
    format!("{} %", significant(100.0 * share, 4))
}

fn due_text(due: Option<(u16, u8, u8)>) -> Option<String> {
    date_of(due).map(|due| due.to_string())
}

impl CalibrateGauge {
    pub(super) fn certify(
        &self,
        context: &Context<'_>,
        readings: &Readings<'_>,
        found: &Calibration,
        options: &Options,
        step: &mut Step,
    ) -> Result<(), Error> {
        let (rig, gauge) = (context.rig, &context.rig.gauges[self.gauge]);
        let points = &readings.points;
        let share = |name: &str| {
            let sizes = step
                .measurement(name)
                .into_iter()
                .flat_map(|it| it.cases.iter().map(|it| it.value).chain([it.value]));
            sizes.flatten().fold(0.0, |most: f64, percent| most.max(percent.abs() / 100.0))
        };
        let (creep, noise) = (share("creep"), share("noise") * self.largest_load());
        let others = |load: f64| {
            let doubts = self
                .standard
                .doubts
                .iter()
                .map(|(name, share)| Contribution::rectangular(*name, load * share));
            // One conversion is the tare, and one the reading.
            let noise = Contribution::normal("noise", noise * 2_f64.sqrt(), f64::INFINITY);
            let count = (gauge.output_per_count * self.largest_load() / found.full_scale).abs();
            doubts
                .chain([
                    Contribution::rectangular("creep", load * creep),
                    noise,
                    Contribution::rectangular("resolution", count),
                    readings.mounting(load, 1.0 + MOUNTINGS.recip()),
                ])
                .collect()
        };
        let in_use = calibration::in_use(points, found, options, others)?;

        let mut record = certificate::record(context.run, &step.name, points, found);
        (record.gauge, record.is_torque) = (gauge.name.clone(), gauge.is_torque);
        record.serial = context.serial(self.gauge).map(str::to_owned);
        record.made.clone_from(&context.measured);
        let days = self.valid_days.unwrap_or(USUAL_VALID_DAYS).days();
        let due = context.today().and_then(|today| today.checked_add(days).ok());
        record.due = due.map(|due| due.to_string()).unwrap_or_default();
        record.gravity_m_s2 = gravity_m_s2(rig);
        record.weights_tolerance = options.weight_tolerance + 2.0 * options.load_uncertainty;
        (record.weights_certificate, record.weights_due) =
            match self.standard.reference.and_then(|it| rig.gauges[it].reference.as_ref()) {
                Some(cell) => (Some(cell.certificate.clone()), due_text(cell.due)),
                None => (rig.weights.certificate.clone(), due_text(rig.weights.due)),
            };

        let mut particulars = Particulars::default();
        (particulars.manufacturer, particulars.model) =
            (gauge.manufacturer.clone(), gauge.model.clone());
        (particulars.capacity, particulars.excitation_v) =
            (Some(gauge.capacity_n), gauge.excitation_v);
        let chip = context.wiring.gauges[self.gauge].describe().name;
        particulars.readout = Some(format!("{chip}, {} samples a second", gauge.rate_hz));
        particulars.reading_per_count = Some(gauge.output_per_count);
        particulars.method = self.method();
        particulars.standards = self.standards(context);
        particulars.conditions = self.conditions(rig);
        particulars.shows_due = self.valid_days.is_some();
        particulars.reading = Scale::bridge();
        if gauge.is_torque {
            particulars.load = Scale::torque();
        }
        certificate::issue(record, particulars, rig.laboratory.as_ref(), &in_use, step);
        Ok(())
    }

    fn method(&self) -> Vec<String> {
        let series = self.stages.iter().filter_map(|stage| match stage.role {
            Role::Point { series, .. } => Some(series),
            _ => None,
        });
        let source = match (self.standard.reference, self.standard.arm) {
            (Some(_), _) => {
                "The sensor was loaded in series with a reference cell. Each reading was carried from the load that the reference showed to the nominal load, along the sensor's own curve."
            }
            (None, Some(_)) => "The sensor was twisted by weights on a level arm.",
            (None, None) if self.standard.needs_gravity => {
                "The sensor was loaded with dead weights, allowing for gravity and the buoyancy of air."
            }
            (None, None) => "The sensor was loaded with known forces.",
        };
        let mut method = vec![
            source.to_owned(),
            format!(
                "After a warm-up of {} s and {}, it was taken up to the largest load and down again in {} series. Each reading is the mean over {} s, once it had settled.",
                significant(self.stages[0].hold_s, 6),
                counted(self.preloads, "preload"),
                series.max().unwrap_or(0),
                significant(self.dwell_s, 6)
            ),
        ];
        let mut angles = Vec::from_iter(self.stages.iter().map(|it| it.angle_rad));
        angles.dedup();
        if let [_, first, second, ..] = angles[..] {
            let [first, second] = [first, second].map(|it| Motion::Turns.show(it));
            method.push(format!("After two series it was mounted at {first} and then at {second}, with one series at each. What that changed is in the uncertainties."));
        }
        if let Some(hold) = self.stages.iter().find(|it| it.role == Role::Creep) {
            method.push(format!(
                "For creep, the largest load was then held for {} s.",
                significant(hold.hold_s, 6)
            ));
        }
        method.push("The uncertainty in use is for one conversion through the readout named here, after a tare of one.".to_owned());
        method
    }

    fn standards(&self, context: &Context<'_>) -> Vec<Standard> {
        let (rig, weights) = (context.rig, &context.rig.weights);
        let mut standards = Vec::new();
        let mut add = |name: String,
                       [value, uncertainty]: [Option<String>; 2],
                       certificate: Option<String>,
                       due| {
            let mut standard = standard(name);
            (standard.value, standard.uncertainty) = (value, uncertainty);
            (standard.certificate, standard.due) = (certificate, due_text(due));
            standards.push(standard);
        };
        for piece in self.standard.pieces.iter().map(|it| &weights.pieces[*it]) {
            let grams = |mass_kg: f64| format!("{} g", significant(1e3 * mass_kg, 10));
            let figures = [grams(piece.mass_kg), grams(piece.uncertainty_kg) + ", k = 2"];
            add(
                format!("Weight {}", piece.id),
                figures.map(Some),
                piece.certificate.clone(),
                piece.due,
            );
        }
        if let Some((cell, certified)) = self
            .standard
            .reference
            .map(|it| &rig.gauges[it])
            .and_then(|it| Some((it, it.reference.as_ref()?)))
        {
            let serial = context.run.serials.get(&cell.name).or(cell.serial.as_ref());
            let names =
                [cell.manufacturer.as_ref(), cell.model.as_ref(), serial.or(Some(&cell.name))];
            let name = Vec::from_iter(names.into_iter().flatten().map(String::as_str)).join(" ");
            let capacity =
                format!("{} {}", significant(cell.capacity_n, 6), cell.unit().replace('*', "·"));
            let figures = [capacity, percent(certified.uncertainty) + ", k = 2"];
            add(
                format!("Reference cell {name}"),
                figures.map(Some),
                Some(certified.certificate.clone()),
                certified.due,
            );
        } else if self.standard.pieces.is_empty() {
            let name =
                if self.standard.needs_gravity { "Set of weights" } else { "Source of force" };
            let within =
                (weights.tolerance > 0.0).then(|| format!("within {}", percent(weights.tolerance)));
            add(name.to_owned(), [None, within], weights.certificate.clone(), weights.due);
        }
        if let Some(arm) = self.standard.arm {
            let millimetres = |length_m: f64| format!("{} mm", significant(1e3 * length_m, 7));
            let figures = [
                millimetres(arm.length.si()),
                format!("within {}", millimetres(arm.tolerance.si())),
            ];
            add("Arm".to_owned(), figures.map(Some), None, None);
        }
        standards
    }

    fn conditions(&self, rig: &Rig) -> Vec<(String, String)> {
        let gravity = match rig.gravity {
            Gravity::Given { .. } => String::new(),
            Gravity::Standard => format!(", assumed within {}", percent(gravity_tolerance(rig))),
            _ => ", from the site's latitude and height".to_owned(),
        };
        let air = if rig.air_density_kg_m3.is_some() { "" } else { ", assumed" };
        let conditions = [
            ("Gravity".to_owned(), format!("{:.5} m/s²{gravity}", gravity_m_s2(rig))),
            ("Density of air".to_owned(), format!("{} kg/m³{air}", significant(air_kg_m3(rig), 4))),
        ];
        conditions.into_iter().filter(|_| self.standard.needs_gravity).collect()
    }

    /// Says what the figures rest on, and warns of what is overdue.
    pub(super) fn name_sources(&self, context: &Context<'_>, step: &mut Step) {
        let (rig, name) = (context.rig, &context.rig.gauges[self.gauge].name);
        step.notes.push(match (self.standard.reference, rig.gravity) {
            (Some(cell), _) => format!(
                "Loads are from the reference {}, through its certificate.",
                rig.gauges[cell].name
            ),
            _ if !self.standard.needs_gravity => {
                "Loads are forces, as the suite gives them.".to_owned()
            }
            (_, Gravity::Standard) => "Loads assume standard gravity, within 0.3 %.".to_owned(),
            _ => {
                format!("Loads are reckoned with a local gravity of {:.4} m/s².", gravity_m_s2(rig))
            }
        });
        step.notes.extend(self.standard.remark.clone());
        self.warn_of_standards(context, step);
        if let Some((own, unit)) = context
            .serial(self.gauge)
            .zip(context.run.dut.as_deref())
            .filter(|(own, unit)| own != unit)
        {
            step.notes.push(safe(&format!(
                "{name} is {own}, in the unit {unit}. `--serial {name}=…` gives it another number."
            )));
        }
        context.name_calibration(self.gauge, step);
        step.notes.push(match context.calibration(self.gauge) {
            Some(_) => "The as-found error is through that calibration.".to_owned(),
            None => "There is no earlier calibration, so the as-found error is against the rated output.".to_owned(),
        });
    }

    fn warn_of_standards(&self, context: &Context<'_>, step: &mut Step) {
        let rig = context.rig;
        if let Some(cell) = self.standard.reference.map(|it| &rig.gauges[it]) {
            let ran_out = context.ran_out(cell.reference.as_ref().and_then(|it| it.due));
            let message =
                ran_out.map(|due| format!("its certificate ran out on {due}; have it calibrated"));
            step.warnings
                .extend(message.map(|it| Diagnosis::new("reference-overdue", it).of(&cell.name)));
        } else if self.standard.pieces.is_empty() {
            context.warn_of_weights(step);
        }
        for piece in self.standard.pieces.iter().map(|it| &rig.weights.pieces[*it]) {
            let message = context.ran_out(piece.due).map(|due| {
                format!(
                    "the certificate of {} ran out on {due}; have it calibrated",
                    safe(&piece.id)
                )
            });
            step.warnings.extend(message.map(|it| Diagnosis::new("weights-overdue", it)));
        }
    }
}
