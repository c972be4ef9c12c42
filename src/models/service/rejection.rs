//! Works out why a service turned a request down, since no two of them say it the same way.

use std::time::{Duration, SystemTime};

use itertools::Itertools;
use reqwest::Response;
use reqwest::header::RETRY_AFTER;
use serde_json::Value;

use super::{Role, Service};
use crate::domain::error::{Error, ErrorKind};
use crate::domain::text::head;

const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// How many characters of a message are taken for the service's own.
const OWN_WORDS: usize = 120;
const OVERFLOW: &[&str] = &[
    "context_length",
    "context length",
    "context size",
    "context window",
    "context limit",
    "maximum model length",
    "prompt is too long",
    "input is too long",
    "input is too large",
    "range of input length",
    "input token count",
    "must have less than",
];
const BILLING: &[&str] = &["insufficient_quota", "credit balance is too low", "arrearage", "billing_hard_limit"];
/// DashScope uses OpenAI's billing code for its limit per minute. These words tell them apart behind a proxy too.
const DASHSCOPE: &[&str] = &["dashscope", "aliyun", "alibabacloud", "allocated quota"];
const FILTER: &[&str] = &["content_filter", "content_policy", "data_inspection_failed", "content exists risk"];
const UNKNOWN_MODEL: &[&str] = &["model_not_found", "model not exist", "invalid model", "not a valid model"];
const BAD_KEY: &[&str] = &["invalid_api_key", "api key not valid"];

/// What a caller could change to be answered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// The service objects to the request's shape or size.
    Request,
    Other,
}

pub struct Rejection {
    pub error: Error,
    pub reason: Reason,
    /// The service's own words in lower case. They may echo the request, so they never go into `error`.
    pub words: String,
}

impl From<Error> for Rejection {
    fn from(error: Error) -> Self {
        Self { error, reason: Reason::Other, words: String::new() }
    }
}

impl Rejection {
    pub(super) fn new(service: &Service, response: &Response, body: &Value) -> Self {
        let Role { name, variables, .. } = service.role;
        let details = body.get("error").unwrap_or(body);
        let words = details.to_string().to_lowercase();
        let says = |phrases| mentions(&words, phrases);
        // The rest may echo a conversation, whose words must not pause the key for everyone.
        let fields = ["code", "type", "message"].map(|field| details[field].as_str().unwrap_or_default());
        let own_words =
            fields.into_iter().chain(details.as_str()).map(|text| head(text, OWN_WORDS)).join(" ").to_lowercase();
        let states = |phrases| mentions(&own_words, phrases);
        let status = match response.status().as_u16() {
            // Some gateways answer 200 and put the real status in the body.
            status @ 200..300 => details["code"].as_u64().unwrap_or(status.into()),
            status => status.into(),
        };
        let throttled = status == 429 && (says(DASHSCOPE) || mentions(service.url.authority(), DASHSCOPE));
        let check_url = || Some(format!("Check {variables}_URL, which usually ends in /v1, and the model's name."));

        use {ErrorKind::*, Reason::*};
        let (kind, reason, what, hint) = match status {
            _ if status == 402 || (states(BILLING) && !throttled) => {
                (Refused, Other, "reports that the account is out of credit", Some("Top the account up.".into()))
            }
            403 if states(FILTER) => (Invalid, Other, "filtered the content", None),
            _ if matches!(status, 401 | 403) || states(BAD_KEY) => {
                (Refused, Other, "refused the key", Some(format!("Check {variables}_KEY and what it may use.")))
            }
            _ if matches!(status, 404 | 405) || states(UNKNOWN_MODEL) => {
                (Refused, Other, "has no such model or address", check_url())
            }
            300..400 => (Refused, Other, "sent a redirect, which is never followed", check_url()),
            // One request that is over the allowance for a whole minute can never pass.
            _ if status == 413 || (status == 429 && says(&["request too large"])) => {
                (TooLarge, Request, "found the request too large", None)
            }
            408 | 409 => (Unavailable, Other, "is busy", None),
            429 => (Throttled, Other, "is asked too often", Some("Lower its limits in config.yaml.".into())),
            _ if says(OVERFLOW) => (TooLarge, Other, "found the input too long for the model", None),
            _ if says(FILTER) => (Invalid, Other, "filtered the content", None),
            400..500 => (Invalid, Request, "rejected the request", None),
            500..600 => (Unavailable, Other, "failed", None),
            _ => (Unavailable, Other, "sent something other than an answer", check_url()),
        };
        let code = error_code(details, service.key.as_deref()).map(|code| format!(", {code}")).unwrap_or_default();
        let message = format!("the {name} {what} (status {status}{code})");
        Self { error: Error { kind, message, hint, retry_after: retry_after(response) }, reason, words }
    }

    pub fn mentions(&self, phrases: &[&str]) -> bool {
        mentions(&self.words, phrases)
    }
}

fn mentions(words: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| words.contains(phrase))
}

/// The provider's code, if it is a plain identifier that cannot be carrying text or the key.
fn error_code<'a>(details: &'a Value, key: Option<&str>) -> Option<&'a str> {
    let code = details["code"].as_str().or(details["type"].as_str())?;
    let plain = code.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_.".contains(&byte));
    (plain && (1..=48).contains(&code.len()) && key.is_none_or(|key| !code.contains(key))).then_some(code)
}

fn retry_after(response: &Response) -> Option<Duration> {
    let header = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    let wait = match header.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok()?,
        Err(_) => httpdate::parse_http_date(header).ok()?.duration_since(SystemTime::now()).unwrap_or_default(),
    };
    Some(wait.min(LONGEST_RETRY_AFTER))
}
