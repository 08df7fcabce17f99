//! Reads what an instrument has answered.

use twinbench_files::instrument::{Flag, FlagAnswer};

pub fn text(answer: &[u8]) -> String {
    String::from_utf8_lossy(answer)
        .trim_matches(|it: char| it.is_whitespace() || it == '\0')
        .to_owned()
}

/// With `characters`, the number has just that many, and something stray may follow.
pub fn number(answer: &[u8], characters: Option<usize>) -> Option<f64> {
    let digits = characters.map_or(Some(answer), |count| answer.get(..count))?;
    text(digits).parse().ok().filter(|number: &f64| !number.is_nan())
}

/// The code may be followed by a comma or a space, and some firmware answers nothing for no error.
pub fn is_error(answer: &str) -> Option<bool> {
    let code = answer.split([',', ' ']).next().unwrap_or_default();
    if answer.is_empty() { Some(false) } else { code.parse::<i32>().ok().map(|code| code != 0) }
}

pub fn flag(flag: &Flag, channel: usize, answer: &[u8]) -> Option<bool> {
    let is_set = |word: u32, bits: &[u8]| Some(word >> bits.get(channel.checked_sub(1)?)? & 1 == 1);
    let said = text(answer).to_lowercase();
    let is_yes = match (&flag.answer, answer) {
        (FlagAnswer::Words { yes, no }, _) => {
            let is_among = |words: &[String]| words.iter().any(|word| word.to_lowercase() == said);
            (is_among(yes) || is_among(no)).then(|| is_among(yes))
        }
        (FlagAnswer::HexBits(bits), _) => {
            is_set(u32::from_str_radix(said.trim_start_matches("0x"), 16).ok()?, bits)
        }
        (FlagAnswer::ByteBits(bits), [byte]) => is_set((*byte).into(), bits),
        _ => None,
    };
    Some(is_yes? != flag.inverted)
}
