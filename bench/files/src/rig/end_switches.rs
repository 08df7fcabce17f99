//! An axis's `end_switches`, and their pins.

use twinbench_protocol::config::{End, EndSwitchConfig, Port};

use super::pins::Pins;
use super::schema::{self, SwitchContact, SwitchOutput, debounce_us};
use crate::{Document, FileError, Spanned};

/// A switch that is believed later than this lets a quick axis run far past it.
const LONGEST_DEBOUNCE_US: u32 = 50_000;

/// Where each trips.
pub fn positions(
    document: &Document,
    axis: &schema::Axis,
    travel: Option<[f64; 2]>,
) -> Result<Vec<(End, f64)>, FileError> {
    let Some(table) = &axis.end_switches else { return Ok(Vec::new()) };
    let refuse = |message, help| Err(document.error(table.span(), message, help));
    let Some([low, high]) = travel else {
        return refuse("an axis with end switches needs its travel", "add `limits.travel`");
    };
    let home = axis.home.as_ref().map_or(low, |home| home.get_ref().position.si());
    let given = [(End::Low, table.get_ref().low), (End::High, table.get_ref().high)];
    let found = Vec::from_iter(given.into_iter().filter_map(|(end, at)| Some((end, at?.si()))));
    if found.is_empty() {
        return refuse("this names no switch", "give `low`, `high` or both, as where they trip");
    }
    let is_beyond = |&(end, at): &(End, f64)| match end {
        End::Low => at < low.min(home),
        End::High => at > high.max(home),
    };
    if !found.iter().all(is_beyond) {
        let help = "put `low` below the travel and any home switch, and `high` above them";
        return refuse("an end switch would trip in normal use", help);
    }
    if debounce_us(table.get_ref().debounce) > LONGEST_DEBOUNCE_US {
        return refuse("an end switch's `debounce` may be 50 ms at most", "shorten it");
    }
    Ok(found)
}

pub fn config(table: &schema::EndSwitches, axis: usize, end: End, pin: Port) -> EndSwitchConfig {
    EndSwitchConfig {
        axis: axis as u8,
        end,
        pin,
        sinks: (table.output == SwitchOutput::Npn) != table.inverted,
        normally_closed: table.contact == SwitchContact::NormallyClosed,
        debounce_us: debounce_us(table.debounce),
    }
}

pub fn wire(
    document: &Document,
    pins: &mut Pins<'_>,
    (index, axis): (usize, &schema::Axis),
    wires: &Spanned<schema::AxisWiring>,
) -> Result<Vec<EndSwitchConfig>, FileError> {
    let table = axis.end_switches.as_ref().map(Spanned::get_ref);
    let mut configs = Vec::new();
    for (end, key, fitted, pin) in [
        (End::Low, "low", table.filter(|it| it.low.is_some()), &wires.get_ref().low_switch),
        (End::High, "high", table.filter(|it| it.high.is_some()), &wires.get_ref().high_switch),
    ] {
        let (has, mend) = match (fitted, pin) {
            (None, None) => continue,
            (Some(table), Some(pin)) => {
                configs.push(config(table, index, end, pins.digital(pin)?));
                continue;
            }
            (Some(_), None) => ("has", "add"),
            (None, Some(_)) => ("does not have", "remove"),
        };
        let message = format!("`{}` {has} a {key} end switch", axis.name.get_ref());
        return Err(document.error(wires.span(), &message, &format!("{mend} `{key}_switch` here")));
    }
    Ok(configs)
}
