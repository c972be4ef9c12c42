//! The scanner's findings as SARIF 2.1.0, which code hosts show beside the lines.

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::domain::gate::findings::SkillFinding;
use crate::domain::scan::Severity;

/// Each finding comes with the path of its skill's folder.
pub fn sarif<'a>(findings: impl Iterator<Item = (&'a str, &'a SkillFinding)> + Clone) -> Value {
    let rules = findings.clone().map(|(_, found)| &found.finding.rule).sorted().dedup();
    let rules = rules.map(|id| json!({"id": id, "shortDescription": {"text": id.replace('-', " ")}})).collect_vec();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "results": findings.map(result).collect_vec(),
        }],
    })
}

fn result((folder, SkillFinding { finding, id, accepted, .. }): (&str, &SkillFinding)) -> Value {
    let level = match finding.severity {
        Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "note",
    };
    let suppressions =
        accepted.iter().map(|reason| json!({"kind": "external", "status": "accepted", "justification": reason}));
    json!({
        "ruleId": finding.rule,
        "level": level,
        "message": {"text": finding.message},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": uri(&format!("{folder}/{}", finding.file))},
            "region": {"startLine": finding.line},
        }}],
        "partialFingerprints": {"skillmill/v1": id},
        "suppressions": suppressions.collect_vec(),
    })
}

fn uri(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(path.trim_start_matches("./"), ESCAPED).to_string()
}
