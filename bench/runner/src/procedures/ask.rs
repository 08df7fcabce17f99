//! `ask` and `enter`: what only the operator can see or measure.

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_files::quantity::{NonNegative, Ratio};
use twinbench_files::units::Quantity;
use twinbench_files::{Companion, plain};

use super::Planned;
use crate::drive::procedure::{
    Bench, Context, Contribution, Error, Estimate, FileError, Halt, Measurand, Observation,
    Outline, Planner, Procedure, Spanned, Step, Traces,
};
use crate::drive::question::{Form, Question};
use crate::drive::stated::{StatedUnit, as_share};

pub const VALUE: &str = "value";
const MOST_CHOICES: usize = 20;
const PICTURE_ENDINGS: [&str; 6] = [".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg"];

/// One answer, or any of several.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "an answer in quotes, or a list of them")]
pub enum Expected {
    One(String),
    Any(Vec<String>),
}

impl Expected {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::Any(all) => all,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AskSettings {
    question: Spanned<String>,
    /// In place of yes or no.
    choices: Option<Spanned<Vec<String>>>,
    /// Whether the answer is free text.
    #[serde(default)]
    text: bool,
    /// What passes. Without it, any answer does.
    expect: Option<Spanned<Expected>>,
    /// An image file, from the suite's folder.
    picture: Option<Spanned<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EnterSettings {
    question: Spanned<String>,
    /// That of a bare number. Leave it out for a count.
    unit: Option<Spanned<String>>,
    /// How far the tool may be off.
    tolerance: Option<Spanned<Quantity>>,
    /// The same as a share, which steps with the same `tool` have in common.
    gain_tolerance: Option<NonNegative<Ratio>>,
    /// What it is measured with, for the report.
    tool: Option<String>,
    /// A number outside this range is asked for again.
    plausible: Option<Spanned<[Quantity; 2]>>,
    /// An image file, from the suite's folder.
    picture: Option<Spanned<String>>,
}

fn question(
    planner: &Planner<'_>,
    text: &Spanned<String>,
    form: Form,
    picture: &Option<Spanned<String>>,
) -> Result<Question, FileError> {
    if text.get_ref().trim().is_empty() {
        return planner.refuse(text.span(), "this question is empty", "say what to look at");
    }
    let read = |name: &Spanned<String>| -> Result<Companion, FileError> {
        if !PICTURE_ENDINGS
            .iter()
            .any(|ending| name.get_ref().trim().to_lowercase().ends_with(ending))
        {
            let help = format!("give a file that ends in {}", PICTURE_ENDINGS.join(", "));
            return planner.refuse(name.span(), "this is no picture that a browser shows", &help);
        }
        planner.document.companion(name)
    };
    let mut question = Question::new(text.get_ref().trim(), form);
    question.picture = picture.as_ref().map(read).transpose()?;
    Ok(question)
}

/// The form of a question with these choices. The error is for the user.
pub fn form(choices: Option<&[String]>, is_text: bool) -> Result<Form, String> {
    let Some(choices) = choices else { return Ok(if is_text { Form::Text } else { Form::YesNo }) };
    let choices = Vec::from_iter(choices.iter().map(|choice| choice.trim().to_owned()));
    let distinct =
        std::collections::BTreeSet::from_iter(choices.iter().map(|it| it.to_lowercase()));
    if is_text {
        Err("a question has `choices` or takes `text`, and not both".to_owned())
    } else if !(2..=MOST_CHOICES).contains(&distinct.len())
        || distinct.len() < choices.len()
        || distinct.contains("")
    {
        Err(format!("a question has from 2 to {MOST_CHOICES} different choices"))
    } else {
        Ok(Form::Choice(choices))
    }
}

/// The passing answers, as the question spells them. The error is for the user.
pub fn passing(question: &Question, expected: &[String]) -> Result<Vec<String>, String> {
    let read = |typed: &String| {
        let answer = question.read(typed).map(|answer| answer.text);
        answer.map_err(|reason| format!("nobody could answer `{}`: {reason}", plain(typed)))
    };
    expected.iter().map(read).collect()
}

struct Ask {
    name: String,
    question: Question,
    expected: Vec<String>,
}

pub fn plan_ask(planner: &Planner<'_>) -> Planned {
    let settings: AskSettings = planner.settings()?;
    let form = form(settings.choices.as_ref().map(|it| it.get_ref().as_slice()), settings.text)
        .or_else(|reason| {
            planner.refuse(settings.choices.as_ref().map_or(0..0, Spanned::span), &reason, "")
        })?;
    let question = question(planner, &settings.question, form, &settings.picture)?;
    let expected = settings.expect.as_ref().map(|given| {
        let help = "for other answers than yes or no, give `choices` or `text = true`";
        passing(&question, given.get_ref().all())
            .or_else(|reason| planner.refuse(given.span(), &reason, help))
    });
    let expected = expected.transpose()?.unwrap_or_default();
    Ok(Box::new(Ask { name: planner.name.to_owned(), question, expected }))
}

impl Procedure for Ask {
    fn measurands(&self) -> Vec<Measurand> {
        Vec::new()
    }

    fn outline(&self) -> Outline {
        Outline::lasting(0.0).asking(&self.name, &self.question)
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let answer = bench.put_question(&self.name, &self.question)?;
        bench
            .observe(Observation::new(&self.question.text, &answer.text).expecting(&self.expected));
        Ok(())
    }

    fn assess(&self, _: &Context<'_>, _: &Traces, _: &mut Step) -> Result<(), Error> {
        Ok(())
    }

    fn can_be_replayed(&self) -> bool {
        false
    }
}

struct Enter {
    name: String,
    question: Question,
    unit: StatedUnit,
    tool: Option<String>,
    /// In SI, and as a share.
    tolerances: Option<[f64; 2]>,
}

pub fn plan_enter(planner: &Planner<'_>) -> Planned {
    let settings: EnterSettings = planner.settings()?;
    let unit = settings.unit.as_ref().map(|unit| planner.unit(unit)).transpose()?;
    let unit = unit.unwrap_or_else(StatedUnit::plain);
    let in_si = |quantity: &Quantity, span| {
        unit.si_of(quantity).map_or_else(
            || planner.refuse(span, "this is of another kind than `unit`", "write it in that unit"),
            Ok,
        )
    };
    let mut share = settings.gain_tolerance.map(|share| share.si());
    let mut fixed = None;
    if let Some(given) = &settings.tolerance {
        // "0.5 %" of a length is a share of the reading.
        match as_share(given.get_ref(), &unit.unit) {
            Some(own) => share = Some(share.unwrap_or(0.0) + own.abs()),
            None => fixed = Some(in_si(given.get_ref(), given.span())?.abs()),
        }
    }
    let plausible = settings.plausible.as_ref().map(|given| {
        let [low, high] =
            [in_si(&given.get_ref()[0], given.span())?, in_si(&given.get_ref()[1], given.span())?];
        Ok([low.min(high), low.max(high)])
    });
    let form = Form::Number { unit: unit.text.clone(), plausible: plausible.transpose()? };
    Ok(Box::new(Enter {
        name: planner.name.to_owned(),
        question: question(planner, &settings.question, form, &settings.picture)?,
        unit,
        tool: settings.tool,
        tolerances: fixed.or(share).map(|_| [fixed, share].map(Option::unwrap_or_default)),
    }))
}

impl Procedure for Enter {
    fn measurands(&self) -> Vec<Measurand> {
        vec![(VALUE, self.unit.stored)]
    }

    fn outline(&self) -> Outline {
        Outline::lasting(0.0).asking(&self.name, &self.question)
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let answer = bench.put_question(&self.name, &self.question)?;
        bench.note_reading(
            ("typed", self.unit.si_name()),
            &Estimate::new(answer.value.unwrap_or(f64::NAN)),
        );
        Ok(())
    }

    fn assess(&self, _: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let value = traces.log.readings.first().and_then(|it| it.value).unwrap_or(f64::NAN);
        let tool = self.tool.as_deref().unwrap_or("tool");
        let estimate = match self.tolerances {
            Some([fixed, share]) => {
                let gain = Contribution::rectangular(format!("{tool} gain"), share * value);
                let gain = if self.tool.is_some() {
                    gain.shared_as(format!("{tool} gain"), value)
                } else {
                    gain
                };
                Estimate::new(value).with(Contribution::rectangular(tool, fixed)).with(gain)
            }
            None => Estimate::new(value)
                .with_note("its uncertainty is not known; give the tool's `tolerance`"),
        };
        step.measurements.push(self.unit.measurement(VALUE, &estimate));
        let with = self.tool.as_ref().map(|tool| format!(", from the {tool}")).unwrap_or_default();
        step.notes.push(format!("Entered as the answer to \"{}\"{with}.", self.question.text));
        Ok(())
    }

    fn can_be_replayed(&self) -> bool {
        false
    }
}
