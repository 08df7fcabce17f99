//! Checks recordings and brings them into the form that the fit uses.

use std::borrow::Cow;

use super::shaping::Shaping;
use super::{Input, Model, Motion, Options, Recording, Signal, Warning, WarningKind, screen};
use crate::Error;
use crate::error::{check_column, check_count, require};
use crate::stats::{
    extent, mean, peak, quantile, range, resolution, resolution_above, white_noise,
};

const FEWEST_ROWS: usize = 12;
/// Each recording can add two unknowns to a dense system.
const MOST_RECORDINGS: usize = 200;
const SIGNALS: [Signal; 2] = [Signal::Motion, Signal::Current];

pub(super) struct Data<'a> {
    pub model: Model,
    pub from_position: bool,
    pub gravity: bool,
    /// Whether gravity's load is the same everywhere, so that only its cosine term is used.
    pub weight: bool,
    pub logs: Vec<Log<'a>>,
    /// −1 for a signal that was negated to agree with the input.
    pub polarity: [f64; 2],
    /// The largest magnitude of the speed and the current.
    pub peaks: [f64; 2],
    pub peak_input: f64,
    /// The size of the input, if the motor ran at only one.
    pub only_level: Option<f64>,
    pub shaping: Shaping,
}

pub(super) struct Log<'a> {
    pub time_s: Cow<'a, [f64]>,
    pub input: Cow<'a, [f64]>,
    /// The speed, and the current or nothing. NaN marks a value that is left out.
    pub signals: [Vec<f64>; 2],
    /// The rows and values that were left out of each signal.
    pub left_out: [Vec<(usize, f64)>; 2],
    /// The white noise on each signal.
    pub noise: [f64; 2],
    /// cos θ and sin θ in the middle of the step before each row; empty without gravity.
    pub attitude: Vec<[f64; 2]>,
    /// The measured direction in the step before each row, or 0 where it is unclear. If present,
    /// friction follows it instead of the model's own speed.
    pub heading: Vec<i8>,
    /// The mean step.
    pub step_s: f64,
    pub even: bool,
    /// The input before the first row.
    pub earlier_input: f64,
    /// Whether the speed and the current are other than zero in the first row.
    pub under_way: [bool; 2],
    /// The caller's index of each row, if some were dropped.
    kept: Option<Vec<usize>>,
    /// The speed that one count of position in one step stands for.
    speed_quantum: Option<f64>,
}

impl Log<'_> {
    pub fn rows(&self) -> usize {
        self.time_s.len()
    }

    pub fn channels(&self) -> usize {
        if self.signals[1].is_empty() { 1 } else { 2 }
    }

    /// The first value of a signal that was not left out.
    pub fn first(&self, channel: usize) -> f64 {
        self.signals[channel].iter().copied().find(|x| !x.is_nan()).unwrap_or(0.0)
    }
}

impl Data<'_> {
    pub fn channels(&self) -> usize {
        self.logs[0].channels()
    }

    /// Whether the channel's residuals are steps of position, whose noise cancels over time.
    pub fn differenced(&self, channel: usize) -> bool {
        channel == 0 && self.from_position && !self.shaping.integrates()
    }

    pub fn goes_both_ways(&self) -> bool {
        let speeds = || self.logs.iter().flat_map(|log| &log.signals[0]);
        [1.0, -1.0].iter().all(|sign| speeds().any(|speed| speed * sign > 0.1 * self.peaks[0]))
    }

    /// Whether the input changes in any recording, so that a delay can show.
    pub fn has_edge(&self) -> bool {
        self.logs.iter().any(|log| log.input.iter().any(|input| *input != log.earlier_input))
    }

    pub fn shortest_step_s(&self) -> f64 {
        extent(self.logs.iter().map(|log| log.step_s)).0
    }

    pub fn longest_s(&self) -> f64 {
        peak(self.logs.iter().map(|log| log.step_s * log.rows() as f64))
    }
}

pub(super) fn prepare<'a>(
    recordings: &[Recording<'a>],
    options: &Options,
) -> Result<(Data<'a>, Vec<Warning>), Error> {
    let (weight, swings) = (options.weight, options.gravity && !options.weight);
    check_count("recordings", recordings.len(), 1)?;
    require(recordings.len() <= MOST_RECORDINGS, "the number of recordings", "at most 200")?;
    let (model, from_position) = kind(&recordings[0]);
    let alike = recordings.iter().all(|recording| kind(recording) == (model, from_position));
    require(alike, "the kinds of column", "the same in every recording")?;
    require(from_position || !swings, "the motion", "a position, to fit gravity")?;

    let mut warnings = Vec::new();
    let mut logs = Vec::new();
    for (index, recording) in recordings.iter().enumerate() {
        let mut log = read(recording, swings).map_err(|cause| match recordings.len() {
            1 => cause,
            _ => Error::InRecording { recording: index, cause: Box::new(cause) },
        })?;
        if let Some(kept) = &log.kept {
            let mut kept = kept.iter().peekable();
            let rows = (0..recording.time_s.len()).filter(|row| kept.next_if_eq(&row).is_none());
            let (kind, rows) = (WarningKind::TimeStamp, rows.collect());
            warnings.push(Warning { kind, recording: Some(index), rows });
        }
        if weight {
            log.attitude = vec![[1.0, 0.0]; log.rows()];
        }
        logs.push(log);
    }

    let (mut polarity, mut peaks) = ([1.0; 2], [0.0; 2]);
    for channel in 0..logs[0].channels() {
        // Gravity can pull an axis down against its drive. Under a weight, more drive is still faster.
        let inputs = logs.iter().flat_map(|log| log.input.iter().copied());
        let centre = if weight && channel == 0 { mean(inputs) } else { 0.0 };
        let agreement = |log: &Log| screen::agreement(&log.input, centre, &log.signals[channel]);
        if !(swings && channel == 0) && logs.iter().map(agreement).sum::<f64>() < 0.0 {
            polarity[channel] = -1.0;
            logs.iter_mut().flat_map(|log| &mut log.signals[channel]).for_each(|x| *x = -*x);
            warnings.push(Warning::general(WarningKind::Reversed(SIGNALS[channel])));
        }
        for (index, log) in logs.iter_mut().enumerate() {
            leave_out_faults(log, channel, index, &mut warnings);
        }
        let (low, high) = extent(logs.iter().flat_map(|log| &log.signals[channel]).copied());
        peaks[channel] = peak([low, high]);
        if high - low <= 1e-9 * peaks[channel] || peaks[channel] < 1e-30 {
            return Err(Error::Constant { column: ["speed", "current"][channel] });
        }
    }
    let peak_input = peak(logs.iter().flat_map(|log| log.input.iter().copied()));
    if peak_input < 1e-30 {
        return Err(Error::Constant { column: "input" });
    }
    for log in &mut logs {
        find_start(log, peaks, from_position);
    }
    let only_level = only_level(&logs, peak_input, peaks[0]);
    let data = Data {
        model,
        from_position,
        gravity: weight || swings,
        weight,
        logs,
        polarity,
        peaks,
        peak_input,
        only_level,
        shaping: Shaping::default(),
    };
    Ok((data, warnings))
}

/// The model that a recording allows, and whether it holds positions.
fn kind(recording: &Recording<'_>) -> (Model, bool) {
    let model = match (recording.input, recording.current_a) {
        (Input::Voltage(_), Some(_)) => Model::Electrical,
        (Input::Voltage(_), None) => Model::FirstOrder,
        (Input::Force(_), _) => Model::Mechanical,
    };
    (model, matches!(recording.motion, Motion::Position(_)))
}

fn read<'a>(recording: &Recording<'a>, gravity: bool) -> Result<Log<'a>, Error> {
    let rows = recording.time_s.len();
    check_count("rows", rows, FEWEST_ROWS)?;
    let kept = screen::rows_in_order(recording.time_s);
    let column = |name, values: &'a [f64]| {
        check_column(name, values, rows)?;
        Ok::<_, Error>(match &kept {
            Some(kept) => kept.iter().map(|&row| values[row]).collect(),
            None => Cow::Borrowed(values),
        })
    };
    let time_s = column("time", recording.time_s)?;
    if time_s.len() < FEWEST_ROWS.max(rows * 2 / 3) {
        crate::error::check_time(recording.time_s)?;
    }
    let (input, current) = match recording.input {
        Input::Voltage(volts) => (column("voltage", volts)?, recording.current_a),
        Input::Force(newtons) => {
            let samples = column("force", newtons)?;
            let next = samples.iter().skip(1).chain(samples.last());
            (samples.iter().zip(next).map(|(a, b)| 0.5 * (a + b)).collect(), None)
        }
    };
    let current = current.map(|amps| column("current", amps)).transpose()?.unwrap_or_default();
    let step_s = (time_s[time_s.len() - 1] - time_s[0]) / (time_s.len() - 1) as f64;
    require(step_s > 1e-12, "the time between rows", "more than a picosecond")?;
    let on_grid = |(k, t): (usize, &f64)| (t - time_s[0] - k as f64 * step_s).abs() < 1e-3 * step_s;
    let even = time_s.iter().enumerate().all(on_grid);

    let (mut attitude, mut speed_quantum) = (Vec::new(), None);
    let speed = match recording.motion {
        Motion::Speed(speed) => column("speed", speed)?.into_owned(),
        Motion::Position(position) => {
            let position = column("position", position)?;
            let steps = || (0..position.len()).map(|row| (row.max(1) - 1, row.max(1)));
            if gravity {
                let middles = steps().map(|(a, b)| libm::sincos(0.5 * (position[a] + position[b])));
                attitude = middles.map(|(sin, cos)| [cos, sin]).collect();
            }
            let mut speed: Vec<f64> = steps().map(|(a, b)| position[b] - position[a]).collect();
            // Counts that were written as decimals differ by their last digit too.
            let last_digit = 1e-3 * resolution(&position);
            speed_quantum =
                Some(resolution(&speed).max(resolution_above(&speed, last_digit)) / step_s);
            for (travel, (a, b)) in speed.iter_mut().zip(steps()) {
                *travel /= if even { step_s } else { time_s[b] - time_s[a] };
            }
            check_column("speed", &speed, speed.len())?;
            speed
        }
    };
    Ok(Log {
        time_s,
        input,
        signals: [speed, current.into_owned()],
        left_out: Default::default(),
        noise: [0.0; 2],
        attitude,
        heading: Vec::new(),
        step_s,
        even,
        earlier_input: 0.0,
        under_way: [recording.under_way, false],
        kept,
        speed_quantum,
    })
}

fn leave_out_faults(log: &mut Log<'_>, channel: usize, index: usize, warnings: &mut Vec<Warning>) {
    let derived = log.speed_quantum.filter(|_| channel == 0);
    let signal = &log.signals[channel];
    let noise = white_noise(signal);
    let quantum = derived.unwrap_or_else(|| resolution(signal));
    let glitches = screen::glitches(signal, &log.input, noise, quantum, channel == 1);
    log.noise[channel] = noise;

    let mut leave_out = |log: &mut Log<'_>, kind, rows: Vec<usize>| {
        for &row in &rows {
            let value = std::mem::replace(&mut log.signals[channel][row], f64::NAN);
            log.left_out[channel].push((row, value));
        }
        if !rows.is_empty() {
            let original = |&row: &usize| log.kept.as_ref().map_or(row, |kept| kept[row]);
            let rows = rows.iter().map(original).collect();
            warnings.push(Warning { kind, recording: Some(index), rows });
        }
    };
    leave_out(log, WarningKind::Glitch(SIGNALS[channel]), glitches);
    if derived.is_none() {
        let rows = screen::saturated(&log.signals[channel]);
        leave_out(log, WarningKind::Saturation(SIGNALS[channel]), rows);
    }
}

/// Decides whether the log begins at rest; if not, its first state is fitted.
fn find_start(log: &mut Log<'_>, peaks: [f64; 2], from_position: bool) {
    let stands_out = |channel: usize, share: f64| {
        log.first(channel).abs() > (4.0 * log.noise[channel]).max(share * peaks[channel])
    };
    let turning = log.under_way[0] || stands_out(0, 0.01);
    let energised = turning || (stands_out(1, 0.03) && log.input[0] != 0.0);
    log.under_way = [turning, energised && log.channels() == 2];
    log.earlier_input = if energised { log.input[0] } else { 0.0 };
    if from_position && !log.signals[0][0].is_nan() {
        // The first row only repeats the second.
        let value = std::mem::replace(&mut log.signals[0][0], f64::NAN);
        log.left_out[0].push((0, value));
    }
}

fn only_level(logs: &[Log<'_>], peak_input: f64, peak_speed: f64) -> Option<f64> {
    let changes = |log: &Log| range(log.input.iter().copied()) > 0.02 * peak_input;
    if logs.iter().any(|log| log.under_way[0] && changes(log)) {
        return None;
    }
    let mut levels = Vec::new();
    for log in logs {
        let rows = log.input.iter().zip(&log.signals[0]).step_by((log.rows() / 300) | 1);
        let driven =
            rows.filter(|(u, w)| u.abs() > 0.02 * peak_input && w.abs() > 0.05 * peak_speed);
        levels.extend(driven.map(|(u, _)| u.abs()));
    }
    let [low, middle, high] = [0.03, 0.5, 0.97].map(|fraction| quantile(&mut levels, fraction));
    // A supply that sags is still one level.
    (high - low <= 0.08 * high).then_some(if middle > 0.0 { middle } else { peak_input })
}
