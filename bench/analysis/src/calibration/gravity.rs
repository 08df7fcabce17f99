//! The acceleration that turns a mass into a load.

use crate::Error;
use crate::error::require;
use crate::stats::square;

/// Gravity at a latitude and a height above sea level, good to about 10⁻⁴ of itself.
///
/// This is the international gravity formula with the free-air correction.
///
/// # Errors
///
/// Refuses a latitude beyond the poles, and a height that is not near the ground.
pub fn local_gravity_m_s2(latitude_rad: f64, height_m: f64) -> Result<f64, Error> {
    require(latitude_rad.abs() <= 90f64.to_radians(), "the latitude", "from -90° to 90°")?;
    require((-5000.0..=10_000.0).contains(&height_m), "the height", "from -5000 to 10000 m")?;
    let (once, twice) = (libm::sin(latitude_rad), libm::sin(2.0 * latitude_rad));
    let at_sea_level = 9.780_327 * (1.0 + 0.005_302_4 * square(once) - 0.000_005_8 * square(twice));
    Ok(at_sea_level - 3.086e-6 * height_m)
}
