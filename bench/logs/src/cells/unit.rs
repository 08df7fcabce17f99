//! Recognises units, so that they can be told from names. Converting them is the caller's work.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use twinbench_text::units::{InLogs, UNITS};

const PREFIXES: [&str; 9] = ["", "n", "u", "µ", "μ", "m", "c", "k", "d"];
/// Words that would otherwise pass as a prefix and a symbol; `dn` is a direction.
const LOOKALIKES: [&str; 4] = ["dn", "na", "un", "cw"];

/// Every spelling, in lower case.
static KNOWN: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let mut known = BTreeSet::new();
    for row in UNITS.iter().filter(|row| row.in_logs != InLogs::Never) {
        let prefixes = if row.in_logs == InLogs::Prefixed { &PREFIXES[..] } else { &[""] };
        for name in row.names {
            known.extend(prefixes.iter().map(|prefix| format!("{prefix}{name}").to_lowercase()));
        }
    }
    known.retain(|word| !LOOKALIKES.contains(&word.as_str()));
    known
});

/// Whether `text` is a common unit, or a product or quotient of some, in any letter case.
pub(crate) fn is_known(text: &str) -> bool {
    text.len() <= 24 && text.to_lowercase().split(['/', '*', '·', '.']).all(is_known_factor)
}

fn is_known_factor(factor: &str) -> bool {
    let factor = factor.trim().trim_end_matches(['²', '³']);
    let factor = factor.split_once('^').map_or(factor, |(base, _)| base);
    KNOWN.contains(factor)
}

/// Whether `text`, found after a number, could be a unit that the table lacks.
pub(crate) fn is_plausible(text: &str) -> bool {
    let starts_well = text.starts_with(|c: char| c.is_alphabetic() || "%°℃".contains(c));
    let fits = |c: char| c.is_alphabetic() || "%°℃/*·²³".contains(c);
    // A lone "e" is an exponent that was cut off.
    let is_exponent = text.eq_ignore_ascii_case("e");
    starts_well && !is_exponent && (text.len() <= 16 && text.chars().all(fits) || is_known(text))
}

/// Splits `load (N)` into `load` and `N`.
pub(crate) fn split_brackets(text: &str) -> Option<(&str, &str)> {
    const BRACKETS: [(char, char); 5] =
        [('(', ')'), ('[', ']'), ('{', '}'), ('（', '）'), ('［', '］')];
    let (open, close) = BRACKETS.into_iter().find(|&(_, close)| text.ends_with(close))?;
    let inside = text.strip_suffix(close)?;
    let mut depth = 0_usize;
    for (at, character) in inside.char_indices().rev() {
        if character == close {
            depth += 1;
        } else if character == open {
            if depth == 0 {
                return Some((inside[..at].trim(), inside[at + open.len_utf8()..].trim()));
            }
            depth -= 1;
        }
    }
    None
}
