//! What every certificate needs, whether the bench or another instrument took the readings.

use twinbench_analysis::calibration::{Calibration, InUse, LoadInUse, Point};
use twinbench_files::rig::Laboratory;
use twinbench_results::{self as results, CertifiedLoad, FORMAT, Particulars, Run, Standard, Step};

use super::measurement_of;

pub fn standard(name: String) -> Standard {
    let mut standard = Standard::default();
    standard.name = name;
    standard
}

/// A record with the curve, and as yet nothing of the sensor or the standards.
pub fn record(
    run: &Run,
    step: &str,
    points: &[Point],
    found: &Calibration,
) -> results::Calibration {
    let mut record = results::Calibration::default();
    record.format = FORMAT;
    record.id = format!("{} {step}", run.started);
    (record.simulated, record.made) = (run.simulated, run.started.clone());
    record.coefficients = found.coefficients();
    let unloaded = points.iter().find(|point| point.load == 0.0);
    record.zero_reading = unloaded.map_or(found.reading_at(0.0), |point| point.reading);
    record.range_n =
        points.iter().fold([0.0_f64; 2], |[low, high], at| [low.min(at.load), high.max(at.load)]);
    record
}

/// Numbers the certificate, and gives the step that and its record.
pub fn issue(
    mut record: results::Calibration,
    mut particulars: Particulars,
    laboratory: Option<&Laboratory>,
    in_use: &InUse,
    step: &mut Step,
) {
    let factors = [1.0].into_iter().chain(in_use.curve).take(record.coefficients.len() - 1);
    record.load_coefficients =
        factors.zip(1..).map(|(it, power)| it / in_use.sensitivity.powi(power)).collect();
    record.in_use = in_use.loads.iter().map(certified).collect();
    record.number = Some(number(&record, laboratory.and_then(|it| it.number_prefix.as_deref())));
    let worst = in_use.loads.iter().max_by(|a, b| a.uncertainty.total_cmp(&b.uncertainty));
    let unit = &particulars.load.shown.0;
    particulars.least_certain =
        worst.map(|it| (it.load, measurement_of("load", unit, &it.worst_error)));
    particulars.laboratory = laboratory.map(issuer).unwrap_or_default();
    (step.calibration, step.particulars) = (Some(record), Some(Box::new(particulars)));
}

fn certified(found: &LoadInUse) -> CertifiedLoad {
    let mut load = CertifiedLoad::default();
    (load.load, load.uncertainty) = (found.load, found.uncertainty);
    (load.deflections, load.errors) = (found.deflections, found.errors);
    load
}

/// The time, and a checksum that tells apart what several benches or steps make in one second.
fn number(record: &results::Calibration, prefix: Option<&str>) -> String {
    let time = record.made.replace(['-', ':', 'Z'], "").replace('T', "-");
    let own = format!("{} {:?} {:?}", record.id, record.serial, record.coefficients);
    let simulated = if record.simulated { "SIM-" } else { "" };
    format!(
        "{simulated}{}{time}-{:06X}",
        prefix.unwrap_or_default(),
        crc32fast::hash(own.as_bytes()) >> 8
    )
}

fn issuer(given: &Laboratory) -> results::Laboratory {
    let mut issuer = results::Laboratory::default();
    issuer.name = Some(given.name.clone());
    (issuer.street, issuer.post_code) = (given.street.clone(), given.post_code.clone());
    (issuer.city, issuer.country) = (given.city.clone(), given.country.clone());
    (issuer.signatory, issuer.signatory_role) =
        (given.signatory.clone(), given.signatory_role.clone());
    issuer.logo = given.logo.as_ref().map(|(media_type, file)| (*media_type, file.bytes.clone()));
    issuer
}
