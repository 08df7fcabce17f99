//! `for_each`: one table that stands for several steps.

use twinbench_files::rig::Rig;
use twinbench_files::{Document, FileError, Node};

const KEY: &str = "for_each";
const EXAMPLE: &str = "write it like `for_each.axis = [\"joint1\", \"joint2\"]`";

/// The keys that one of the steps gets, with their values.
type Case<'a> = Vec<(String, Node<'a>)>;

fn values<'a>(
    document: &Document,
    rig: Option<&Rig>,
    key: &str,
    given: &Node<'a>,
) -> Result<Vec<Node<'a>>, FileError> {
    let is_all = given.as_text().is_some_and(|text| text.eq_ignore_ascii_case("all"));
    let values = match (given.items(), key, rig) {
        (Some(items), ..) => items,
        (None, _, None) if is_all => vec![given.clone()],
        (None, "axis", Some(rig)) if is_all => {
            rig.axes.iter().map(|axis| given.text_here(&axis.name)).collect()
        }
        (None, "gauge", Some(rig)) if is_all => {
            rig.gauges.iter().map(|gauge| given.text_here(&gauge.name)).collect()
        }
        (None, ..) => Vec::new(),
    };
    if values.is_empty() {
        return Err(document.error(given.span(), "this gives no values", EXAMPLE));
    }
    Ok(values)
}

/// A list of tables gives a case each. A table of lists gives every combination, the first key slowest.
fn cases<'a>(
    document: &Document,
    rig: Option<&Rig>,
    given: &Node<'a>,
    most: usize,
) -> Result<Vec<Case<'a>>, FileError> {
    let mut cases = vec![Case::new()];
    if let Some(rows) = given.items() {
        cases = rows.iter().map(Node::entries).collect();
    }
    for (key, list) in given.entries() {
        let values = values(document, rig, &key, &list)?;
        let with = |case: &Case<'a>, value: &Node<'a>| {
            [case.clone(), vec![(key.clone(), value.clone())]].concat()
        };
        cases = cases
            .iter()
            .flat_map(|case| values.iter().map(|value| with(case, value)))
            .take(most + 1)
            .collect();
    }
    if cases.is_empty() || cases.iter().any(Vec::is_empty) {
        return Err(document.error(given.span(), "this gives no values", EXAMPLE));
    }
    Ok(cases)
}

/// The steps that a table stands for, up to one more than `most`. `is_setting` knows its procedure's keys.
/// Without a rig, `all` is one step.
pub fn expand<'a>(
    document: &Document,
    rig: Option<&Rig>,
    mut table: Node<'a>,
    most: usize,
    is_setting: impl Fn(&Node<'a>, &str) -> bool,
) -> Result<Vec<Node<'a>>, FileError> {
    let Some(given) = table.take(KEY) else { return Ok(vec![table]) };
    let step = |case: Case<'a>| {
        let mut step = table.clone();
        let (texts, tables): (Case<'a>, Case<'a>) =
            case.into_iter().partition(|(_, value)| value.as_text().is_some());
        tables.into_iter().for_each(|(key, value)| step.merge(&key, value));
        let name = step.get("name").filter(|_| texts.iter().all(|(key, _)| key != "name"));
        if let Some((node, text)) = name.as_ref().and_then(|node| Some((node, node.as_text()?))) {
            let is_told_apart = texts.iter().any(|(key, _)| text.contains(&format!("{{{key}}}")));
            let endings =
                texts.iter().filter(|_| !is_told_apart).filter_map(|(_, value)| value.as_text());
            step.merge(
                "name",
                node.text_here(
                    &endings.fold(text.clone(), |name, ending| format!("{name}-{ending}")),
                ),
            );
        }
        for (key, value) in texts {
            let is_placed =
                step.replace(&format!("{{{key}}}"), &value.as_text().unwrap_or_default());
            // A key that is neither gets its procedure's own refusal.
            if !is_placed || is_setting(&step, &key) {
                step.merge(&key, value);
            }
        }
        step
    };
    Ok(cases(document, rig, &given, most)?.into_iter().map(step).collect())
}
