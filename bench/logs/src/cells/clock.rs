//! Reads time stamps as seconds.

use std::fmt;

use jiff::civil::Date;

const DAY_SECONDS: f64 = 86_400.0;

/// The day is kept apart so that the seconds keep their small digits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stamp {
    /// Days from an arbitrary origin; `None` for a time without a date.
    pub day: Option<i32>,
    pub seconds: f64,
}

impl Stamp {
    /// `hh:mm:ss.fff`, `mm:ss.fff`, or an ISO 8601 date and time.
    pub fn parse(text: &str) -> Option<Self> {
        let Some((date, time)) = text.split_once(['T', ' ']) else {
            return Some(Self { day: None, seconds: clock_seconds(text)? });
        };
        let day = day_number(date)?;
        let (time, zone) = time.split_at(time.find(['Z', '+', '-']).unwrap_or(time.len()));
        Some(Self { day: Some(day), seconds: clock_seconds(time.trim())? - zone_seconds(zone)? })
    }

    /// From a sheet's count of days, rounded to the microsecond, below which it holds only noise.
    pub fn from_serial(days: f64) -> Self {
        let seconds = (days.fract() * DAY_SECONDS * 1e6).round() / 1e6;
        Self { day: Some(days as i32), seconds }
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let minutes = (self.seconds / 60.0).floor();
        let (hours, seconds) = ((minutes / 60.0).floor(), self.seconds % 60.0);
        write!(f, "{hours:02}:{:02}:{seconds:06.3}", minutes % 60.0)
    }
}

/// Turns a column's stamps into seconds after the midnight before the first one.
#[derive(Default)]
pub(crate) struct Timeline {
    first_day: Option<i32>,
    midnights: f64,
    previous: f64,
}

impl Timeline {
    pub fn seconds(&mut self, stamp: Stamp) -> f64 {
        let days = match stamp.day {
            Some(day) => f64::from(day) - f64::from(*self.first_day.get_or_insert(day)),
            None => 0.0,
        };
        // A clock without a date shows midnight only by falling back nearly a day.
        if days == 0.0 && self.previous - stamp.seconds > DAY_SECONDS * 0.75 {
            self.midnights += 1.0;
        }
        self.previous = stamp.seconds;
        (days + self.midnights) * DAY_SECONDS + stamp.seconds
    }
}

pub(crate) fn is_date(text: &str) -> bool {
    day_number(text).is_some()
}

fn whole(digits: &str) -> Option<u16> {
    digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse().ok())?
}

fn clock_seconds(text: &str) -> Option<f64> {
    let (larger, seconds) = text.rsplit_once(':')?;
    let (hours, minutes) = match larger.split_once(':') {
        Some((hours, minutes)) => (whole(hours)?, whole(minutes).filter(|&count| count < 60)?),
        // Without a fraction, 12:30 may be hours and minutes or minutes and seconds.
        None if seconds.contains(['.', ',']) => (0, whole(larger)?),
        None => return None,
    };
    let (seconds, fraction) = seconds.split_once(['.', ',']).unwrap_or((seconds, "0"));
    let seconds = whole(seconds).filter(|&count| count <= 60)?;
    let total = u32::from(hours) * 3600 + u32::from(minutes) * 60 + u32::from(seconds);
    let is_sound = fraction.bytes().all(|byte| byte.is_ascii_digit());
    is_sound.then(|| format!("{total}.{fraction}").parse().ok())?
}

fn zone_seconds(zone: &str) -> Option<f64> {
    if matches!(zone, "" | "Z") {
        return Some(0.0);
    }
    let (sign, digits) = zone.split_at_checked(1)?;
    let (hours, minutes) = digits.split_at_checked(2)?;
    let minutes = if minutes.is_empty() { 0 } else { whole(minutes.trim_start_matches(':'))? };
    let size = f64::from(whole(hours)?) * 3600.0 + f64::from(minutes) * 60.0;
    Some(if sign == "-" { -size } else { size })
}

/// Only dates with the year first: 01/02/2024 has two meanings.
fn day_number(date: &str) -> Option<i32> {
    let (year, rest) = date.split_once(['-', '/']).filter(|(year, _)| year.len() == 4)?;
    let (month, day) = rest.split_once(['-', '/'])?;
    let (year, month) = (whole(year)?.try_into().ok()?, whole(month)?.try_into().ok()?);
    let day = whole(day).filter(|day| (1..=31).contains(day))?;
    // Counted from the month's first, so that a logger's 30 February runs on into March.
    let first = Date::new(year, month, 1).ok()?;
    Some(first.since(Date::ZERO).ok()?.get_days() + i32::from(day) - 1)
}
