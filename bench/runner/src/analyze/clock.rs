//! The time of each row: a column, a serial monitor's stamps, or a period.

use twinbench_logs::{Chosen, Numbers, Table, Want};
use twinbench_results::{Step, significant};

use super::columns::Picker;
use super::units::flag_value;
use super::{LogError, wraps};

const NAMES: &[&str] =
    &["time", "t", "timestamp", "time stamp", "elapsed", "seconds", "millis", "ms", "micros", "us"];

pub enum Clock {
    Column(Chosen),
    PeriodS(f64),
}

impl Clock {
    /// `given` is the column that `--time` names.
    pub fn find(
        picker: &mut Picker,
        given: Option<Chosen>,
        period: Option<&str>,
    ) -> Result<Self, LogError> {
        match (given, flag_value("--period", period, "s")?) {
            (Some(_), Some(_)) => Err(LogError::new("give --time or --period, not both".to_owned())),
            (None, Some(period_s)) if period_s > 0.0 => Ok(Self::PeriodS(period_s)),
            (None, Some(_)) => Err(LogError::new("--period must be above zero".to_owned())),
            (Some(given), None) => Ok(Self::Column(given)),
            (None, None) => match (picker.find_optional("--time", NAMES)?, stamps(picker)) {
                (Some(named), _) => Ok(Self::Column(named)),
                (None, Some(stamps)) => picker.keep("--time", stamps).map(Self::Column),
                (None, None) => picker.find_by_unit("--time", &["s"]).map(Self::Column).ok_or_else(|| {
    let problem = "no column is plainly the time; give --time a column, or --period the time between rows";
    picker.missing(problem, "--time")
}),
            },
        }
    }

    /// What to read for it, after all other columns of numbers.
    pub fn want(&self) -> Option<Want<'_>> {
        match self {
            Self::Column(chosen) => Some(Want::Numbers(chosen)),
            Self::PeriodS(_) => None,
        }
    }

    /// Takes the times from the table, and says whether they are known to be seconds.
    pub fn take(
        &self,
        picker: &Picker,
        table: &mut Table,
        step: &mut Step,
    ) -> Result<(Vec<f64>, bool), LogError> {
        let chosen = match self {
            Self::Column(chosen) => chosen,
            Self::PeriodS(period_s) => {
                let period_ms = significant(1e3 * period_s, 6);
                step.notes.push(format!("By --period, the rows are {period_ms} ms apart."));
                // A row that was left out has still taken its time.
                let rows = table.lines.iter().enumerate();
                let ticks =
                    rows.map(|(row, line)| row + table.left_out.partition_point(|it| it < line));
                return Ok((ticks.map(|tick| tick as f64 * period_s).collect(), true));
            }
        };
        let mut time: Numbers = table.numbers.pop().unwrap_or_default();
        let converted = picker.to_si(chosen, &mut time, &["s"], step)?;
        if let Some((_, rows)) = wraps::unwrap(&mut time.values, &wraps::of_counter(converted)) {
            step.notes.push(wraps::note(&picker.place(&rows, &table.lines), chosen));
        }
        Ok((time.values, converted.is_some()))
    }
}

/// A first column of clock times, as a serial monitor puts before each line.
fn stamps(picker: &Picker) -> Option<Chosen> {
    let first = picker.log.columns().first().filter(|it| it.unit.is_none()).map(Chosen::from)?;
    let is_free = picker.taken().iter().all(|taken| taken.column != first.column);
    let table = picker.log.beginning().read(&[Want::Numbers(&first)]).ok()?;
    (is_free && table.numbers[0].unit.as_deref() == Some("s")).then_some(first)
}

/// `--period`, for stamps in seconds that come in bursts, as those of a serial monitor do.
pub fn mend_bursts(time_s: &[f64]) -> Option<[String; 2]> {
    let period_s = (time_s.last()? - time_s.first()?) / (time_s.len() - 1) as f64;
    let is_bursty = time_s.is_sorted() && time_s.windows(2).any(|pair| pair[0] == pair[1]);
    (is_bursty && period_s > 0.0)
        .then(|| ["--period".to_owned(), format!("{}ms", significant(1e3 * period_s, 3))])
}
