//! JSON, JSON Lines and CSV, all from the same serialized struct.

use std::borrow::Cow;
use std::fmt::Write;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::text::is_active;
use super::{Format, Report, plain, write};
use crate::error::{Doing, Result};

/// Raised when a member changes its meaning or goes away.
const VERSION: u32 = 1;

/// Raw values keep the exact text of numbers.
type Members<'a> = IndexMap<String, &'a RawValue>;

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    content: &'a T,
}

fn versioned<T>(content: &T) -> Versioned<'_, T> {
    Versioned {
        version: VERSION,
        content,
    }
}

fn formatting() -> &'static str {
    "cannot format the output"
}

pub(super) fn document(report: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string_pretty(&versioned(report)).doing(formatting)?;
    Ok(inert(json) + "\n")
}

pub(super) fn print_rows(format: Format, report: &impl Report) -> Result<()> {
    let whole = to_raw_value(report).doing(formatting)?;
    let rows: Vec<&RawValue> = match report.rows_member() {
        Some(name) => match members(&whole).get(name) {
            Some(rows) => serde_json::from_str(rows.get()).unwrap_or_else(|_| vec![*rows]),
            None => Vec::new(),
        },
        None => vec![&*whole],
    };
    let rows: Vec<_> = rows.into_iter().map(members).collect();
    Listing::new(format, "").print(&rows)
}

/// The members of an object; any other value is the one member `value`.
fn members(row: &RawValue) -> Members<'_> {
    serde_json::from_str(row.get()).unwrap_or_else(|_| [("value".to_owned(), row)].into())
}

/// Prints rows as they come, so that a result of any length takes no more memory than a batch.
pub struct Listing {
    format: Format,
    member: &'static str,
    columns: IndexSet<String>,
    rows: u64,
}

impl Listing {
    /// `format` is JSON, JSON Lines or CSV. In JSON, the rows are the items of `member`.
    pub fn new(format: Format, member: &'static str) -> Self {
        Self {
            format,
            member,
            columns: IndexSet::new(),
            rows: 0,
        }
    }

    pub fn print(&mut self, rows: &[impl Serialize]) -> Result<()> {
        if self.format == Format::Csv {
            return write(&self.csv(rows)?);
        }
        let mut out = String::new();
        for row in rows {
            let json = serde_json::to_string(row).doing(formatting)?;
            if self.format == Format::Json {
                out += &if self.rows == 0 {
                    self.opening()
                } else {
                    ",".into()
                };
                out += "\n    ";
                out += &json;
            } else {
                out += &versioned_line(&json);
            }
            self.rows += 1;
        }
        write(&inert(out))
    }

    /// Ends a JSON document with the members of `summary`.
    pub fn finish(self, summary: &impl Serialize) -> Result<()> {
        if self.format != Format::Json {
            return Ok(());
        }
        let summary = serde_json::to_string_pretty(summary).doing(formatting)?;
        let end_of_rows = if self.rows == 0 {
            self.opening()
        } else {
            "\n  ".into()
        };
        write(&inert(format!("{end_of_rows}],{}\n", &summary[1..])))
    }

    fn opening(&self) -> String {
        format!("{{\n  \"version\": {VERSION},\n  \"{}\": [", self.member)
    }

    fn csv(&mut self, rows: &[impl Serialize]) -> Result<String> {
        let rows: Result<Vec<_>, _> = rows.iter().map(to_raw_value).collect();
        let rows = rows.doing(formatting)?;
        let rows: Vec<_> = rows.iter().map(|row| members(row)).collect();
        let mut writer = csv::Writer::from_writer(Vec::new());
        if self.columns.is_empty() && !rows.is_empty() {
            self.columns = rows.iter().flat_map(Members::keys).cloned().collect();
            let names = self.columns.iter().map(|name| text_cell(name));
            writer.write_record(names).doing(formatting)?;
        }
        for row in &rows {
            let cells = self.columns.iter().map(|name| cell(row.get(name).copied()));
            writer.write_record(cells).doing(formatting)?;
        }
        String::from_utf8(writer.into_inner().doing(formatting)?).doing(formatting)
    }
}

/// A row that starts with a version of its own keeps it.
fn versioned_line(object: &str) -> String {
    match object.strip_prefix('{') {
        Some(members) if members != "}" && !members.starts_with("\"version\":") => {
            format!("{{\"version\":{VERSION},{members}\n")
        }
        _ => format!("{object}\n"),
    }
}

fn cell(value: Option<&RawValue>) -> String {
    match value.map_or("null", RawValue::get) {
        "null" => String::new(),
        json => match serde_json::from_str::<Cow<'_, str>>(json) {
            Ok(text) => text_cell(&text),
            Err(_) => inert(json.to_owned()),
        },
    }
}

/// A leading apostrophe makes a spreadsheet show a formula instead of running it.
fn text_cell(text: &str) -> String {
    let is_formula = text
        .trim_start()
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    format!("{}{}", if is_formula { "'" } else { "" }, plain(text))
}

/// The same JSON, with the active characters that a serializer leaves in strings escaped too.
fn inert(json: String) -> String {
    if json.is_ascii() && !json.contains('\x7f') {
        return json;
    }
    let mut out = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && is_active(c) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(out, "\\u{unit:04x}");
            }
        } else {
            out.push(c);
        }
    }
    out
}
