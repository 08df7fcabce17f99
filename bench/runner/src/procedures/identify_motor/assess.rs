//! From the recorded drives to the step's measurements, plots and proposed gains.

use twinbench_analysis::motor::{Identification, Options, Tolerances};
use twinbench_analysis::{Error, tuning};
use twinbench_protocol::config::CurrentConfig;
use twinbench_records::recording::Trace;
use twinbench_results::{Step, counted};

use super::drives::{Drives, inductances_h};
use super::free::{Free, Losses, Waveform};
use super::{Drive, IdentifyMotor, allowances, repeats, residuals, sheet, start, without_current};
use crate::assess::motor;
use crate::drive::procedure::{Context, Procedure};

/// How much longer L / R may seem: through the sampling alone, and through a monitor or a filter.
const SAMPLING_BLUR_S: f64 = 0.1e-3;
const SLOW_SENSOR_BLUR_S: f64 = 0.35e-3;

impl IdentifyMotor {
    fn options(&self, context: &Context<'_>) -> Options {
        let mut options = Options::default();
        options.tolerances = Tolerances::new(
            context.wiring.voltage_tolerance,
            context.wiring.current_tolerances[self.axis],
            0.0,
            context.rig.clock_tolerance,
        );
        let is_assembled = !matches!(self.drive, Drive::Free(_));
        options.has_drop = true;
        options.backlash = matches!(self.drive, Drive::Sweep(_));
        options.gravity = is_assembled && !self.slides;
        options.weight = is_assembled && self.slides;
        options.unfiltered =
            self.has_monitor(context) || context.wiring.current_filters_s[self.axis] > 0.0;
        options.noisy_inrush = self.has_monitor(context) && self.has_steps();
        options.winding_temperature_c = self.temperature_c;
        options.temperature_tolerance_k = self.temperature_tolerance_k;
        options.rating =
            self.rated_v.map(|volts| sheet::rating(&context.rig.axes[self.axis], volts));
        options
    }

    fn monitor_age_s(&self, context: &Context<'_>) -> Option<f64> {
        match context.wiring.axes[self.axis].current {
            CurrentConfig::Monitor { monitor, .. } => Some(allowances::monitor_age_s(monitor.chip)),
            _ => None,
        }
    }

    fn has_monitor(&self, context: &Context<'_>) -> bool {
        self.monitor_age_s(context).is_some()
    }

    fn has_steps(&self) -> bool {
        matches!(self.drive, Drive::Free(Free { waveform: Waveform::Step, .. }))
    }

    /// Returns the largest error that the ripple gives the current, as a torque.
    fn widen_budgets(
        &self,
        context: &Context<'_>,
        drives: &Drives<'_>,
        found: &mut Identification,
    ) -> f64 {
        let (axis, volts) = (&context.rig.axes[self.axis], &drives.volts);
        let peak_v = volts.iter().fold(0.0, |most, v| v.abs().max(most));
        allowances::for_sag(found, drives.supply_v);
        let ripple_nm = if let Some(age_s) = self.monitor_age_s(context) {
            // The winding's equation of a sweep has no lag of its own for the current.
            let is_lag_fitted =
                found.current_lag.is_some() && !matches!(self.drive, Drive::Sweep(_));
            allowances::for_monitor(found, age_s, is_lag_fitted, peak_v);
            0.0
        } else {
            allowances::for_ripple(
                found,
                inductances_h(found, SAMPLING_BLUR_S),
                context.rig.supply_v,
            )
        };
        allowances::for_filter(found, context.wiring.current_filters_s[self.axis]);
        match &self.drive {
            Drive::Sweep(_) => {
                allowances::for_coarse_counts(found, axis);
                allowances::for_play(found, &drives.recordings(), self.slides);
            }
            Drive::Free(free) => {
                allowances::for_rounded_counts(found, axis.per_count.abs());
                allowances::for_weak_drive(found, peak_v);
                allowances::for_brushes(found, axis.bridge.drop_v, peak_v);
                if free.waveform == Waveform::Ramp {
                    allowances::for_ramp(found, f64::from(free.ticks) / 1e3, peak_v);
                }
                let waits = (drives.parts.iter())
                    .flat_map(|(_, rows)| rows.clone().take_while(|row| volts[*row] == 0.0));
                let at_rest_a =
                    Vec::from_iter(waits.filter_map(|row| drives.amps.get(row).copied()));
                allowances::for_lone_directions(found, &free.voltages_v, self.rated_v);
                allowances::for_zero(found, &at_rest_a, &free.voltages_v, ripple_nm);
            }
            Drive::Shuttle(_) => {
                allowances::for_unfitted_drop(
                    found,
                    axis.bridge.drop_v,
                    context.rig.supply_v,
                    peak_v,
                );
                allowances::for_short_pulses(found);
            }
        }
        ripple_nm
    }

    /// What a declared filter or a monitor explains has its own lines in the budgets.
    fn lead(&self, context: &Context<'_>, found: &Identification) -> Option<residuals::Lead> {
        if !self.has_steps() {
            return None;
        }
        let known_s = self
            .monitor_age_s(context)
            .unwrap_or(context.wiring.current_filters_s[self.axis] / 2.0);
        residuals::Lead::of(found, context.rig.axes[self.axis].per_count.abs(), known_s)
    }

    fn name_part(&self, part: usize) -> String {
        match &self.drive {
            Drive::Free(free) => free.name_part(part),
            Drive::Sweep(_) => format!("sweep {part}"),
            Drive::Shuttle(_) => format!("pulse {part}"),
        }
    }

    pub(super) fn judge(
        &self,
        context: &Context<'_>,
        trace: &Trace,
        step: &mut Step,
    ) -> Result<(), Error> {
        let (axis, options) = (&context.rig.axes[self.axis], self.options(context));
        let last_part = if let Drive::Free(free) = &self.drive { free.parts() } else { usize::MAX };
        let mut drives =
            Drives::new(axis, context.wiring.current_filters_s[self.axis], trace, last_part);
        let mut found = drives
            .fit(&options, if options.unfiltered { SLOW_SENSOR_BLUR_S } else { SAMPLING_BLUR_S })?;
        let (parts, recordings) = (&drives.parts, drives.recordings());
        let ripple_nm = self.widen_budgets(context, &drives, &mut found);
        if drives.amps.is_empty() {
            let is_steady = matches!(&self.drive, Drive::Free(free) if matches!(free.waveform, Waveform::Step | Waveform::Staircase));
            without_current::complete(&mut found, &recordings, is_steady, axis, &options);
        }
        let lead = self.lead(context, &found);
        lead.iter().for_each(|lead| allowances::for_lead(&mut found, lead.share));
        let repeats = repeats::Repeats::of(&found, &|recording| self.name_part(parts[recording].0));
        if matches!(self.drive, Drive::Free(Free { repeats: 1, .. })) {
            allowances::for_single_repeats(&mut found, repeats.span_of_resistance());
        }

        // The traces and the servo have the bridge in them, and a winding as warm as it was.
        let traces = std::mem::take(&mut found.traces);
        let mut own = found.clone();
        found.traces = traces;
        allowances::for_quick_winding(
            &mut own,
            self.has_monitor(context),
            context.wiring.current_filters_s[self.axis],
        );
        if let Drive::Free(Free { waveform: Waveform::Ramp, .. }) = self.drive {
            allowances::for_vague_ramp(&mut own);
        }
        let warming = repeats.warming().filter(|_| matches!(self.drive, Drive::Free(_)));
        warming.iter().for_each(|warming| warming.take_off(&mut own, step));
        sheet::take_bridge_off(&mut own, &axis.bridge);
        motor::measure_all(&own, motor::measurands(self.slides), step);
        if let Drive::Free(_) = self.drive {
            motor::measure_effects(&own, "V", step);
        }
        if let Some(rated_v) = self.rated_v.filter(|_| motor::fits(&found)) {
            sheet::measure_all(&own, axis, rated_v, step);
            start::measure_voltage(context, self.axis, trace, last_part, &found, step);
        }
        let place = |recording: usize, rows: &[usize]| {
            let time_s = rows.first().map_or(0.0, |row| recordings[recording].time_s[*row]);
            format!("{}, from {time_s:.3} s in the trace", counted(rows.len(), "sample"))
        };
        motor::warn(&found, &place, step);
        if let Drive::Free(free @ Free { waveform: Waveform::Step, .. }) = &self.drive {
            let volts_of =
                |recording: usize| free.voltages_v[(parts[recording].0 - 1) / free.repeats];
            residuals::warn_of_bent_line(&found, &volts_of, step);
            lead.iter().for_each(|lead| lead.warn(step));
        }
        let shown = match &self.drive {
            Drive::Free(free) => {
                let settling =
                    found.time_constant.value().filter(|_| !self.slides && !drives.amps.is_empty());
                let losses = Losses {
                    bridge: &axis.bridge,
                    drop_v: &found.voltage_drop,
                    ripple_a: found.torque_constant.value().map_or(0.0, |it| ripple_nm / it),
                    supply_v: context.rig.supply_v,
                };
                free.assess(parts, &recordings, (&options.tolerances, losses), settling, step)
            }
            Drive::Sweep(sweep) => sweep.describe(axis.motion, step),
            Drive::Shuttle(shuttle) => shuttle.describe(step),
        };
        repeats.hold(warming.as_ref(), step);
        if drives.amps.is_empty() {
            without_current::explain(&self.measurands(), step);
        }
        step.warnings.iter_mut().for_each(|warning| warning.device = Some(axis.name.clone()));
        motor::draw(&found, &shown, ["s", if self.slides { "m/s" } else { "rad/s" }, "A"], step);
        let mut tuning = tuning::Options::default();
        (tuning.resolution_rad, tuning.voltage_limit_v) =
            (axis.per_count.abs(), axis.max_voltage_v);
        motor::propose(&found, &tuning, axis.motion.unit(), step);
        Ok(())
    }
}
