//! Numbers and counts, as people read them.

/// Such as "1 pass", "3 passes" or "2 quantities".
pub fn counted(count: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{count} {stem}ies"),
        None => format!("{count} {noun}{}", if noun.ends_with('s') { "es" } else { "s" }),
    }
}

/// A number to at most so many significant digits, with an exponent only where it is very large or small.
pub fn significant(value: f64, digits: usize) -> String {
    let rounded = format!("{value:.*e}", digits.saturating_sub(1)).parse().unwrap_or(value) + 0.0;
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_are_counted_from_the_first() {
        let shown = [2.24725, -0.0, 1234.5, 1.34611e-6].map(|value| significant(value, 3));
        assert_eq!(shown, ["2.25", "0", "1230", "1.35e-6"]);
    }
}
