//! A mistake in a user's procedure stops the rig, is named, and passes no unit.

use std::sync::atomic::AtomicBool;

use schemars::JsonSchema;
use serde::Deserialize;
use twinbench_job::{Job, Outcome, Procedures, Verdict};
use twinbench_link::Session;
use twinbench_results::Run;
use twinbench_runner::procedure::{
    Bench, Context, Error, Estimate, Halt, Measurand, Outline, Procedure, Step, Traces, measure,
};
use twinbench_runner::{Host, Unwatched, VirtualOperator};
use twinbench_twin::TwinLink;

use crate::desk;

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq)]
enum Mistake {
    None,
    PanicsWhileHolding,
    PanicsInAssessment,
    DrivesAnotherAxis,
    DrivesNoSuchAxis,
    DrivesForEver,
    DrivesAtNoNumber,
    WaitsForNoNumber,
    ShortEvent,
    OtherUnit,
    MeasuresNothing,
    MeasuresNoNumber,
    UnknownUnit,
    NamesNoSuchAxis,
}

#[derive(Deserialize, JsonSchema)]
struct Careless {
    mistake: Mistake,
}

impl Procedure for Careless {
    fn measurands(&self) -> Vec<Measurand> {
        vec![("gap", if self.mistake == Mistake::UnknownUnit { "furlong" } else { "m" })]
    }

    fn outline(&self) -> Outline {
        Outline::lasting(1.0).moving(&[if self.mistake == Mistake::NamesNoSuchAxis {
            9
        } else {
            0
        }])
    }

    fn acquire(&self, _: &Context<'_>, bench: &mut Bench<'_, '_>) -> Result<(), Halt> {
        bench.name_events(&[("gap", "m")])?;
        bench.note_event(&[0.002])?;
        match self.mistake {
            Mistake::PanicsWhileHolding => {
                bench.prepare(0)?;
                panic!("<oops>");
            }
            Mistake::DrivesAnotherAxis => bench.drive(1, 3.0, 0.2, 10.0),
            Mistake::DrivesNoSuchAxis => bench.drive(9, 3.0, 0.2, 10.0),
            Mistake::DrivesForEver => bench.drive(0, 3.0, f64::INFINITY, 10.0),
            Mistake::DrivesAtNoNumber => bench.drive(0, f64::NAN, 0.2, 10.0),
            Mistake::WaitsForNoNumber => bench.wait(f64::NAN),
            Mistake::ShortEvent => bench.note_event(&[]),
            _ => bench.drive(0, 3.0, 0.2, 10.0),
        }
    }

    fn assess(&self, _: &Context<'_>, traces: &Traces, step: &mut Step) -> Result<(), Error> {
        let gap_m = traces.events.column("gap")[0];
        match self.mistake {
            Mistake::PanicsInAssessment => panic!("<oops>"),
            Mistake::MeasuresNothing => {}
            Mistake::MeasuresNoNumber => measure(step, [("gap", "m")], [&Estimate::new(f64::NAN)]),
            Mistake::OtherUnit => measure(step, [("gap", "km")], [&Estimate::new(gap_m / 1e3)]),
            _ => measure(step, [("gap", "m")], [&Estimate::new(gap_m)]),
        }
        Ok(())
    }
}

fn open(mistake: Mistake) -> (Result<Job, twinbench_job::Error>, twinbench_tests::Desk) {
    let desk = desk().with_rig("motor-stand");
    desk.suite(&format!(
        "[[step]]\nname = 'own'\nprocedure = 'careless'\nmistake = '{mistake:?}'\nlimits.gap.max = '3 mm'"
    ));
    let procedures = Procedures::built_in().with("careless", |own: Careless, _| Ok(own));
    (Job::open_with(desk.path("suite.toml"), &procedures), desk)
}

fn run(mistake: Mistake) -> Outcome {
    let (job, _desk) = open(mistake);
    job.unwrap().run().unwrap()
}

#[test]
fn without_a_mistake_it_passes() {
    let outcome = run(Mistake::None);
    assert!(outcome.passed(), "{outcome}");
    assert_eq!(outcome.value("own", "gap").unwrap(), 0.002);
}

#[test]
fn a_mistake_is_blamed_on_the_procedure() {
    for mistake in [
        Mistake::PanicsWhileHolding,
        Mistake::PanicsInAssessment,
        Mistake::DrivesAnotherAxis,
        Mistake::DrivesNoSuchAxis,
        Mistake::DrivesForEver,
        Mistake::DrivesAtNoNumber,
        Mistake::WaitsForNoNumber,
        Mistake::ShortEvent,
        Mistake::OtherUnit,
    ] {
        let outcome = run(mistake);
        assert_eq!(outcome.verdict(), Verdict::Error, "{mistake:?}: {outcome}");
        let codes = outcome.step("own").unwrap().diagnoses.iter().map(|it| it.code.as_str());
        assert_eq!(Vec::from_iter(codes), ["procedure-failed"], "{mistake:?}: {outcome}");
    }
}

#[test]
fn a_limit_on_what_was_not_measured_does_not_pass() {
    for mistake in [Mistake::MeasuresNothing, Mistake::MeasuresNoNumber] {
        assert!(run(mistake).verdict() > Verdict::Pass, "{mistake:?}");
    }
}

#[test]
fn an_unsound_description_is_refused_before_anything_moves() {
    for mistake in [Mistake::UnknownUnit, Mistake::NamesNoSuchAxis] {
        let Err(twinbench_job::Error::File(error)) = open(mistake).0 else { panic!("{mistake:?}") };
        assert_eq!(error.help(), Some("mend the procedure"));
    }
}

#[test]
fn a_panic_or_a_stray_axis_leaves_no_motor_driven() {
    for mistake in [Mistake::PanicsWhileHolding, Mistake::DrivesAnotherAxis] {
        let (job, _desk) = open(mistake);
        let suite = job.unwrap().suite().clone();
        let twin = twinbench_job::TwinChoice::default().start(&suite.rig).unwrap();
        let probe = twin.probe();
        let before_rad = probe.angles_rad()[1];
        let mut session = Session::open(Box::new(TwinLink::new(twin))).unwrap();
        let (mut operator, mut watcher, stop) =
            (VirtualOperator, Unwatched, AtomicBool::new(false));
        let mut host = Host::new(&mut operator, &mut watcher, &stop);
        suite.run(&mut session, &mut host, &mut Run::new("", "")).unwrap();
        assert!(!probe.is_driving(), "{mistake:?}");
        assert_eq!(probe.angles_rad()[1], before_rad);
    }
}
