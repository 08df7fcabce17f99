use serde::{Deserialize, Serialize};

/// A gauge's curve, as it is stored under the sensor's serial number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Calibration {
    /// The format version.
    pub format: u32,
    /// The run and the step that made it.
    pub id: String,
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
}

impl Calibration {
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
