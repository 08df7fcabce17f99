//! Carries out a script's calls, within what its step declares.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use base64::Engine;
use serde_json::{Value, json};
use twinbench_files::plain;
use twinbench_files::rig::State;
use twinbench_files::units::Unit;
use twinbench_records::recording::Curves;

use super::Script;
use super::calls::{Ask, Call, Measure, PROTOCOL};
use super::child::{Child, Heard};
use crate::assess::{contribution_of, measurement_of};
use crate::drive::procedure::{
    Bench, Context, Contribution, Diagnosis, Estimate, Halt, Observation,
};
use crate::drive::question::{Form, Question};
use crate::drive::stated::StatedUnit;
use crate::procedures::{ask, read};

/// Of notes, answers, traces and lines of a budget.
const MOST_ITEMS: usize = 1000;
const MOST_TRACED_VALUES: usize = 2_000_000;
const LONGEST_TEXT_BYTES: usize = 10_000;

pub struct Session<'a> {
    pub script: &'a Script,
    pub context: &'a Context<'a>,
    pub child: &'a mut Child,
    /// The step's working time at which the script must have ended.
    pub deadline_s: f64,
    /// How long the bench has waited for it in all, which bounds a loop that takes no time on a twin.
    pub thought: Duration,
    pub is_driving: bool,
    /// Each gauge's reading at no load, once it has been tared.
    pub zeros: BTreeMap<usize, Estimate>,
}

pub fn reading(unit: &str, estimate: &Estimate) -> Value {
    json!(measurement_of("", unit, estimate))
}

impl Session<'_> {
    pub fn fail(&self, code: &str, what: &str) -> Halt {
        Halt::Rig(Diagnosis::new(code, format!("{} {what}", plain(&self.script.file_name))))
    }

    pub fn refuse<T>(&self, reason: &str) -> Result<T, Halt> {
        Err(self.fail("script-refused", &format!("asked for what cannot be done: {reason}")))
    }

    /// The place of a device among those that may be used. `key` is the setting that lists them.
    pub fn find<'n>(
        &self,
        key: &str,
        name: &str,
        mut devices: impl Iterator<Item = (usize, &'n String)>,
    ) -> Result<usize, Halt> {
        let found = devices.find(|(_, own)| own.to_lowercase() == name.to_lowercase());
        found.map_or_else(
            || self.refuse(&format!("`{}` is not among {key}", plain(name))),
            |(index, _)| Ok(index),
        )
    }

    /// Refuses a time that is no time, or that the step has not got left.
    pub fn check_time(&self, bench: &Bench<'_, '_>, seconds: f64) -> Result<(), Halt> {
        if seconds < 0.0 {
            return self.refuse(&format!("{seconds} s is no time"));
        }
        if bench.working_s() + seconds > self.deadline_s
            || self.thought.as_secs_f64() > self.script.timeout_s
        {
            let what =
                format!("needs more than the step's `timeout` of {} s", self.script.timeout_s);
            return Err(self.fail("script-overran", &what));
        }
        Ok(())
    }

    fn next_call(&mut self, bench: &mut Bench<'_, '_>) -> Result<Call, Halt> {
        let (began, patience_s) = (Instant::now(), self.script.patience_s);
        let heard = bench
            .await_outside(Duration::from_secs_f64(patience_s), |turn| self.child.hear(turn))?;
        self.thought += began.elapsed();
        let line = match heard {
            Some(Heard::Line(line)) => line,
            Some(Heard::End) => {
                return Err(self.fail(super::CRASHED, "ended before it said `done`"));
            }
            None => {
                let what = format!(
                    "made no call for {patience_s} s; wait through the bench, or raise the step's `patience`"
                );
                return Err(self.fail("script-hung", &what));
            }
        };
        self.check_time(bench, 0.0)?;
        let parse = || serde_json::from_slice(&line);
        let call = if line.len() > LONGEST_TEXT_BYTES { bench.meanwhile(parse)? } else { parse() };
        call.map_err(|error| {
            let start: String = String::from_utf8_lossy(&line).trim().chars().take(80).collect();
            let what = format!(
                "sent `{}`, which is no call: {}; print to the error stream only",
                plain(&start),
                plain(&error.to_string())
            );
            self.fail("script-garbled", &what)
        })
    }

    pub fn reply(&self, answer: &Value) -> Result<(), Halt> {
        if self.child.reply(answer.to_string()) {
            Ok(())
        } else {
            Err(self.fail("script-garbled", "does not read its replies"))
        }
    }

    /// From its greeting to its `done`.
    pub fn run(&mut self, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        let Call::Hello { protocol, interpreter } = self.next_call(bench)? else {
            return Err(self.fail("script-garbled", "did not begin with `hello`"));
        };
        if !(1..=PROTOCOL).contains(&protocol) {
            return self
                .refuse(&format!("it speaks protocol {protocol}, and this twinbench {PROTOCOL}"));
        }
        if let Some(interpreter) = interpreter {
            self.note(bench, format!("{} ran in {interpreter}.", self.script.file_name))?;
        }
        let run = self.context.run;
        self.reply(&json!({ "protocol": PROTOCOL, "step": self.script.name, "dut": run.dut, "seed": run.seed.unwrap_or(0), "parameters": self.script.parameters }))?;
        self.serve(bench)?;
        self.reply(&json!({}))
    }

    /// Until `done`, or during a drive until `finish`, which it leaves unanswered.
    pub fn serve(&mut self, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        loop {
            let answer = match (self.next_call(bench)?, self.is_driving) {
                (Call::Finish {}, true) | (Call::Done {}, false) => return Ok(()),
                (
                    Call::Drive(_)
                    | Call::Start(_)
                    | Call::Move { .. }
                    | Call::Ask(_)
                    | Call::Enter { .. }
                    | Call::Done {},
                    true,
                ) => {
                    return self.refuse("a motor is still driven; `finish` that first");
                }
                (call, _) => self.carry_out(call, bench)?,
            };
            self.reply(&answer)?;
        }
    }

    fn carry_out(&mut self, call: Call, bench: &mut Bench<'_, '_>) -> Result<Value, Halt> {
        let rig = bench.rig;
        let instruments = || rig.instruments.iter().map(|it| &it.name).enumerate();
        let may_switch = |(_, name): &(usize, &String)| self.script.switches.contains(name);
        match call {
            Call::Hello { .. } | Call::Finish {} | Call::Done {} => {
                return self.refuse("that call is out of place");
            }
            Call::Time {} => {
                return Ok(
                    json!({ "seconds": bench.working_s() - (self.deadline_s - self.script.timeout_s) }),
                );
            }
            Call::Wait { seconds } => {
                self.check_time(bench, seconds).and_then(|()| bench.wait(seconds))?
            }
            Call::Drive(drive) => return self.drive(bench, &drive, false),
            Call::Start(drive) => return self.drive(bench, &drive, true),
            Call::Move { axis, position } => self.move_axis(bench, &axis, position)?,
            Call::Position { axis } => return self.position(bench, &axis),
            Call::Tare { gauge, seconds } => self.tare(bench, &gauge, seconds)?,
            Call::Gauge { gauge, seconds } => return self.weigh(bench, &gauge, seconds),
            Call::Instrument { instrument, function } => {
                let index = self.find("the rig's instruments", &instrument, instruments())?;
                let Some(own) = rig.instruments[index].model.read.get(&function) else {
                    return self.refuse(&format!(
                        "`{}` reads no `{}`",
                        plain(&instrument),
                        plain(&function)
                    ));
                };
                return Ok(reading(
                    StatedUnit::si(own.unit()).stored,
                    &bench.read_instrument(index, &function, 1)?,
                ));
            }
            Call::Supply { instrument, volts, amps } => {
                let index = self.find(
                    "the step's `supplies`",
                    &instrument,
                    instruments().filter(may_switch),
                )?;
                match volts {
                    Some(volts) => bench.switch_on(
                        index,
                        volts,
                        amps.unwrap_or(rig.instruments[index].max_current_a),
                    )?,
                    None => bench.switch_off(index)?,
                }
            }
            Call::Analog { analog } => {
                let index = self.find(
                    "the rig's analog inputs",
                    &analog,
                    rig.analogs.iter().map(|it| &it.name).enumerate(),
                )?;
                let unit = StatedUnit::si(rig.analogs[index].per_volt.unit());
                return Ok(reading(unit.stored, &bench.read_analog(index, read::ANALOG_SAMPLES)?));
            }
            Call::Input { input } => {
                let index = self.find(
                    "the rig's inputs",
                    &input,
                    rig.inputs.iter().map(|it| &it.name).enumerate(),
                )?;
                return Ok(json!({ "on": bench.read_input(index)? == State::On }));
            }
            Call::Set { output, on } => {
                let outputs = rig.outputs.iter().map(|it| &it.name).enumerate().filter(may_switch);
                bench
                    .set_output(self.find("the step's `outputs`", &output, outputs)?, on.into())?;
            }
            Call::Ask(asked) => return self.ask(bench, &asked),
            Call::Enter { name, question, unit, tolerance } => {
                return self.enter(bench, &name, &question, &unit, tolerance);
            }
            Call::Measure(measure) => self.measure(bench, &measure)?,
            Call::Trace(curves) => self.trace(bench, curves)?,
            Call::Attach { name, base64 } => {
                let decoded =
                    bench.meanwhile(|| base64::engine::general_purpose::STANDARD.decode(base64))?;
                if !bench.attach(
                    &name,
                    decoded.or_else(|_| self.refuse("an attachment is not in base64"))?,
                ) {
                    return self.refuse("a step keeps 100 attachments and 64 MB at most");
                }
            }
            Call::Note { text } => self.note(bench, text)?,
        }
        Ok(json!({}))
    }

    fn check_room(&self, held: usize, text: &str) -> Result<(), Halt> {
        if held < MOST_ITEMS && text.len() <= LONGEST_TEXT_BYTES {
            return Ok(());
        }
        self.refuse(&format!("a step keeps {MOST_ITEMS} of a kind, each with {LONGEST_TEXT_BYTES} bytes of text at most"))
    }

    fn note(&self, bench: &mut Bench<'_, '_>, text: String) -> Result<(), Halt> {
        self.check_room(bench.log.notes.len(), &text)?;
        bench.log.notes.push(text);
        Ok(())
    }

    fn ask(&self, bench: &mut Bench<'_, '_>, asked: &Ask) -> Result<Value, Halt> {
        self.check_room(bench.log.observations.len(), &asked.question)?;
        let form = ask::form(asked.choices.as_deref(), asked.text)
            .or_else(|reason| self.refuse(&reason))?;
        let question = Question::new(&asked.question, form);
        let expected = ask::passing(&question, asked.expect.as_ref().map_or(&[], |it| it.all()))
            .or_else(|reason| self.refuse(&reason))?;
        let answer =
            bench.put_question(&format!("{}.{}", self.script.name, asked.name), &question)?;
        bench.observe(Observation::new(&question.text, &answer.text).expecting(expected));
        Ok(json!({ "answer": answer.text }))
    }

    fn enter(
        &self,
        bench: &mut Bench<'_, '_>,
        name: &str,
        text: &str,
        unit: &str,
        tolerance: Option<f64>,
    ) -> Result<Value, Halt> {
        self.check_room(bench.log.observations.len(), text)?;
        let unit = StatedUnit::parse(unit).or_else(|reason| self.refuse(&reason))?;
        let question =
            Question::new(text, Form::Number { unit: unit.text.clone(), plausible: None });
        let answer = bench.put_question(&format!("{}.{name}", self.script.name), &question)?;
        bench.observe(Observation::new(text, &answer.text));
        let line = Contribution::rectangular("tool", tolerance.unwrap_or(0.0) * unit.unit.size());
        Ok(reading(unit.si_name(), &Estimate::new(answer.value.unwrap_or(f64::NAN)).with(line)))
    }

    fn measure(&self, bench: &mut Bench<'_, '_>, given: &Measure) -> Result<(), Halt> {
        let declared = &self.script.measures;
        let (name, unit) = &declared[self.find(
            "the step's `measures`",
            &given.name,
            self.script.measure_names.iter().enumerate(),
        )?];
        if bench.log.readings.iter().any(|it| it.name == *name) {
            // A second value would hide the first from its limits.
            return self.refuse(&format!("`{name}` is measured twice"));
        }
        self.check_room(given.budget.len(), "")?;
        let own = given
            .unit
            .as_deref()
            .map(StatedUnit::parse)
            .transpose()
            .or_else(|reason| self.refuse(&reason))?;
        let own = own.map_or(unit.unit, |own| own.unit);
        let Some(to_si) = twinbench_files::units::Quantity::from(own).to(&Unit::si(unit.si_name()))
        else {
            return self.refuse(&format!(
                "the step measures `{name}` in {}, and that is of another kind",
                plain(&unit.text)
            ));
        };
        let lines = given.budget.iter().map(contribution_of);
        let lines =
            lines.chain(given.tolerance.map(|it| Contribution::rectangular("tolerance", it)));
        let lines = Vec::from_iter(
            lines.chain(given.sd.map(|it| Contribution::normal("scatter", it, f64::INFINITY))),
        );
        let mut estimate = Estimate::new(given.value);
        if lines.is_empty() {
            estimate = estimate.with_note("the script gave no uncertainty");
        }
        let estimate = lines.into_iter().fold(estimate, Estimate::with).scaled(to_si);
        bench.log.readings.push(unit.measurement(name, &estimate));
        Ok(())
    }

    fn trace(&self, bench: &mut Bench<'_, '_>, curves: Curves) -> Result<(), Halt> {
        self.check_room(bench.log.curves.len(), &curves.name)?;
        let rows = curves.columns.first().map_or(0, |column| column.values.len());
        if !(2..=20).contains(&curves.columns.len())
            || curves.columns.iter().any(|it| it.values.len() != rows)
        {
            return self.refuse("a trace has from 2 to 20 columns, all of one length");
        }
        let all = bench.log.curves.iter().chain([&curves]).flat_map(|it| &it.columns);
        if all.map(|column| column.values.len()).sum::<usize>() > MOST_TRACED_VALUES {
            return self
                .refuse(&format!("a step's traces hold {MOST_TRACED_VALUES} values at most"));
        }
        bench.log.curves.push(curves);
        Ok(())
    }
}
