//! What the JSON formats share: objects streamed from lines, indented text or an array, and the fields in them.

mod input;
mod records;

use std::borrow::Cow;
use std::sync::LazyLock;

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, Utc};
use regex::bytes::{Captures, Regex};
use serde_json::Value;

use super::source::{NOT_UTF8, Source};
pub use records::{Record, Records, count_values};

pub fn claims(source: &Source) -> bool {
    matches!(source.extension.as_str(), "json" | "jsonl" | "ndjson")
        || source.head.trim_start_matches('[').trim_start().starts_with('{')
}

impl Record {
    /// The object, or the line and cause of its fault.
    pub fn parse(&self) -> Result<Value, (u64, String)> {
        if let Some(fault) = &self.fault {
            return Err((self.line, fault.clone()));
        }
        let bytes = storable(&self.bytes);
        let text = str::from_utf8(&bytes).map_err(|_| (self.line, NOT_UTF8.to_owned()))?;
        serde_json::from_str(text).map_err(|error| {
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default();
            (self.line + error.line().saturating_sub(1) as u64, format!("invalid JSON: {cause}"))
        })
    }

    /// Whether the object has this key, as far as can be told when it is broken.
    pub fn mentions(&self, key: &str) -> bool {
        let quoted = format!("\"{key}\"");
        self.bytes.windows(quoted.len()).any(|window| window == quoted.as_bytes())
    }
}

/// JSON text without what PostgreSQL cannot store: NULs go, and a lone surrogate becomes U+FFFD.
pub fn storable(json: &[u8]) -> Cow<'_, [u8]> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let sound = r"\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}";
        let surrogate = r"\\u[dD][89a-fA-F][[:xdigit:]]{2}|\xED[\xA0-\xBF][\x80-\xBF]";
        Regex::new(&format!(r"(?-u)({sound})|({surrogate})|\\u0000")).expect("the pattern is valid")
    });
    ESCAPE.replace_all(json, |found: &Captures| match (found.get(1), found.get(2)) {
        (Some(sound), _) => sound.as_bytes().to_vec(),
        (_, Some(_)) => "\u{FFFD}".into(),
        _ => Vec::new(),
    })
}

/// A number, or a string that is not blank.
pub fn label(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// A number, even when it was written as a string.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite())
}

/// A rating from 1 to 10.
pub fn rating(value: &Value) -> Option<u8> {
    number(value).filter(|rating| (1.0..=10.0).contains(rating)).map(|rating| rating.round() as u8)
}

/// RFC 3339, the same without a zone or a time (taken as UTC), or seconds or milliseconds since the epoch.
pub fn time(value: &Value) -> Option<DateTime<Utc>> {
    /// As seconds this is the year 5138, and as milliseconds 1973.
    const FIRST_MILLISECOND_COUNT: f64 = 1e11;
    let time = match number(value) {
        Some(count) if count < FIRST_MILLISECOND_COUNT => DateTime::from_timestamp_millis((count * 1e3) as i64),
        Some(count) => DateTime::from_timestamp_millis(count as i64),
        None => {
            let text = value.as_str()?.trim();
            text.parse().ok().or_else(|| {
                let midnight = || text.parse::<NaiveDate>().ok()?.and_hms_opt(0, 0, 0);
                Some(text.replacen(' ', "T", 1).parse::<NaiveDateTime>().ok().or_else(midnight)?.and_utc())
            })
        }
    };
    time.filter(|time| (1971..=9999).contains(&time.year()))
}
