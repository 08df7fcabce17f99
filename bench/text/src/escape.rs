//! Makes users' text harmless in a terminal and in a report.

const MOST_QUOTED_LETTERS: usize = 200;

/// Users' text with control characters escaped. Unlike a quotation in an error, it is not cut short.
pub fn safe(text: &str) -> String {
    escape(text, usize::MAX, Escaped::Harmful)
}

/// A user's text made safe for a terminal: control characters are escaped, and it is cut short.
pub fn plain(text: &str) -> String {
    escape(text, MOST_QUOTED_LETTERS, Escaped::Harmful)
}

/// Like [`plain`], but it also shows what is invisible, which may be why a cell is not a number.
pub fn printable(text: &str, most_letters: usize) -> String {
    escape(text, most_letters, Escaped::Invisible)
}

#[derive(Clone, Copy)]
enum Escaped {
    /// What commands a terminal, reorders a line or is forbidden in XML.
    Harmful,
    /// Those, and whatever else has no shape of its own.
    Invisible,
}

fn escape(text: &str, most_letters: usize, escaped: Escaped) -> String {
    let mut shown = String::new();
    for (index, letter) in text.chars().enumerate() {
        match escaped {
            _ if index == most_letters => return shown + "…",
            Escaped::Harmful if is_harmful(letter) => shown.extend(letter.escape_default()),
            Escaped::Invisible if !matches!(letter, '"' | '\'' | '\\') => {
                shown.extend(letter.escape_debug());
            }
            _ => shown.push(letter),
        }
    }
    shown
}

fn is_harmful(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn harmful_letters_are_always_escaped() {
        let text = "\"µ\\\x1b\n\u{202e}\u{ffff}";
        for shown in [safe(text), plain(text), printable(text, 9)] {
            assert_eq!(shown, r#""µ\\u{1b}\n\u{202e}\u{ffff}"#);
        }
    }

    #[test]
    fn only_a_quotation_is_cut_short() {
        let text = "µ".repeat(201);
        assert_eq!(safe(&text), text);
        assert_eq!(plain(&text), "µ".repeat(200) + "…");
    }

    #[test]
    fn invisible_letters_are_shown_on_request() {
        assert_eq!(safe("1\u{200b}2"), "1\u{200b}2");
        assert_eq!(printable("1\u{200b}2", 3), r"1\u{200b}2");
    }
}
