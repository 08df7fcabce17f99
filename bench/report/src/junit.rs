//! `junit.xml`: a test case for each step.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use twinbench_results::{Run, Step, Verdict};

use crate::shown::{self, SIMULATED, Shown, safe};

/// JUnit has no "inconclusive", so that is a failure of its own type.
fn status(step: &Step) -> TestCaseStatus {
    let mut status = match step.verdict {
        Verdict::Pass => return TestCaseStatus::success(),
        Verdict::Skipped => return TestCaseStatus::skipped(),
        Verdict::Fail | Verdict::Inconclusive => {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        }
        Verdict::Error | Verdict::Aborted => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let causes = shown::causes(step);
    let message = causes.first().cloned().unwrap_or(step.verdict.to_string());
    status
        .set_type(step.verdict.to_string())
        .set_message(message)
        .set_description(causes.join("\n"));
    status
}

/// The run as JUnit XML. Its times are the rig's.
pub fn junit(run: &Run) -> String {
    let seconds = |seconds: f64| Duration::try_from_secs_f64(seconds).unwrap_or_default();
    let title = safe(&run.title) + if run.simulated { " (simulated)" } else { "" };
    let mut suite = TestSuite::new(&title);
    suite.set_time(seconds(run.rig_time_s));
    suite.add_property(("simulated", run.simulated.to_string().as_str()));
    suite.add_property(("decision_rule", run.decision_rule.statement()));
    for (name, fact) in shown::facts(run) {
        suite.add_property((name.to_lowercase().replace(' ', "_").as_str(), fact.as_str()));
    }
    for step in &run.steps {
        let determined = step.measurements.iter().filter(|measurement| measurement.value.is_some());
        let figures =
            determined.map(|it| format!("{} = {}", it.name, Shown::new(step, it).phrase()));
        let lines = (run.simulated.then(|| SIMULATED.to_owned()).into_iter().chain(figures))
            .chain(shown::observations(step))
            .chain(shown::warnings(step))
            .chain(shown::remarks(step));
        let class =
            step.rig.iter().chain([&step.procedure]).map(|part| safe(part)).collect::<Vec<_>>();
        let mut case = TestCase::new(safe(&step.name), status(step));
        case.set_classname(class.join("."))
            .set_time(seconds(step.rig_time_s))
            .set_system_out_lossy(lines.collect::<Vec<_>>().join("\n"));
        suite.add_test_case(case);
    }
    let mut report = Report::new(title);
    report.set_time(seconds(run.rig_time_s)).add_test_suite(suite);
    // Writing to a string has no way to fail.
    let xml = report.to_string().unwrap_or_default();
    // Jenkins' schema allows this count on a suite only, and the crate always writes it on the root.
    xml.replacen(&format!(" skipped=\"{}\"", report.skipped), "", 1)
}
