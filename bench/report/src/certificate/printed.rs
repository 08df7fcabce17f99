//! The certificate as a page, with what ISO/IEC 17025 §7.8 lists.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, html};
use twinbench_results::{Measurement, significant};

use super::{Certificate, words};
use crate::html::{budget, facts, measurements, styled_page, table};
use crate::plot;
use crate::shown::safe;

fn given(text: Option<&str>) -> String {
    safe(text.unwrap_or("not given"))
}

/// A style sheet's string, in which no letter has a meaning.
fn css_string(text: &str) -> String {
    let letter = |it: char| {
        if it.is_ascii_alphanumeric() { it.to_string() } else { format!("\\{:x} ", u32::from(it)) }
    };
    format!("\"{}\"", text.chars().map(letter).collect::<String>())
}

impl Certificate<'_> {
    pub(super) fn printed(&self) -> String {
        let (step, number) = (self.step, safe(self.number()));
        let stated = self.stated();
        let stated = Vec::from_iter(&stated);
        let of_curve = |it: &&Measurement| {
            ["sensitivity", "quadratic", "cubic"].map(words::name).contains(&it.name)
        };
        let body = html! { div.certificate {
            (self.letterhead())
            h1 { "Calibration certificate" }
            p { "Number " b { (number) } }
            (self.particulars_section())
            (self.signatures())
            (self.use_section())
            h2 { "Characteristics" }
            (measurements(step, &stated))
            div.figures { @for figure in step.figures.iter().take(2) { (plot::figure(figure)) } }
            h3 { "Uncertainty budget of the curve" }
            (budget(step, &Vec::from_iter(stated.iter().copied().filter(of_curve))))
            @for listed in &step.tables { h2 { (listed.title) } (table(listed)) }
            h2 { "Terms and symbols" }
            dl.symbols { @for (term, meaning) in self.terms() { dt { (term) } dd { (meaning) } } }
            p.quiet.end { "End of certificate " (number) }
        } };
        let simulated = if self.made.simulated { " (simulated)" } else { "" };
        let footer = css_string(&format!("Calibration certificate {number}{simulated}"));
        let style = format!(
            "{}@page {{ @bottom-left {{ content: {footer}; font: 10px system-ui, sans-serif; }} }}",
            include_str!("style.css")
        );
        let item = self.made.serial.as_ref().unwrap_or(&self.made.gauge);
        styled_page(&format!("Calibration certificate: {}{simulated}", safe(item)), &style, body)
    }

    /// The results that were determined, by their names in words.
    fn stated(&self) -> Vec<Measurement> {
        let found = words::MEASUREMENTS.iter().filter_map(|(key, ..)| self.step.measurement(key));
        let in_words = |it: &Measurement| {
            let mut it = it.clone();
            it.name = words::name(&it.name);
            it
        };
        found.filter(|it| it.value.is_some()).map(in_words).collect()
    }

    fn terms(&self) -> Vec<(&'static str, &'static str)> {
        let is_stated = |key: &str| self.step.measurement(key).is_some_and(|it| it.value.is_some());
        let stated = words::MEASUREMENTS
            .iter()
            .filter(|(key, ..)| is_stated(key))
            .map(|(_, name, meaning)| (*name, *meaning));
        let has_classes =
            self.step.tables.iter().any(|it| it.header.iter().any(|cell| cell == "class"));
        words::SYMBOLS
            .into_iter()
            .chain(stated)
            .chain(words::RELATIVE_ERRORS.into_iter().filter(|_| has_classes))
            .collect()
    }

    fn letterhead(&self) -> Markup {
        let laboratory = &self.particulars.laboratory;
        let town = Vec::from_iter(
            [&laboratory.post_code, &laboratory.city].into_iter().flatten().cloned(),
        )
        .join(" ");
        let address = [laboratory.street.as_deref(), Some(&town), laboratory.country.as_deref()];
        let address =
            Vec::from_iter(address.into_iter().flatten().filter(|it| !it.is_empty())).join(", ");
        html! { header.letterhead {
            @if let Some((media_type, bytes)) = &laboratory.logo {
                img alt="The laboratory's logo" src={ "data:" (media_type) ";base64," (BASE64_STANDARD.encode(bytes)) };
            }
            address { b { (safe(laboratory.name.as_deref().unwrap_or("Laboratory not given"))) } br; (safe(&address)) }
            @if self.made.simulated { div.stamp { "Simulated" small { "Not valid for any real sensor" } } }
        } }
    }

    fn particulars_section(&self) -> Markup {
        let (run, made, particulars) = (self.run, self.made, &self.particulars);
        let unit = &particulars.load.shown.0;
        let [low, high] = made.range_n.map(|load| significant(load, 5));
        let in_unit = run.dut.as_deref().filter(|it| Some(*it) != made.serial.as_deref());
        let optional = [
            ("Manufacturer", particulars.manufacturer.clone()),
            ("Position", Some(made.gauge.clone()).filter(|it| !it.is_empty())),
            ("In the unit", in_unit.map(str::to_owned)),
            ("Capacity", particulars.capacity.map(|it| format!("{} {unit}", significant(it, 6)))),
            ("Calibrated range", Some(format!("{low} to {high} {unit}"))),
            ("Date of calibration", Some(self.day().to_owned())),
            ("Due again", self.due().map(str::to_owned)),
            ("Rig", self.step.rig.clone()),
            ("Software", Some(format!("Twinbench {}", run.version))),
        ];
        let needed = [
            ("Customer", &run.customer),
            ("Model", &particulars.model),
            ("Serial number", &made.serial),
        ];
        let item = needed.map(|(name, it)| (name, given(it.as_deref())));
        let item = item
            .into_iter()
            .chain(optional.into_iter().filter_map(|(name, it)| Some((name, safe(&it?)))));
        let conditions =
            self.conditions().into_iter().map(|(name, it)| (name, given(it.as_deref())));
        html! {
            h2 { "Item" }
            (facts(&Vec::from_iter(item)))
            @if !particulars.method.is_empty() {
                h2 { "Method" }
                p { "The calibration was made at the laboratory. " (safe(&particulars.method.join(" "))) }
            }
            h2 { "Conditions" }
            (facts(&Vec::from_iter(conditions)))
            h2 { "Standards used" }
            @if particulars.standards.is_empty() { p { "Not given." } } @else { div.wide { table.listed.standards {
                thead { tr { th { "Standard" } th { "Value" } th { "Uncertainty" } th { "Certificate" } th { "Due" } } }
                tbody { @for it in &particulars.standards { tr {
                    td { (safe(&it.name)) }
                    @for cell in [&it.value, &it.uncertainty, &it.certificate, &it.due] { td { (safe(cell.as_deref().unwrap_or("–"))) } }
                } } }
            } } }
            h2 { "Statements" }
            @for (heading, text) in self.statements() { p { b { (heading) ". " } (text) } }
        }
    }

    fn signatures(&self) -> Markup {
        let laboratory = &self.particulars.laboratory;
        let signatory = Vec::from_iter(
            [&laboratory.signatory, &laboratory.signatory_role].into_iter().flatten().cloned(),
        );
        html! { div.signatures {
            span { small { "Calibrated by" } (safe(self.run.operator.as_deref().unwrap_or_default())) }
            span { small { "Authorised by" } (safe(&signatory.join(", "))) }
            span { small { "Date of issue" } }
        } }
    }
}
