use serde::{Deserialize, Serialize};

/// A gauge's curve, as it is stored under the sensor's serial number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Calibration {
    /// The format version.
    pub format: u32,
    /// The run and the step that made it.
    pub id: String,
    /// The number of its certificate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub number: Option<String>,
    /// The gauge's name in the rig.
    pub gauge: String,
    /// The sensor's serial number.
    pub serial: Option<String>,
    /// Whether it was made on a twin.
    pub simulated: bool,
    /// When it was made, in UTC.
    pub made: String,
    /// The last day on which it holds.
    pub due: String,
    /// The reading in V/V as a polynomial in newtons, from the constant up.
    pub coefficients: Vec<f64>,
    /// What it read at no load. Taring adds any change in this to the constant.
    pub zero_reading: f64,
    /// The lowest and highest load that it covers.
    pub range_n: [f64; 2],
    /// The gravity by which the weights were reckoned.
    pub gravity_m_s2: f64,
    /// The weights' tolerance, as a share.
    pub weights_tolerance: f64,
    /// The number of the weights' certificate.
    pub weights_certificate: Option<String>,
    /// The last day on which that holds.
    pub weights_due: Option<String>,
    /// Whether its loads are in newton-metres, wherever newtons are named here.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_torque: bool,
    /// The load as a polynomial in the reading less that at no load, from the first power up.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub load_coefficients: Vec<f64>,
    /// What holds for a load that is measured through those, from the lowest load.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub in_use: Vec<CertifiedLoad>,
}

/// One load of a calibration.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CertifiedLoad {
    /// The load.
    pub load: f64,
    /// The mean reading less that at no load, on the way up and on the way down.
    pub deflections: [Option<f64>; 2],
    /// The loads that those indicate, less the true one.
    pub errors: [Option<f64>; 2],
    /// A measured load is within this of the true one at least 95 % of the time, either way.
    pub uncertainty: f64,
}

impl Calibration {
    /// The load that a reading indicates once the reading at no load is taken off, with its
    /// uncertainty. Between two calibrated loads that is the larger of theirs, and beyond them it
    /// grows with the load. A calibration without [`in_use`](Self::in_use) gives nothing.
    pub fn measure(&self, deflection: f64) -> Option<(f64, f64)> {
        let load =
            self.load_coefficients.iter().rfold(0.0, |sum, factor| (sum + factor) * deflection);
        let next = self.in_use.partition_point(|it| it.load < load);
        let around = [next.checked_sub(1), Some(next)].map(|place| self.in_use.get(place?));
        let uncertainty = match around {
            [Some(below), Some(above)] => below.uncertainty.max(above.uncertainty),
            [Some(end), None] | [None, Some(end)] if end.load == 0.0 => end.uncertainty,
            [Some(end), None] | [None, Some(end)] => end.uncertainty * (load / end.load).max(1.0),
            [None, None] => return None,
        };
        Some((load, uncertainty))
    }

    /// The coefficients, for a gauge that now reads `zero_reading` at no load.
    pub fn tared(&self, zero_reading: f64) -> Vec<f64> {
        let mut coefficients = self.coefficients.clone();
        if let Some(constant) = coefficients.first_mut() {
            *constant += zero_reading - self.zero_reading;
        }
        coefficients
    }
}

/// What a meter showed of one of the rig's own voltage or current sensors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Correction {
    /// The format version.
    pub format: u32,
    /// `supply`, or the axis whose current the sensor reads.
    pub sensor: String,
    /// Its wiring and its scale. The correction holds only while they stay so.
    pub wiring: String,
    /// What its readings are multiplied by.
    pub factor: f64,
    /// How far they may then be off, as a share.
    pub tolerance: f64,
    /// What the meter called itself.
    pub meter: String,
    /// Whether it was made on a twin.
    pub simulated: bool,
    /// When it was made, in UTC.
    pub made: String,
    /// The last day on which it holds.
    pub due: String,
}
