//! A certificate's figures and symbols, in a customer's words.

/// Each measurement that a certificate states: its key, its name and what it is.
pub const MEASUREMENTS: [(&str, &str, &str); 24] = [
    ("rated_output", "Rated output", "The change of the reading from no load to the capacity."),
    (
        "sensitivity",
        "Sensitivity",
        "The factor of the load in the polynomial that fits all readings best.",
    ),
    ("quadratic", "Quadratic factor", "The factor of the load's square in that polynomial."),
    ("cubic", "Cubic factor", "The factor of the load's cube in that polynomial."),
    ("offset", "Offset", "That polynomial's value at no load."),
    (
        "residual_sd",
        "Scatter about the curve",
        "The standard deviation of the readings from that polynomial.",
    ),
    ("zero_balance", "Zero balance", "The reading at no load, as a share of the rated output."),
    (
        "nonlinearity",
        "Non-linearity, best fit",
        "The largest departure of the rising readings from their least-squares line.",
    ),
    (
        "nonlinearity_end_point",
        "Non-linearity, end points",
        "The same, from the line that joins their ends.",
    ),
    (
        "nonlinearity_through_zero",
        "Non-linearity, through zero",
        "The same, from the best line through the reading at no load.",
    ),
    (
        "hysteresis",
        "Hysteresis",
        "The largest difference of a falling from a rising reading at one load.",
    ),
    (
        "combined_error",
        "Combined error",
        "The largest departure from the end-point line, rising or falling.",
    ),
    (
        "repeatability",
        "Repeatability",
        "The largest range of the readings at one load, with the mounting unchanged.",
    ),
    (
        "reproducibility",
        "Reproducibility",
        "The same range over all series, with the sensor turned between them.",
    ),
    ("zero_return", "Zero return", "The reading at no load after a series, less that before it."),
    ("creep", "Creep", "The change of the reading while the largest load was held."),
    (
        "creep_30_to_300_s",
        "Creep from 30 to 300 s",
        "The part of that change between these times, in the manner of ISO 376.",
    ),
    (
        "lower_limit_factor",
        "Lower limit factor",
        "2.4 standard deviations of the rising readings from a curve, as a load, in the manner of ASTM E74.",
    ),
    ("drift", "Drift", "The trend of the reading at no load, after the warm-up."),
    ("noise", "Noise", "The standard deviation of single readings at no load."),
    (
        "as_found_error",
        "Error as found",
        "The largest error of the indicated load through the previous calibration or, without one, the nominal output.",
    ),
    ("as_left_error", "Error as left", "The same through the polynomial that was fitted here."),
    ("counts_per_unit", "Counts for a unit of load", "The sensitivity, in counts of this readout."),
    (
        "zero_counts",
        "Counts at no load",
        "The reading before the first series, in counts of this readout.",
    ),
];

pub const SYMBOLS: [(&str, &str); 5] = [
    ("F", "The load."),
    ("X", "The deflection: the reading less that at no load."),
    ("U", "The uncertainty of a measured load."),
    ("k", "The coverage factor: an uncertainty over its standard deviation."),
    (
        "%",
        "Of full scale, which is the deflection at the largest load, unless something else is named.",
    ),
];

/// Of the table in the manner of ISO 376.
pub const RELATIVE_ERRORS: [(&str, &str); 6] = [
    (
        "b",
        "The range of three series' deflections, as a share of their mean. It is the reproducibility if the sensor was turned between them.",
    ),
    ("b′", "The difference of the first two series' deflections, as a share of their mean."),
    ("fc", "The mean deflection's departure from the fitted curve, as a share of it."),
    ("v", "The difference of the falling from the rising deflection, as a share of it."),
    ("f₀", "The worst zero return, as a share of the largest deflection."),
    (
        "class",
        "The best class whose limits those errors meet: at this load, and from it to the largest.",
    ),
];

/// The name of a measurement or of one of its cases, such as `creep (under 3 N)`.
pub fn name(key: &str) -> String {
    let (key, case) = key.split_at(key.find(' ').unwrap_or(key.len()));
    let known = MEASUREMENTS.iter().find(|(own, ..)| *own == key);
    known.map_or(key.replace('_', " "), |(_, name, _)| (*name).to_owned()) + case
}
