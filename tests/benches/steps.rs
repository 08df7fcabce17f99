//! Times suites of 100 and of 1,000 short steps, and fails if the cost is not linear.

use std::process::ExitCode;
use std::time::Instant;

use twinbench_tests::Desk;

const ROUNDS: usize = 5;
const MOST_GROWTH: f64 = 12.0;

fn desk_with(steps: usize) -> Desk {
    let desk = Desk::new(env!("CARGO_BIN_EXE_twinbench-under-test")).with_rig("motor-stand");
    let step = |number| {
        format!(
            "[[step]]\nname = 'step {number}'\nprocedure = 'identify-motor'\naxis = 'joint1'\nrepeats = 1\n"
        )
    };
    desk.suite(&(0..steps).map(step).collect::<String>());
    desk
}

fn main() -> ExitCode {
    let mut is_met = true;
    for traces in ["all", "none"] {
        let mut best_s = [f64::INFINITY; 2];
        // They take turns, since a shared machine's speed changes from second to second.
        for _ in 0..ROUNDS {
            for (best_s, steps) in best_s.iter_mut().zip([100, 1000]) {
                let (desk, began) = (desk_with(steps), Instant::now());
                let outcome = desk.run(&["run", "suite.toml", "--traces", traces]);
                *best_s = best_s.min(began.elapsed().as_secs_f64());
                assert_eq!(outcome.status, 0, "{}", outcome.stderr);
            }
        }
        let [few_s, many_s] = best_s;
        let growth = many_s / few_s;
        println!(
            "With --traces {traces}, 100 steps take {few_s:.2} s and 1,000 take {many_s:.2} s: {growth:.1} times as long, and it may be {MOST_GROWTH}"
        );
        is_met &= growth <= MOST_GROWTH;
    }
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
