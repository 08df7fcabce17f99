//! Questions, whose answers come from the command line, the operator or the twin's file.

use twinbench_files::plain;
use twinbench_results::Diagnosis;

use super::operator::Ending;
use super::{Bench, Halt};
use crate::drive::host::Task;
use crate::drive::question::{Answer, Question};
use crate::drive::stops::Stop;
use twinbench_records::recording::Entry;

/// More wrong answers in a row than this come from no person.
const MOST_TRIES: usize = 50;

fn refuse(stop: Stop, message: String) -> Halt {
    Halt::Device(Diagnosis::new(stop.code(), message))
}

impl Bench<'_, '_> {
    /// Asks until the answer is sound. `name` is that under which one may be given beforehand.
    pub fn put_question(&mut self, name: &str, question: &Question) -> Result<Answer, Halt> {
        let shown = plain(name);
        let prepared = |typed: String, source: &str| {
            question.read(&typed).map_err(|reason| {
                refuse(
                    Stop::BadAnswer,
                    format!("{source} answers `{shown}` with `{}`; {reason}", plain(&typed)),
                )
            })
        };
        if let Some(typed) = self.answers.get(&name.to_lowercase()).cloned() {
            self.note(&Entry::Answer {
                step: self.step_name.clone(),
                asked: question.text.clone(),
                answer: typed.clone(),
            })?;
            return prepared(typed, "--answer");
        }
        let mut asked = question.clone();
        for _ in 0..MOST_TRIES {
            let task = Task {
                text: question.text.clone(),
                question: Some(asked.clone()),
                ..Task::default()
            };
            let typed = match self.await_ending(task, |_| false)? {
                Ending::Answered(typed) => typed,
                Ending::Simulated => {
                    let typed =
                        self.session.link().surroundings().and_then(|around| around.answer(name));
                    let message = format!(
                        "nobody answers `{shown}`; add it to the twin file's [answers], or give --answer {shown}=…"
                    );
                    return prepared(
                        typed.ok_or_else(|| refuse(Stop::NeedsOperator, message))?,
                        "the twin file",
                    );
                }
                Ending::Done | Ending::Seen => String::new(),
            };
            match question.read(&typed) {
                Ok(answer) => return Ok(answer),
                Err(reason) => asked.complaint = Some(reason),
            }
        }
        Err(refuse(
            Stop::BadAnswer,
            format!("`{shown}` got {MOST_TRIES} answers that would not do"),
        ))
    }
}
