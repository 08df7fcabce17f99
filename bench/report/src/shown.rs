//! Values and facts as people read them.

pub use twinbench_results::safe;
use twinbench_results::{
    Diagnosis, Measurement, Observation, Rule, Run, Step, Verdict, significant,
};

pub const SIMULATED: &str = "These results come from a simulated twin, not from hardware.";
const MOST_DIGITS: i32 = 9;

/// One measurement in a convenient unit, rounded as its uncertainty allows.
pub struct Shown {
    pub value: String,
    pub uncertainty: String,
    pub unit: String,
    pub limits: String,
    /// How many of `unit` make one of the measurement's.
    pub factor: f64,
}

impl Shown {
    pub fn new(step: &Step, measurement: &Measurement) -> Self {
        let size = measurement.value.unwrap_or(0.0).abs();
        let chosen = measurement.shown_in.as_ref().map(|it| (pretty(&it.unit), it.factor));
        let (unit, factor) = chosen.unwrap_or_else(|| match measurement.unit.as_str() {
            "1" => (String::new(), 1.0),
            own if step.own_units => (safe(own), 1.0),
            "m" => ("mm".to_owned(), 1e3),
            "rad" => ("deg".to_owned(), 1.0_f64.to_degrees()),
            "s" if size < 1.0 => ("ms".to_owned(), 1e3),
            "H" => ("mH".to_owned(), 1e3),
            "%/s" => ("%/min".to_owned(), 60.0),
            bridge if bridge.starts_with("V/V") => (format!("m{}", pretty(bridge)), 1e3),
            other => (pretty(other), 1.0),
        });
        let (value, uncertainty) = match (measurement.value, measurement.uncertainty) {
            (None, _) => ("–".to_owned(), String::new()),
            (Some(value), Some(width)) if width > 0.0 => rounded(value * factor, width * factor),
            (Some(value), _) => (significant(value * factor, 6), String::new()),
        };
        let limit = |limit: f64| significant(limit * factor, 6);
        let limits = match (measurement.min, measurement.max) {
            (Some(min), Some(max)) => format!("{} to {}", limit(min), limit(max)),
            (Some(min), None) => format!("≥ {}", limit(min)),
            (None, Some(max)) => format!("≤ {}", limit(max)),
            (None, None) => String::new(),
        };
        Self { value, uncertainty, unit, limits, factor }
    }

    /// As a phrase: `2.246 ± 0.008 Ω`.
    pub fn phrase(&self) -> String {
        let parts = [&self.value, &self.uncertainty, &self.unit];
        parts.into_iter().filter(|part| !part.is_empty()).cloned().collect::<Vec<_>>().join(" ")
    }
}

fn pretty(unit: &str) -> String {
    safe(unit).replace("ohm", "Ω").replace('*', "·").replace("^2", "²").replace("^3", "³")
}

/// The uncertainty to two digits, and the value to the same place.
fn rounded(value: f64, width: f64) -> (String, String) {
    let power = |number: f64| {
        format!("{number:.1e}")
            .rsplit_once('e')
            .and_then(|(_, power)| power.parse::<i32>().ok())
            .unwrap_or(0)
    };
    let largest = power(value.abs().max(width));
    let exponent = if (-4..7).contains(&largest) { 0 } else { largest };
    let last_place = (power(width) - 1).max(largest - MOST_DIGITS);
    let decimals = (exponent - last_place).max(0) as usize;
    let suffix = if exponent == 0 { String::new() } else { format!("e{exponent}") };
    let show = |number: f64| {
        let digits = format!("{:.decimals$}", number / 10_f64.powi(exponent));
        let is_zero = !digits.contains(|digit| ('1'..='9').contains(&digit));
        format!("{}{suffix}", if is_zero { digits.trim_start_matches('-') } else { &digits })
    };
    let too_fine = last_place > power(width) - 1;
    (show(value), format!("± {}", if too_fine { significant(width, 2) } else { show(width) }))
}

/// Such as `2.246 ± 0.008 Ω`: in a convenient unit, and rounded as the uncertainty allows.
pub fn phrase(step: &Step, measurement: &Measurement) -> String {
    Shown::new(step, measurement).phrase()
}

/// A measurement without limits is only stated.
pub fn verdict_word(measurement: &Measurement) -> String {
    if measurement.is_limited() { measurement.verdict.to_string() } else { String::new() }
}

pub fn diagnosis(diagnosis: &Diagnosis) -> String {
    let device = diagnosis.device.as_ref().map(|device| format!(" ({device})")).unwrap_or_default();
    safe(&format!("{}{device}: {}", diagnosis.code, diagnosis.message))
}

/// A measurement's rows in a table: its own and, if one case decides its verdict, that case's.
pub fn with_deciding_case(measurement: &Measurement) -> impl Iterator<Item = Measurement> + use<> {
    [measurement.clone()].into_iter().chain(deciding_case(measurement))
}

fn deciding_case(measurement: &Measurement) -> Option<Measurement> {
    // A step does not carry its rule, but its verdict shows which one decided it.
    let rule = [Rule::Guarded, Rule::Simple]
        .into_iter()
        .find(|rule| measurement.judge(*rule) == measurement.verdict)?;
    let mut case = measurement.deciding_case(rule)?;
    case.name = safe(&case.name);
    case.note = case.value.is_none().then(|| "measure it again".to_owned());
    Some(case)
}

/// Why a step did not pass, one line for each cause.
pub fn causes(step: &Step) -> Vec<String> {
    let troubled =
        step.measurements.iter().filter(|measurement| measurement.verdict > Verdict::Pass);
    let causes = troubled.map(|measurement| {
        let case = deciding_case(measurement);
        let measurement = case.as_ref().unwrap_or(measurement);
        let (name, shown) = (&measurement.name, Shown::new(step, measurement));
        let limits = format!("{} {}", shown.limits, shown.unit);
        match (measurement.value, measurement.verdict) {
            (None, _) => format!(
                "{name} is not determined: {}",
                safe(measurement.note.as_deref().unwrap_or_default())
            ),
            (_, Verdict::Fail) => format!("{name} is {}, and must be {limits}", shown.phrase()),
            _ => format!("{name} is {}, too close to its limit ({limits}) to say", shown.phrase()),
        }
    });
    let doubts = step.warnings.iter().filter(|warning| warning.prevents_pass);
    let observed = step.observations.iter().filter(|it| it.verdict() != Verdict::Pass);
    let observed = observed
        .map(|it| format!("{}, and must be {}", observation(it), safe(&it.expected.join(" or "))));
    step.diagnoses
        .iter()
        .map(diagnosis)
        .chain(observed)
        .chain(doubts.map(diagnosis))
        .chain(causes)
        .collect()
}

/// Such as `Is the label straight? yes`.
pub fn observation(observation: &Observation) -> String {
    let colon = if observation.subject.ends_with(['?', ':']) { "" } else { ":" };
    safe(&format!("{}{colon} {}", observation.subject, observation.found))
}

/// The observations that are not among the [`causes`].
pub fn observations(step: &Step) -> impl Iterator<Item = String> {
    step.observations.iter().filter(|it| it.verdict() == Verdict::Pass).map(observation)
}

/// How many limits and expected answers a step has.
pub fn limit_count(step: &Step) -> usize {
    let expected = step.observations.iter().filter(|it| !it.expected.is_empty()).count();
    expected + step.measurements.iter().filter(|it| it.is_limited()).count()
}

/// The warnings that are not among the [`causes`].
pub fn warnings(step: &Step) -> impl Iterator<Item = String> {
    step.warnings.iter().filter(|warning| !warning.prevents_pass).map(diagnosis)
}

/// How the step was measured, and what it rode through.
pub fn remarks(step: &Step) -> Vec<String> {
    let source = step.position_source.map(|source| source.statement().to_owned());
    let label = if step.diagnoses.is_empty() { "Ridden through" } else { "Counted" };
    let counts = step
        .counts
        .iter()
        .map(|(what, times)| format!("{label}: {times} × {}.", what.replace('_', " ")));
    let instruments = step
        .instruments
        .iter()
        .map(|(name, identity)| safe(&format!("{name} calls itself {identity}.")));
    source
        .into_iter()
        .chain(step.notes.iter().map(|note| safe(note)))
        .chain(instruments)
        .chain(counts)
        .collect()
}

/// Such as "3 min 15 s".
pub fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        ..60 => format!("{seconds:.1} s"),
        whole @ ..3600 => format!("{} min {} s", whole / 60, whole % 60),
        whole => format!("{} h {} min", whole / 3600, whole / 60 % 60),
    }
}

/// Such as "2 passed, 1 failed".
pub fn tally(run: &Run) -> String {
    let words = [
        (Verdict::Pass, "passed"),
        (Verdict::Fail, "failed"),
        (Verdict::Inconclusive, "inconclusive"),
        (Verdict::Error, "could not measure"),
        (Verdict::Aborted, "aborted"),
        (Verdict::Skipped, "skipped"),
    ];
    let counted = words.into_iter().filter_map(|(verdict, word)| {
        let steps = run.steps.iter().filter(|step| step.verdict == verdict).count();
        (steps > 0).then(|| format!("{steps} {word}"))
    });
    let noun = if run.steps.len() == 1 { "step" } else { "steps" };
    let tally = format!("{} {noun}: {}", run.steps.len(), counted.collect::<Vec<_>>().join(", "));
    let is_limited = run.steps.iter().any(|step| limit_count(step) > 0);
    if is_limited || run.verdict != Verdict::Pass { tally } else { tally + ", with no limits set" }
}

pub fn twin_origin(fitted_to: Option<&str>) -> String {
    fitted_to.map_or("nominal".to_owned(), |run| format!("fitted to {run}"))
}

pub fn ambient(run: &Run) -> Option<String> {
    let parts = [(run.ambient_temperature_c, "°C"), (run.ambient_humidity_percent, "% RH")];
    let parts: Vec<_> =
        parts.into_iter().filter_map(|(value, unit)| Some(format!("{} {unit}", value?))).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// That the run is unfinished, and how to go on with it.
pub fn unfinished(run: &Run) -> Option<String> {
    let can_resume = run.checksums.contains_key("suite.toml") && run.judged_from.is_none();
    let command = |folder: &String| format!(" To go on: twinbench resume {}", safe(folder));
    let hint = run.folder.as_ref().filter(|_| can_resume).map(command).unwrap_or_default();
    run.unfinished.then(|| format!("This run is unfinished.{hint}"))
}

pub fn facts(run: &Run) -> Vec<(&'static str, String)> {
    let wiring =
        run.home.as_ref().map(|home| format!(", with the {home}'s wiring")).unwrap_or_default();
    [
        ("Rig", run.rig.clone()),
        ("Unit under test", run.dut.clone()),
        ("Retest, after the run of", run.retest_of.clone()),
        ("Lot", run.lot.clone()),
        ("Customer", run.customer.clone()),
        ("Operator", run.operator.clone()),
        ("Ambient", ambient(run)),
        ("Variant", run.variant.clone()),
        ("Build", run.build.clone()),
        ("Ran on", run.on.as_ref().map(|on| format!("{on}{wiring}"))),
        ("Twin", run.seed.map(|_| twin_origin(run.twin_fitted_to.as_deref()))),
        ("Seed", run.seed.map(|seed| seed.to_string())),
        ("Injected faults", Some(run.faults.join(", ")).filter(|faults| !faults.is_empty())),
        ("Started", Some(run.started.clone())),
        ("Samples from", run.judged_from.clone()),
        ("Rig time", (run.rig_time_s > 0.0).then(|| duration(run.rig_time_s))),
        ("Twinbench", Some(run.version.clone())),
    ]
    .into_iter()
    .filter_map(|(name, fact)| Some((name, safe(&fact?))))
    .collect()
}

#[cfg(test)]
mod tests {
    use super::rounded;

    #[test]
    fn a_value_ends_at_the_second_digit_of_its_uncertainty() {
        for (value, width, expected) in [
            (2.24725, 0.0234, "2.247 ± 0.023"),
            (2.24725, 0.0996, "2.25 ± 0.10"),
            (-0.00001, 0.012, "0.000 ± 0.012"),
            (1787.6527, 31.0, "1788 ± 31"),
            (7.32059e-7, 3.2e-10, "7.3206e-7 ± 0.0032e-7"),
            (2.0, 1e-16, "2.000000000 ± 1e-16"),
        ] {
            let (value, width) = rounded(value, width);
            assert_eq!(format!("{value} {width}"), expected);
        }
    }
}
