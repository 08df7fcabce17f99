//! A question for the operator, and what counts as an answer to it.

use twinbench_files::units::{Quantity, Unit};
use twinbench_files::{Companion, plain};
use twinbench_results::significant;

const LONGEST_ANSWER_CHARACTERS: usize = 1000;

/// A question for the operator.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Question {
    /// What is asked.
    pub text: String,
    /// What kind of answer it takes.
    pub form: Form,
    /// A picture that goes with it.
    pub picture: Option<Companion>,
    /// What was wrong with the last answer, if it is being asked again.
    pub complaint: Option<String>,
}

/// What kind of answer a question takes.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Form {
    /// Yes or no.
    #[default]
    YesNo,
    /// One of these.
    Choice(Vec<String>),
    /// Any text that is not empty.
    Text,
    /// A number.
    Number {
        /// That of a bare number. It is empty for a count or a ratio.
        unit: String,
        /// In SI. A number outside this is taken for a slip of the finger.
        plausible: Option<[f64; 2]>,
    },
}

/// A sound answer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// A choice as the question spells it, and anything else as it was typed.
    pub text: String,
    /// A number, in SI.
    pub value: Option<f64>,
}

impl Question {
    /// One without a picture.
    pub fn new(text: &str, form: Form) -> Self {
        Self { text: text.to_owned(), form, ..Self::default() }
    }

    /// The answers to choose from, if it has any.
    pub fn choices(&self) -> Vec<String> {
        match &self.form {
            Form::YesNo => vec!["yes".to_owned(), "no".to_owned()],
            Form::Choice(choices) => choices.clone(),
            Form::Text | Form::Number { .. } => Vec::new(),
        }
    }

    /// Whether a choice may also be given by its place, from 1. Numbers as choices would be ambiguous.
    pub fn takes_places(&self) -> bool {
        matches!(&self.form, Form::Choice(all) if all.iter().all(|it| it.parse::<usize>().is_err()))
    }

    /// Reads what was typed. The error tells the operator what is wanted.
    pub fn read(&self, typed: &str) -> Result<Answer, String> {
        let typed = typed.trim();
        let words = |text: &str| Ok(Answer { text: text.to_owned(), value: None });
        if typed.chars().count() > LONGEST_ANSWER_CHARACTERS {
            return Err(format!("an answer has {LONGEST_ANSWER_CHARACTERS} characters at most"));
        }
        match &self.form {
            Form::YesNo => match typed.to_lowercase().as_str() {
                "y" | "yes" | "true" => words("yes"),
                "n" | "no" | "false" => words("no"),
                _ => Err("answer yes or no".to_owned()),
            },
            Form::Choice(choices) => {
                let named = choices.iter().find(|it| it.to_lowercase() == typed.to_lowercase());
                let place = typed.parse::<usize>().ok().filter(|_| self.takes_places());
                let chosen = named.or_else(|| choices.get(place?.checked_sub(1)?));
                let all = || Vec::from_iter(choices.iter().map(|it| plain(it))).join(", ");
                chosen.map_or_else(|| Err(format!("choose from {}", all())), |choice| words(choice))
            }
            Form::Text if typed.is_empty() => Err("type an answer".to_owned()),
            Form::Text => words(typed),
            Form::Number { unit, plausible } => {
                Ok(Answer { text: typed.to_owned(), value: Some(number(typed, unit, *plausible)?) })
            }
        }
    }
}

fn number(typed: &str, unit_name: &str, plausible: Option<[f64; 2]>) -> Result<f64, String> {
    let unit = Unit::si(if unit_name.is_empty() { "1" } else { unit_name });
    let wanted = || {
        if unit_name.is_empty() {
            "type a number".to_owned()
        } else {
            format!("type a number of {}", plain(unit_name))
        }
    };
    if typed.is_empty() {
        return Err(wanted());
    }
    let quantity: Quantity = typed.parse()?;
    let si = quantity.bare().or(quantity.to(&unit)).map(|number| number * unit.size());
    let si = si.filter(|si| si.is_finite()).ok_or_else(wanted)?;
    match plausible {
        Some([low, high]) if !(low..=high).contains(&si) => {
            let [low, high] = [low, high].map(|end| significant(end / unit.size(), 6));
            Err(format!(
                "{} is not from {low} to {high} {}; look again",
                plain(typed),
                plain(unit_name)
            ))
        }
        _ => Ok(si),
    }
}
