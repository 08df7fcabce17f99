//! The certificate as XML: DCC 3.2.1, with quantities in D-SI 2.1.0.

use maud::{Markup, html};
use twinbench_results::{CertifiedLoad, Measurement};

use super::{Certificate, words};
use crate::shown::safe;

const NOT_GIVEN: &str = "not given";
/// The code that ISO 3166 leaves to its users, by custom for an unknown country.
const NO_COUNTRY: &str = "ZZ";

/// The schema takes no empty text, and none with space at an end.
fn text(given: Option<&str>) -> String {
    safe(given.map(str::trim).filter(|it| !it.is_empty()).unwrap_or(NOT_GIVEN))
}

fn content(given: &str) -> Markup {
    html! { dcc:content lang="en" { (text(Some(given))) } }
}

fn name(given: &str) -> Markup {
    html! { dcc:name { (content(given)) } }
}

/// `spread` is the expanded uncertainty and the standard one.
fn quantity(label: &str, value: f64, unit: &str, spread: Option<(f64, f64)>) -> Markup {
    html! { dcc:quantity {
        (name(label))
        si:real {
            si:value { (format!("{value:e}")) }
            si:unit { (unit) }
            @if let Some((expanded, standard)) = spread.filter(|(_, standard)| *standard > 0.0) {
                si:expandedUnc {
                    si:uncertainty { (format!("{expanded:e}")) }
                    si:coverageFactor { (format!("{:.2}", (expanded / standard).max(1.0))) }
                    si:coverageProbability { "0.95" }
                }
            }
        }
    } }
}

impl Certificate<'_> {
    pub(super) fn digital(&self) -> String {
        let root = html! {
            dcc:digitalCalibrationCertificate xmlns:dcc="https://ptb.de/dcc" xmlns:si="https://ptb.de/si" schemaVersion="3.2.1" {
                dcc:administrativeData { (self.core()) (self.item()) (self.people()) (self.declarations()) }
                dcc:measurementResults { dcc:measurementResult {
                    (name(if self.made.simulated { "Calibration (simulated)" } else { "Calibration" }))
                    (self.circumstances())
                    dcc:results { (self.results()) }
                } }
            }
        };
        // A line for each element keeps it readable. Text from users has no `<`.
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n",
            root.into_string().replace("><", ">\n<")
        )
    }

    fn country_code(&self) -> String {
        let country = self.particulars.laboratory.country.as_deref().unwrap_or_default().trim();
        let is_code = country.len() == 2 && country.bytes().all(|it| it.is_ascii_alphabetic());
        if is_code { country.to_uppercase() } else { NO_COUNTRY.to_owned() }
    }

    fn core(&self) -> Markup {
        html! {
            dcc:dccSoftware { dcc:software { (name("Twinbench")) dcc:release { (text(Some(&self.run.version))) } } }
            dcc:coreData {
                dcc:countryCodeISO3166_1 { (self.country_code()) }
                dcc:usedLangCodeISO639_1 { "en" }
                dcc:mandatoryLangCodeISO639_1 { "en" }
                dcc:uniqueIdentifier { (text(Some(self.number()))) }
                dcc:beginPerformanceDate { (self.day()) }
                dcc:endPerformanceDate { (self.day()) }
                dcc:performanceLocation { "laboratory" }
            }
        }
    }

    fn item(&self) -> Markup {
        let own = &self.particulars;
        html! { dcc:items { dcc:item {
            (name(if self.made.gauge.is_empty() { "Sensor" } else { &self.made.gauge }))
            @if let Some(maker) = &own.manufacturer { dcc:manufacturer { (name(maker)) } }
            dcc:model { (text(own.model.as_deref())) }
            dcc:identifications { dcc:identification {
                dcc:issuer { "manufacturer" }
                dcc:value { (text(self.made.serial.as_deref())) }
                (name("Serial number"))
            } }
        } } }
    }

    fn people(&self) -> Markup {
        let own = &self.particulars.laboratory;
        let person = |who: Option<&str>, role: &str| {
            html! {
                dcc:respPerson { dcc:person { (name(&text(who))) } dcc:role { (text(Some(role))) } }
            }
        };
        html! {
            dcc:calibrationLaboratory { dcc:contact {
                (name(&text(own.name.as_deref())))
                dcc:location {
                    dcc:city { (text(own.city.as_deref())) }
                    dcc:countryCode { (self.country_code()) }
                    @if own.post_code.is_some() { dcc:postCode { (text(own.post_code.as_deref())) } }
                    @if own.street.is_some() { dcc:street { (text(own.street.as_deref())) } }
                    @if let Some(country) = own.country.as_ref().filter(|_| self.country_code() == NO_COUNTRY) { dcc:further { (content(country)) } }
                }
            } }
            dcc:respPersons {
                (person(own.signatory.as_deref(), own.signatory_role.as_deref().unwrap_or("Authorises")))
                @if let Some(operator) = &self.run.operator { (person(Some(operator), "Calibrated")) }
            }
            dcc:customer {
                (name(&text(self.run.customer.as_deref())))
                dcc:location { dcc:further { (content("as given with the name")) } }
            }
        }
    }

    fn declarations(&self) -> Markup {
        html! { dcc:statements {
            @for (heading, statement) in self.statements() {
                dcc:statement { (name(heading)) dcc:declaration { (content(&statement)) } }
            }
            @if let Some(due) = self.due() { dcc:statement { (name("Due again")) dcc:date { (due) } } }
        } }
    }

    fn circumstances(&self) -> Markup {
        let own = &self.particulars;
        let conditions = self.conditions();
        let numbers = [
            ("Temperature", self.run.ambient_temperature_c, "\\degreecelsius"),
            ("Relative humidity", self.run.ambient_humidity_percent.map(|it| it / 100.0), "\\one"),
            ("Excitation", own.excitation_v, "\\volt"),
        ];
        html! {
            @if !own.method.is_empty() {
                dcc:usedMethods { dcc:usedMethod { (name("Method")) dcc:description { (content(&own.method.join(" "))) } } }
            }
            @if !own.standards.is_empty() { dcc:measuringEquipments { @for it in &own.standards {
                @let facts = [("value", &it.value), ("uncertainty", &it.uncertainty), ("certificate", &it.certificate), ("due", &it.due)];
                @let facts = Vec::from_iter(facts.iter().filter_map(|(what, it)| Some(format!("{what} {}", it.as_ref()?))));
                dcc:measuringEquipment { (name(&it.name)) dcc:description { (content(&facts.join("; "))) } }
            } } }
            dcc:influenceConditions { @for (what, fact) in &conditions { dcc:influenceCondition {
                (name(what))
                dcc:data {
                    @if let Some((_, Some(value), unit)) = numbers.iter().find(|(own, ..)| own == what) {
                        (quantity(what, *value, unit, None))
                    } @else { dcc:text { (content(&text(fact.as_deref()))) } }
                }
            } } }
        }
    }

    /// A measurement's unit in D-SI, and how many of it make one of its own.
    fn digital_unit(&self, measurement: &Measurement) -> (String, f64) {
        let ((load, load_size), (reading, reading_size)) =
            (self.particulars.load.digital, self.particulars.reading.digital);
        let per_load = |top: &str, size: f64, power: i32| {
            let below = load.split('\\').skip(1).map(|unit| format!("\\{unit}\\tothe{{-{power}}}"));
            (top.replace("\\one", "") + &below.collect::<String>(), size / load_size.powi(power))
        };
        match (measurement.name.as_str(), measurement.unit.as_str()) {
            (_, "%") => ("\\one".to_owned(), 0.01),
            (_, "%/s") => ("\\second\\tothe{-1}".to_owned(), 0.01),
            ("sensitivity", _) => per_load(reading, reading_size, 1),
            ("quadratic", _) => per_load(reading, reading_size, 2),
            ("cubic", _) => per_load(reading, reading_size, 3),
            ("counts_per_unit", _) => per_load("", 1.0, 1),
            ("zero_counts", _) => ("\\one".to_owned(), 1.0),
            ("lower_limit_factor", _) => (load.to_owned(), load_size),
            _ => (reading.to_owned(), reading_size),
        }
    }

    fn results(&self) -> Markup {
        let stated = words::MEASUREMENTS.iter().filter_map(|(key, name, meaning)| {
            let measurement = self.step.measurement(key)?;
            Some((name, meaning, measurement, measurement.value?))
        });
        html! {
            @if !self.made.in_use.is_empty() { dcc:result {
                (name("Measuring with this sensor"))
                dcc:description { (content("The load is the sum of each factor times that power of the deflection, which is the reading less that at no load. A load that is worked out so is within the uncertainty in use at least 95 % of the time, on the way up or down.")) }
                dcc:data { (self.factors()) @for at in &self.made.in_use { (self.point(at)) } }
            } }
            @for (label, meaning, it, value) in stated {
                @let (unit, size) = self.digital_unit(it);
                dcc:result {
                    (name(label))
                    dcc:description { (content(meaning)) }
                    dcc:data { (quantity(label, value * size, &unit, it.uncertainty.zip(it.sd).map(|(wide, sd)| (wide * size, sd * size)))) }
                }
            }
        }
    }

    fn factors(&self) -> Markup {
        let ((load, load_size), (reading, reading_size)) =
            (self.particulars.load.digital, self.particulars.reading.digital);
        // A ratio or a count has no unit to divide by.
        let is_bare = reading == "\\one" || reading.contains("tothe");
        html! { @for (factor, power) in self.made.load_coefficients.iter().zip(1..) {
            @let below = reading.split('\\').skip(1).filter(|_| !is_bare).map(|unit| format!("\\{unit}\\tothe{{-{power}}}"));
            @let unit = load.to_owned() + &below.collect::<String>();
            (quantity(&format!("Factor of the deflection to the power of {power}"), factor * load_size / reading_size.powi(power), &unit, None))
        } }
    }

    fn point(&self, at: &CertifiedLoad) -> Markup {
        let (load, reading) = (self.particulars.load.digital, self.particulars.reading.digital);
        let figures = [
            ("Load", Some(at.load), load),
            ("Deflection, rising", at.deflections[0], reading),
            ("Deflection, falling", at.deflections[1], reading),
            ("Error, rising", at.errors[0], load),
            ("Error, falling", at.errors[1], load),
            ("Uncertainty in use", Some(at.uncertainty), load),
        ];
        html! { dcc:list { @for (label, value, (unit, size)) in figures {
            @if let Some(value) = value { (quantity(label, value * size, unit, None)) }
        } } }
    }
}
