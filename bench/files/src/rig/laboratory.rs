//! `[laboratory]`: who issues the certificates.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Companion, Document, FileError, Spanned};

/// What a browser shows, by the end of the file's name.
const PICTURES: [(&str, &str); 4] = [
    (".png", "image/png"),
    (".jpg", "image/jpeg"),
    (".jpeg", "image/jpeg"),
    (".svg", "image/svg+xml"),
];

/// Who issues the certificates.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named in full")]
pub struct Laboratory {
    pub name: String,
    pub street: Option<String>,
    pub post_code: Option<String>,
    pub city: Option<String>,
    pub country: Option<String>,
    /// Who authorises certificates.
    pub signatory: Option<String>,
    pub signatory_role: Option<String>,
    /// What each certificate's number starts with.
    pub number_prefix: Option<String>,
    /// With its media type.
    pub logo: Option<(&'static str, Companion)>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LaboratoryTable {
    name: String,
    street: Option<String>,
    post_code: Option<String>,
    city: Option<String>,
    /// Its two letters from ISO 3166, such as "DE", which the digital certificate needs.
    country: Option<String>,
    /// Who authorises certificates.
    signatory: Option<String>,
    signatory_role: Option<String>,
    /// What each certificate's number starts with.
    number_prefix: Option<String>,
    /// A PNG, JPEG or SVG file, by its path from this one.
    logo: Option<Spanned<String>>,
}

impl Laboratory {
    /// The `[laboratory]` of a rig file, or of a file that has nothing else.
    pub fn read(document: &Document) -> Result<Self, FileError> {
        let missing =
            || document.error(0..0, "this file has no [laboratory]", "add one, with its `name`");
        document
            .root()?
            .get("laboratory")
            .ok_or_else(missing)?
            .parse::<LaboratoryTable>()?
            .resolve(document)
    }
}

impl LaboratoryTable {
    pub fn resolve(&self, document: &Document) -> Result<Laboratory, FileError> {
        let logo = |name: &Spanned<String>| {
            let lower = name.get_ref().trim().to_lowercase();
            let (_, media_type) =
                PICTURES.iter().find(|(end, _)| lower.ends_with(end)).ok_or_else(|| {
                    document.error(
                        name.span(),
                        "a certificate cannot show this kind of file",
                        "save the logo as PNG, JPEG or SVG",
                    )
                })?;
            Ok((*media_type, document.companion(name)?))
        };
        Ok(Laboratory {
            name: self.name.clone(),
            street: self.street.clone(),
            post_code: self.post_code.clone(),
            city: self.city.clone(),
            country: self.country.clone(),
            signatory: self.signatory.clone(),
            signatory_role: self.signatory_role.clone(),
            number_prefix: self.number_prefix.clone(),
            logo: self.logo.as_ref().map(logo).transpose()?,
        })
    }
}
