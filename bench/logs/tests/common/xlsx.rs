//! Writes small workbooks.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// The XML of rows. A cell is a number, an error if it starts with `#`, or else text.
pub fn rows(rows: &[&[&str]]) -> String {
    let mut xml = String::new();
    for (row, line) in rows.iter().zip(1..) {
        xml += &format!(r#"<row r="{line}">"#);
        for (cell, letter) in row.iter().zip('A'..).filter(|(cell, _)| !cell.is_empty()) {
            let body = match cell.parse::<f64>() {
                Ok(_) => format!("><v>{cell}</v>"),
                Err(_) if cell.starts_with('#') => format!(r#" t="e"><v>{cell}</v>"#),
                Err(_) => format!(r#" t="inlineStr"><is><t>{cell}</t></is>"#),
            };
            xml += &format!(r#"<c r="{letter}{line}"{body}</c>"#);
        }
        xml += "</row>";
    }
    xml
}

/// Sheets by name and XML of rows. Cell style 1 is a time of day.
pub fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    const KINDS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: usize, kind: &str, target: &str| {
        format!(r#"<Relationship Id="r{id}" Type="{KINDS}/{kind}" Target="{target}"/>"#)
    };
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, xml: &str| {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    };
    let (mut names, mut links) = (String::new(), String::new());
    for ((name, rows), id) in sheets.iter().zip(1..) {
        let part = format!("worksheets/sheet{id}.xml");
        names += &format!(r#"<sheet name="{name}" sheetId="{id}" r:id="r{id}"/>"#);
        links += &link(id, "worksheet", &part);
        add(
            &format!("xl/{part}"),
            &format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        );
    }
    let root = link(1, "officeDocument", "xl/workbook.xml");
    let styles = r#"<cellXfs><xf numFmtId="0"/><xf numFmtId="21"/></cellXfs>"#;
    add("[Content_Types].xml", "<Types/>");
    add("_rels/.rels", &format!("<Relationships>{root}</Relationships>"));
    add("xl/_rels/workbook.xml.rels", &format!("<Relationships>{links}</Relationships>"));
    add("xl/styles.xml", &format!("<styleSheet>{styles}</styleSheet>"));
    add(
        "xl/workbook.xml",
        &format!(r#"<workbook xmlns:r="{KINDS}"><sheets>{names}</sheets></workbook>"#),
    );
    archive.finish().unwrap().into_inner()
}
