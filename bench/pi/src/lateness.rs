//! How late the loop woke, gathered without a lock or an allocation.

use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// One for each microsecond. The last takes everything later.
const BINS: usize = 4096;

/// How long after its due time each tick began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lateness {
    /// How many ticks ran.
    pub ticks: u64,
    /// How many were left out, because their time had passed.
    pub skipped_ticks: u64,
    /// Half the ticks were no later than this.
    pub median_us: u64,
    /// 99 in 100 were no later than this.
    pub p99_us: u64,
    /// The worst.
    pub max_us: u64,
}

impl fmt::Display for Lateness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ticks, skipped_ticks, median_us, p99_us, max_us } = self;
        write!(
            f,
            "the control loop woke {median_us} µs late at the median, {p99_us} µs at the 99th \
             percentile and {max_us} µs at worst, over {ticks} ticks ({skipped_ticks} skipped)"
        )
    }
}

pub struct Histogram {
    bins: Vec<AtomicU64>,
    max_us: AtomicU64,
    skipped_ticks: AtomicU64,
}

impl Histogram {
    pub fn new() -> Self {
        let bins = std::iter::repeat_with(AtomicU64::default).take(BINS).collect();
        Self { bins, max_us: 0.into(), skipped_ticks: 0.into() }
    }

    pub fn record(&self, late: Duration) {
        let late_us = u64::try_from(late.as_micros()).unwrap_or(u64::MAX);
        self.max_us.fetch_max(late_us, Relaxed);
        self.bins[late_us.min(BINS as u64 - 1) as usize].fetch_add(1, Relaxed);
    }

    pub fn skip(&self, ticks: u32) {
        self.skipped_ticks.fetch_add(ticks.into(), Relaxed);
    }

    pub fn summary(&self) -> Lateness {
        let counts: Vec<_> = self.bins.iter().map(|bin| bin.load(Relaxed)).collect();
        let (ticks, max_us) = (counts.iter().sum::<u64>(), self.max_us.load(Relaxed));
        let percentile_us = |percent: u64| {
            let mut seen = 0;
            let reached = counts[..BINS - 1].iter().position(|count| {
                seen += count;
                100 * seen >= percent * ticks
            });
            reached.map_or(max_us, |bin| bin as u64)
        };
        Lateness {
            ticks,
            skipped_ticks: self.skipped_ticks.load(Relaxed),
            median_us: percentile_us(50),
            p99_us: percentile_us(99),
            max_us,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_exact_within_the_bins_and_never_understated_beyond() {
        let histogram = Histogram::new();
        (1..=200).for_each(|us| histogram.record(Duration::from_micros(us)));
        let Lateness { ticks, median_us, p99_us, max_us, .. } = histogram.summary();
        assert_eq!([ticks, median_us, p99_us, max_us], [200, 100, 198, 200]);
        (0..10).for_each(|_| histogram.record(Duration::from_millis(9)));
        assert_eq!(histogram.summary().p99_us, 9000);
    }
}
