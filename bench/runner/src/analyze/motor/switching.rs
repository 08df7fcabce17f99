//! Finds from the speed when a constant voltage was switched on and off.

/// Speeds are medians over this many rows to either side, which keeps edges and drops glitches.
const HALF_WINDOW: usize = 3;
/// A rise or a fall is timed from this share of its height to a half.
const EARLY_SHARE: f64 = 0.2;

/// Rows, counted from the recording's first.
pub struct Switching {
    /// A row shortly before the rise. The fitted delay covers the rest.
    pub on: usize,
    /// A row shortly before the fall, if there is one.
    pub off: Option<usize>,
    /// Whether the rise may have begun before the first row.
    pub under_way: bool,
}

fn smooth_speeds(time_s: &[f64], motion: &[f64], by_position: bool) -> Vec<f64> {
    let at = |row: usize| {
        let reach = HALF_WINDOW.min(row).min(motion.len() - 1 - row);
        if by_position {
            let (from, to) = (row - reach, (row + reach.max(1)).min(motion.len() - 1));
            let speed = (motion[to] - motion[from]) / (time_s[to] - time_s[from]);
            return if speed.is_finite() { speed } else { 0.0 };
        }
        let mut window = [0.0; 2 * HALF_WINDOW + 1];
        let window = &mut window[..=2 * reach];
        window.copy_from_slice(&motion[row - reach..=row + reach]);
        *window.select_nth_unstable_by(reach, f64::total_cmp).1
    };
    (0..motion.len()).map(at).collect()
}

pub fn find(time_s: &[f64], motion: &[f64], by_position: bool) -> Option<Switching> {
    let speeds = smooth_speeds(time_s, motion, by_position);
    // The rows at either end have hardly been smoothed.
    let inner = speeds.get(HALF_WINDOW..speeds.len().checked_sub(HALF_WINDOW)?)?;
    let top = inner.iter().copied().max_by(|a, b| a.abs().total_cmp(&b.abs()))?;
    let share = |row: usize| speeds[row] / top;
    let stays = |from: usize, test: fn(f64) -> bool| {
        let starts = from..speeds.len() - HALF_WINDOW;
        starts.into_iter().find(|row| (*row..=row + HALF_WINDOW).all(|row| test(share(row))))
    };

    let half_up = stays(0, |share| share > 0.5)?;
    let early_up = (0..half_up).rfind(|row| share(*row) < EARLY_SHARE).map_or(0, |row| row + 1);
    let off = stays(half_up, |share| share > 1.0 - EARLY_SHARE).and_then(|risen| {
        let half_down = stays(risen, |share| share < 0.5)?;
        let early_down = (risen..half_down).rfind(|row| share(*row) > 1.0 - EARLY_SHARE)?;
        Some(before(early_down, half_down).max(risen))
    });
    // An exponential starts half as long before its early mark as it takes from there to a half.
    let starts_at_once = 2 * early_up <= half_up - early_up + 2;
    Some(Switching {
        on: before(early_up, half_up),
        off,
        under_way: starts_at_once && share(0) > 0.0,
    })
}

/// A row that is safely before an edge, whether that is an exponential or a ramp.
fn before(early: usize, half: usize) -> usize {
    early.saturating_sub(half - early + 2)
}
