//! The voltages that friction and a weight take, and WPILib's constants.

use twinbench_analysis::Estimate;
use twinbench_analysis::motor::{Identification, Model};
use twinbench_files::plain;
use twinbench_results::{Step, significant};

use super::read::Data;
use crate::analyze::units::OWN_UNITS;
use crate::assess::measure;

/// What gravity takes: a torque or a force if the current was logged, and otherwise a voltage.
pub struct Load {
    weight: Option<Estimate>,
    /// The factors of cos θ and sin θ.
    swing: Option<[Estimate; 2]>,
}

impl Load {
    pub fn take(found: &mut Identification) -> Self {
        Self { weight: found.weight.take(), swing: found.gravity.take() }
    }

    pub fn measure(&self, found: &Identification, file: &Data, step: &mut Step) {
        let volts = file.kind.input.unwrap_or(OWN_UNITS);
        let torque = step.measurement("coulomb_friction").map(|it| it.unit.clone());
        let (ending, unit) = match found.model {
            Model::FirstOrder => ("_voltage", volts),
            _ => ("", torque.as_deref().unwrap_or(OWN_UNITS)),
        };
        if found.model == Model::FirstOrder && found.friction_voltage.value().is_some() {
            measure(step, [("friction_voltage", volts)], [&found.friction_voltage]);
        }
        let swing = ["gravity_cos", "gravity_sin"].into_iter().zip(self.swing.iter().flatten());
        for (name, load) in self.weight.iter().map(|it| ("weight", it)).chain(swing) {
            measure(step, [(&format!("{name}{ending}"), unit)], [load]);
        }
        if self.weight.is_some() || self.swing.is_some() {
            step.notes
                .push("A weight seems to pull on the axis, which the fit allows for.".to_owned());
        }
    }

    /// V = kS·sign v + kV·v + kA·a + kG, where an arm's kG is times the cosine of its angle.
    pub fn measure_as_sysid(&self, found: &Identification, file: &Data, step: &mut Step) {
        let Some((gain, time_constant_s)) = found.gain.value().zip(found.time_constant.value())
        else {
            return;
        };
        let kv = found.gain.scaled(1.0 / (gain * gain));
        let of_gain = kv.scaled(time_constant_s);
        let ka = of_gain.budget().iter().cloned().fold(
            found.time_constant.scaled(1.0 / gain),
            |ka, mut part| {
                part.name += " of the gain";
                ka.with(part)
            },
        );
        let travel = file.kind.speed_unit().filter(|_| file.kind.input.is_some());
        let unit = |time: &str| {
            travel.map_or(OWN_UNITS.to_owned(), |it| {
                format!("V*{time}/{}", it.trim_end_matches("/s"))
            })
        };
        let volts = file.kind.input.unwrap_or(OWN_UNITS);
        let measurands = [("ks", volts), ("kv", &unit("s")), ("ka", &unit("s^2"))];
        measure(step, measurands, [&found.friction_voltage, &kv, &ka]);
        let kg = self.weight.as_ref().or(self.swing.as_ref().map(|[cos, _]| cos));
        if let Some(kg) = kg.filter(|_| found.model == Model::FirstOrder) {
            measure(step, [("kg", volts)], [kg]);
        }
        if let Some((own, size)) = file.motion_unit.as_ref().filter(|(_, size)| *size != 1.0) {
            let [kv, ka] =
                [size / gain, size * time_constant_s / gain].map(|it| significant(it, 4));
            let own = plain(own.trim_end_matches("/s"));
            step.notes.push(format!(
                "In the log's own unit, kV is {kv} V·s/{own} and kA is {ka} V·s²/{own}."
            ));
        }
    }
}
