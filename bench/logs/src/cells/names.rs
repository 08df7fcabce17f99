//! The words in a column's name.

use unicode_normalization::UnicodeNormalization;

const RISING: &str = "up upward upwards rising loading ascending increasing upscale forward fwd";
const FALLING: &str = "down downward downwards falling unloading descending decreasing downscale backward bwd reverse";

/// The direction in which a load or a position was approached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// From below.
    Up,
    /// From above.
    Down,
}

impl Way {
    /// `None` for a text that names neither, or both.
    pub(crate) fn named_in(text: &str) -> Option<Self> {
        let words = words(text);
        let has = |list: &str, sign| text.contains(sign) || has_any(&words, list);
        match (has(RISING, '↑'), has(FALLING, '↓')) {
            (true, false) => Some(Self::Up),
            (false, true) => Some(Self::Down),
            _ => None,
        }
    }
}

/// `list` is of words with spaces between.
pub(crate) fn has_any(words: &[String], list: &str) -> bool {
    list.split(' ').any(|wanted| words.iter().any(|word| word == wanted))
}

/// The form in which names are compared: without case, accents' encoding or style of spacing.
pub(crate) fn match_key(name: &str) -> String {
    let folded = name.nfkc().collect::<String>().to_lowercase();
    let parts = folded.split(|c: char| c.is_whitespace() || c == '_');
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The lower-case words of `leftEncoder`, `mean_force` or `Load 2`.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for character in name.nfkc() {
        if (previous.is_lowercase() && character.is_uppercase())
            || previous.is_numeric() != character.is_numeric()
        {
            spaced.push(' ');
        }
        spaced.push(if character.is_alphanumeric() { character } else { ' ' });
        previous = character;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
