//! skill-creator's `evals.json`, which has no tiers and words every check as a sentence.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::suite::{Assertion, AssertionKind, Case, Suite, Tier};

/// How an assertion reads as an expectation, so that it is still checked by code when it comes back.
const WORDINGS: [(AssertionKind, &str); 3] = [
    (AssertionKind::Contains, "The output contains this text: "),
    (AssertionKind::NotContains, "The output does not contain this text: "),
    (AssertionKind::Matches, "The output matches this regular expression: "),
];

#[derive(Serialize, Deserialize)]
pub struct Evals {
    #[serde(default)]
    skill_name: String,
    evals: Vec<Eval>,
}

#[derive(Serialize, Deserialize)]
struct Eval {
    #[serde(default)]
    id: Value,
    prompt: String,
    #[serde(default)]
    expected_output: String,
    #[serde(default)]
    files: Vec<String>,
    #[serde(default, alias = "assertions")]
    expectations: Vec<Expectation>,
    /// This and the next are ours. skill-creator passes over them.
    #[serde(default)]
    tier: Tier,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    system_prompt: String,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "an expectation is a sentence, or an object with one in \"text\"")]
enum Expectation {
    Sentence(String),
    Object {
        #[serde(alias = "description")]
        text: String,
    },
}

impl Evals {
    pub fn of(skill_name: &str, suite: &Suite) -> Self {
        let eval = |(case, id): (&Case, usize)| {
            let assertions = case.assertions.iter().flat_map(|assertion| {
                let wording = WORDINGS.iter().find(|(kind, _)| *kind == assertion.kind);
                wording.map(|(_, opening)| format!("{opening}{}", assertion.text))
            });
            Eval {
                id: id.into(),
                prompt: case.prompt.clone(),
                expected_output: case.reference_answer.clone(),
                files: case.files.clone(),
                expectations: case.requirements.iter().cloned().chain(assertions).map(Expectation::Sentence).collect(),
                tier: case.tier,
                system_prompt: case.system_prompt.clone(),
            }
        };
        Self { skill_name: skill_name.into(), evals: suite.cases.iter().zip(1..).map(eval).collect() }
    }

    pub fn into_suite(self) -> Suite {
        Suite { cases: self.evals.into_iter().zip(1..).map(case).collect(), ..Suite::default() }
    }
}

fn case((eval, position): (Eval, usize)) -> Case {
    let Eval { id, prompt, expected_output: reference_answer, files, expectations, tier, system_prompt } = eval;
    let id = match id {
        Value::String(id) => id,
        Value::Number(id) => id.to_string(),
        _ => position.to_string(),
    };
    let mut case = Case { id, tier, system_prompt, prompt, reference_answer, files, ..Case::default() };
    if expectations.is_empty() && !case.reference_answer.trim().is_empty() {
        case.requirements.push(case.reference_answer.clone());
    }
    for Expectation::Sentence(text) | Expectation::Object { text } in expectations {
        match WORDINGS.iter().find_map(|(kind, opening)| Some((*kind, text.strip_prefix(opening)?))) {
            Some((kind, text)) => case.assertions.push(Assertion { kind, text: text.into() }),
            None => case.requirements.push(text),
        }
    }
    case
}
