//! A verdict that can be read across the room.

use twinbench_results::Verdict;

use crate::terminal;

const PASS: [&str; 5] = [
    "####   ###   ####  ####",
    "#   # #   # #     #    ",
    "####  #####  ###   ### ",
    "#     #   #     #     #",
    "#     #   # ####  #### ",
];
const FAIL: [&str; 5] = [
    "#####  ###  ### #    ",
    "#     #   #  #  #    ",
    "####  #####  #  #    ",
    "#     #   #  #  #    ",
    "#     #   # ### #####",
];
const DOUBT: [&str; 5] = [
    "####  ####  #### ",
    "    #     #     #",
    "  ##    ##    ## ",
    "                 ",
    "  #     #     #  ",
];

/// 69 columns wide at most, and ten lines high.
pub fn of(verdict: Verdict) -> String {
    let rows = match verdict {
        Verdict::Pass => PASS,
        Verdict::Fail => FAIL,
        _ => DOUBT,
    };
    let large =
        rows.map(|row| (row.trim_end().replace(' ', "   ").replace('#', "███") + "\n").repeat(2));
    terminal::paint(verdict, &large.concat())
}
