//! A certificate from another instrument's log.

use std::path::PathBuf;

use jiff::civil::Date;
use twinbench_analysis::calibration::{self, Calibration, Options, Point};
use twinbench_files::rig::Laboratory;
use twinbench_files::units::{Quantity, Unit};
use twinbench_files::{Document, plain};
use twinbench_results::{Particulars, Run, Scale, Step, counted, significant};

use super::LogError;
use super::units::flag_value;
use crate::assess::certificate;
use crate::assess::gauge::MOST_LISTED;

/// SI units, as they are written here and in D-SI.
const LOADS: [(&str, &str); 4] =
    [("N", "\\newton"), ("N*m", "\\newton\\metre"), ("kg", "\\kilogram"), ("N/m^2", "\\pascal")];
const READINGS: [(&str, &str); 2] = [("V", "\\volt"), ("A", "\\ampere")];

/// What a log does not say, and its certificate must.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CertificateOrder {
    /// The sensor's serial number.
    pub serial: String,
    /// Its type.
    pub model: Option<String>,
    /// The day on which the readings were taken, such as `2026-03-31`.
    pub date: String,
    /// The last day on which the calibration holds.
    pub due: Option<String>,
    /// A file with a `[laboratory]`, such as a rig file.
    pub laboratory: Option<PathBuf>,
    /// What gave the loads, each in words.
    pub standards: Vec<String>,
    /// The instrument that read the sensor.
    pub readout: Option<String>,
    /// Such as `10V`.
    pub excitation: Option<String>,
}

/// `unit` as one of `known`, if it is of their kind.
fn scale(unit: &str, known: &[(&str, &'static str)]) -> Option<Scale> {
    let one = format!("1 {unit}").parse::<Quantity>().ok()?;
    known
        .iter()
        .find_map(|(si, digital)| Some(Scale::new((unit, 1.0), (digital, one.to(&Unit::si(si))?))))
}

fn day(flag: &str, text: &str) -> Result<String, LogError> {
    let wrong =
        |_| LogError::new(format!("{flag}: `{}` is no day; write it as 2026-03-31", plain(text)));
    text.trim().parse::<Date>().map(|day| day.to_string()).map_err(wrong)
}

impl CertificateOrder {
    /// `units` are those of the loads and the readings.
    pub(super) fn issue(
        &self,
        points: &[Point],
        found: &Calibration,
        options: &Options,
        units: &[Option<String>; 2],
        step: &mut Step,
    ) -> Result<(), LogError> {
        let refuse = |message: &str| LogError::new(message.to_owned());
        if points.len() > MOST_LISTED {
            return Err(refuse(&format!(
                "a certificate lists every point, and takes at most {MOST_LISTED}; give one mean for each loading"
            )));
        }
        if options.weight_tolerance == 0.0 {
            return Err(refuse(
                "no load is exact; give a certificate a --weight-tolerance above zero",
            ));
        }
        let mut particulars = Particulars::default();
        particulars.load = units[0].as_deref().and_then(|unit| scale(unit, &LOADS)).ok_or_else(|| {
            refuse("a certificate needs the loads as forces, torques, masses or pressures; give their unit, as in --load 1:kN")
        })?;
        let reading = units[1].as_deref().unwrap_or("counts");
        let ratio = || {
            scale(reading, &[("1", Scale::bridge().digital.0)]).filter(|_| reading.contains('/'))
        };
        particulars.reading =
            (scale(reading, &READINGS).or_else(|| scale(reading, &LOADS)).or_else(ratio))
                .unwrap_or(Scale::new((reading, 1.0), ("\\one", 1.0)));
        (particulars.model, particulars.readout) = (self.model.clone(), self.readout.clone());
        particulars.excitation_v = flag_value("--excitation", self.excitation.as_deref(), "V")?;
        particulars.standards = self.standards.iter().cloned().map(certificate::standard).collect();
        particulars.shows_due = self.due.is_some();
        particulars.method = vec![
            format!("{} were taken with another instrument, and are worked out here from its log.", counted(points.len(), "reading")),
            format!("The loads are taken as logged, within {} %.", significant(100.0 * options.weight_tolerance, 4)),
            "The uncertainty in use is for the same readout, and readings that are averaged as those in the log were. Creep is not in it.".to_owned(),
        ];
        let made = day("--date", &self.date)?;
        let mut record = certificate::record(&Run::new("", &made), &step.name, points, found);
        record.serial = Some(self.serial.clone());
        record.due =
            self.due.as_deref().map(|due| day("--due", due)).transpose()?.unwrap_or_default();
        record.weights_tolerance = options.weight_tolerance;
        let read = |path: &PathBuf| Laboratory::read(&Document::read(path)?);
        let laboratory = self
            .laboratory
            .as_ref()
            .map(read)
            .transpose()
            .map_err(|error| refuse(error.details()))?;
        let in_use = calibration::in_use(points, found, options, |_| Vec::new())
            .map_err(|error| refuse(&error.to_string()))?;
        certificate::issue(record, particulars, laboratory.as_ref(), &in_use, step);
        Ok(())
    }
}
