//! Plots and tables as data, which the reports draw.

/// A longer line is thinned to about this many points.
const MOST_POINTS: usize = 900;

/// One plot.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Figure {
    /// What it shows.
    pub title: String,
    /// The horizontal quantity, with its unit.
    pub x_label: String,
    /// The vertical quantity, with its unit.
    pub y_label: String,
    /// Drawn in this order.
    pub series: Vec<Series>,
    /// Whether a unit is equally long on both axes.
    pub true_shape: bool,
    /// Names for places on the horizontal axis, which then has no numbers. Where two would overlap,
    /// the earlier in the list is shown.
    pub x_names: Vec<(f64, String)>,
}

/// One line or set of points.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Series {
    /// For the legend. Series with one label share a colour.
    pub label: String,
    /// How it is drawn.
    pub stroke: Stroke,
    /// All finite.
    pub points: Vec<(f64, f64)>,
}

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stroke {
    /// A line, for samples.
    Line,
    /// A dashed line, for a model or a target.
    Dashed,
    /// Marks.
    Marks,
    /// Marks joined by a line.
    JoinedMarks,
    /// A thick line, for what matters most.
    Bold,
    /// Pale dots that fill an area. They are never thinned.
    Region,
    /// Red crosses, for what is wrong. They are never thinned.
    Crosses,
}

impl Figure {
    /// With no series yet.
    pub fn new(title: &str, x_label: &str, y_label: &str) -> Self {
        let [title, x_label, y_label] = [title, x_label, y_label].map(str::to_owned);
        Self { title, x_label, y_label, ..Self::default() }
    }

    /// Adds a series. A long one keeps the highest and lowest point of each stretch, so no peak is lost.
    #[must_use]
    pub fn with(
        mut self,
        label: &str,
        stroke: Stroke,
        points: impl IntoIterator<Item = (f64, f64), IntoIter: ExactSizeIterator>,
    ) -> Self {
        let mut points = points.into_iter().enumerate().peekable();
        let stretch = points.len().div_ceil(MOST_POINTS / 2);
        let stretch = if stretch <= 2 || matches!(stroke, Stroke::Region | Stroke::Crosses) {
            1
        } else {
            stretch
        };
        let mut kept = Vec::new();
        while points.peek().is_some() {
            let finite = points.by_ref().take(stretch).filter(|(_, (x, y))| (x + y).is_finite());
            let ends = finite.map(|point| (point, point)).reduce(|(low, high), (next, _)| {
                (
                    if next.1.1 < low.1.1 { next } else { low },
                    if next.1.1 > high.1.1 { next } else { high },
                )
            });
            if let Some((low, high)) = ends {
                let (first, last) = if low.0 < high.0 { (low, high) } else { (high, low) };
                kept.push(first.1);
                kept.extend((last.0 != first.0).then_some(last.1));
            }
        }
        if !kept.is_empty() {
            self.series.push(Series { label: label.to_owned(), stroke, points: kept });
        }
        self
    }
}

/// Figures in rows, already formatted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Table {
    /// What it shows.
    pub title: String,
    /// Each column's quantity, with its unit.
    pub header: Vec<String>,
    /// The cells.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// A table with these cells.
    pub fn new(title: &str, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let header = header.iter().map(|cell| (*cell).to_owned()).collect();
        Self { title: title.to_owned(), header, rows: rows.into_iter().collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_a_single_spike_and_drops_what_is_not_a_number() {
        let value =
            |k| [(54_321, 9.0), (7, f64::NAN)].iter().find(|at| at.0 == k).map_or(0.0, |at| at.1);
        let points = (0..100_000).map(|k| (f64::from(k), value(k)));
        let figure = Figure::default().with("", Stroke::Line, points);
        let kept = &figure.series[0].points;
        assert!(kept.len() <= MOST_POINTS && kept.contains(&(54_321.0, 9.0)));
        assert!(kept.is_sorted_by(|a, b| a.0 < b.0) && kept.iter().all(|(_, y)| y.is_finite()));
    }
}
