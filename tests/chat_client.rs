//! The chat client against a loopback service that speaks both APIs and misbehaves.

use std::time::{Duration, SystemTime};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use skillmill::domain::error::{ErrorKind, Result};
use skillmill::domain::settings::{ModelApi, ModelSettings, Secret};
use skillmill::models::chat::{Chat, MAX_CALLS, Prompt, schema_text};
use skillmill::models::meter::{Usage, estimate_tokens};

use crate::support::calls::Calls;
use crate::support::model_service::{CACHED_TOKENS, COMPLETION_TOKENS, ModelService, PROMPT_TOKENS, Reply};

const KEY: &str = "sk_private_key";
const QUESTION: &str = "How did my private errand go?";
const APIS: [ModelApi; 2] = [ModelApi::OpenAi, ModelApi::Anthropic];

#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
struct Verdict {
    score: u8,
    note: String,
}

fn settings(service: &ModelService) -> ModelSettings {
    let (url, name, key) = (Some(service.url()), Some("judge".into()), Some(Secret(KEY.into())));
    ModelSettings { url, name, key, ..ModelSettings::default() }
}

fn chat(settings: ModelSettings) -> Chat {
    Chat::new(&settings).unwrap().unwrap()
}

fn speaking(api: ModelApi, service: &ModelService) -> Chat {
    chat(ModelSettings { api: Some(api), ..settings(service) })
}

fn prompt(user: &str) -> Prompt {
    Prompt { system: "Score the task.".into(), user: user.into(), max_reply_tokens: 200 }
}

/// Also checks what holds for every question: the bound on calls, and that no error leaks.
async fn ask(chat: &Chat) -> Result<Verdict> {
    let meter = Calls::default();
    let check = |verdict: &Verdict| if verdict.score <= 10 { Ok(()) } else { Err("a private score is over 10".into()) };
    let outcome = chat.ask(&prompt(QUESTION), &meter, check).await;
    assert!((1..=MAX_CALLS).contains(&meter.take().len()));
    assert!(!format!("{:?}", outcome.as_ref().err()).contains("private"), "{outcome:?}");
    outcome
}

/// The score or the kind of error, and the number of calls that it took.
async fn outcome(api: ModelApi, replies: impl Into<Vec<Reply>>) -> (Result<u8, ErrorKind>, usize) {
    let service = ModelService::replying(replies);
    let outcome = ask(&speaking(api, &service)).await;
    (outcome.map(|verdict| verdict.score).map_err(|error| error.kind), service.requests().len())
}

fn score(score: u8) -> Reply {
    Reply::content(json!({ "score": score, "note": "" }))
}

fn busy(status: u16) -> Reply {
    Reply::status(status, "").with_header("retry-after", 0)
}

fn rejecting(message: &str) -> Reply {
    Reply::error(400, "invalid_request_error", message)
}

mod requests {
    use super::*;

    #[test]
    fn settings_are_whole_or_absent() {
        let new = |url: Option<&str>, name: Option<&str>| {
            let settings = ModelSettings { url: url.map(Into::into), name: name.map(Into::into), ..Default::default() };
            Chat::new(&settings).map(|chat| chat.is_some()).map_err(|error| error.kind)
        };
        assert_eq!((new(None, None), new(Some(""), Some(" "))), (Ok(false), Ok(false)));
        assert_eq!(new(Some("http://127.0.0.1/v1"), Some("judge")), Ok(true));
        for (url, name) in [(Some("http://127.0.0.1"), None), (None, Some("m")), (Some("localhost:80/v1"), Some("m"))] {
            assert_eq!(new(url, name), Err(ErrorKind::Usage));
        }
    }

    #[tokio::test]
    async fn the_api_and_the_path_follow_from_the_url() {
        for (base, path) in [
            ("/v1/", "/v1/chat/completions"),
            ("/v1/chat/completions", "/v1/chat/completions"),
            ("/v1?api-version=1", "/v1/chat/completions"),
            ("/anthropic", "/anthropic/v1/messages"),
            ("/anthropic/v1", "/anthropic/v1/messages"),
        ] {
            let service = ModelService::replying([score(7)]);
            let url = Some(service.url().replace("/v1", base));
            ask(&chat(ModelSettings { url, ..settings(&service) })).await.unwrap();
            assert_eq!(service.requests()[0].path, path);
        }
    }

    #[tokio::test]
    async fn each_api_gets_its_own_key_header_and_schema_field() {
        let service = ModelService::replying([score(7)]);
        for api in APIS {
            let chat = speaking(api, &service);
            tokio::spawn(async move { ask(&chat).await }).await.unwrap().unwrap();
        }
        let [openai, anthropic] = &service.requests()[..] else { panic!("one call for each API") };
        assert_eq!(openai.header("authorization"), Some(&*format!("Bearer {KEY}")));
        assert_eq!(openai.body["response_format"]["json_schema"]["schema"].to_string(), schema_text::<Verdict>());
        assert_eq!((anthropic.header("x-api-key"), anthropic.header("authorization")), (Some(KEY), None));
        assert_eq!(anthropic.body["output_config"]["format"]["schema"].to_string(), schema_text::<Verdict>());
        for request in [openai, anthropic] {
            assert_eq!((request.system(), request.user()), ("Score the task.\n\nReply in JSON.", QUESTION));
            assert_eq!((&request.body["max_tokens"], request.body.get("temperature")), (&json!(200), None));
        }
    }

    #[test]
    fn schemas_are_strict_and_small() {
        /// Not for the model.
        #[derive(Deserialize, JsonSchema)]
        struct Report {
            #[serde(rename = "title")]
            _title: Option<String>,
            #[serde(rename = "kind")]
            _kind: Kind,
            /// Best first.
            #[serde(rename = "verdicts")]
            _verdicts: Vec<Verdict>,
        }
        #[derive(Deserialize, JsonSchema)]
        enum Kind {
            Step,
            /// What went wrong.
            Pitfall,
        }
        let verdict = json!({
            "type": "object",
            "properties": { "score": { "type": "integer" }, "note": { "type": "string" } },
            "required": ["score", "note"],
            "additionalProperties": false,
        });
        let report = json!({
            "type": "object",
            "properties": {
                "title": { "type": ["string", "null"] },
                "kind": { "type": "string", "enum": ["Step", "Pitfall"], "description": "Pitfall: What went wrong." },
                "verdicts": { "type": "array", "items": verdict, "description": "Best first." },
            },
            "required": ["title", "kind", "verdicts"],
            "additionalProperties": false,
        });
        assert_eq!(serde_json::from_str::<serde_json::Value>(&schema_text::<Report>()).unwrap(), report);
    }

    #[tokio::test]
    async fn rejected_parameters_are_replaced_and_remembered() {
        for (api, takes_object, first_calls) in [(APIS[0], true, 3), (APIS[0], false, 4), (APIS[1], false, 2)] {
            let service = ModelService::start(move |request| match request.body["response_format"]["type"].as_str() {
                _ if request.body.get("output_config").is_some() => rejecting("output_config: not permitted"),
                _ if api == ModelApi::OpenAi && request.body.get("max_tokens").is_some() => {
                    rejecting("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
                }
                Some(format) if format == "json_schema" || !takes_object => rejecting("response_format is unavailable"),
                _ => score(7),
            });
            let chat = speaking(api, &service);
            ask(&chat).await.unwrap();
            assert_eq!(service.requests().len(), first_calls);
            ask(&chat).await.unwrap();
            let [again] = &service.requests()[first_calls..] else { panic!("the second question takes one call") };
            assert!(again.system().contains(&schema_text::<Verdict>()));
            assert_eq!(again.body.get("response_format").is_some(), takes_object);
        }
    }

    #[tokio::test]
    async fn a_change_that_did_not_help_is_forgotten() {
        let service = ModelService::replying([vec![rejecting("bad schema"); 3], vec![score(7)]].concat());
        let chat = chat(settings(&service));
        assert_eq!(ask(&chat).await.unwrap_err().kind, ErrorKind::Invalid);
        ask(&chat).await.unwrap();
        assert_eq!(service.requests()[3].body, service.requests()[0].body);
    }

    #[tokio::test]
    async fn ollama_is_recognised_and_never_sent_more_than_it_holds() {
        let (ollama, other) = (ModelService::start_as_ollama(|_| score(7)), ModelService::replying([score(7)]));
        assert_eq!(chat(settings(&other)).context_tokens().await, 32_000);
        assert_eq!(chat(ModelSettings { context_tokens: Some(900), ..settings(&ollama) }).context_tokens().await, 900);
        let chat = chat(settings(&ollama));
        assert_eq!(chat.context_tokens().await, 4096);

        let error = chat.ask(&prompt(&"word ".repeat(4000)), &Calls::default(), |_: &Verdict| Ok(())).await;
        assert_eq!((error.unwrap_err().kind, ollama.requests().len()), (ErrorKind::TooLarge, 0));
        ask(&chat).await.unwrap();
        assert!(ollama.requests()[0].system().contains(&schema_text::<Verdict>()));
    }

    #[tokio::test]
    async fn every_call_is_metered() {
        for api in APIS {
            let (service, meter) = (ModelService::replying([busy(503), score(7)]), Calls::default());
            speaking(api, &service).ask(&prompt(QUESTION), &meter, |_: &Verdict| Ok(())).await.unwrap();
            let usage = Usage {
                prompt_tokens: PROMPT_TOKENS,
                cached_tokens: CACHED_TOKENS,
                completion_tokens: COMPLETION_TOKENS,
            };
            assert_eq!(meter.take(), [None, Some(usage)]);
        }
    }

    #[tokio::test]
    async fn missing_usage_is_estimated() {
        let answer = json!({ "choices": [{ "message": { "content": "{}" } }] });
        let (service, meter) = (ModelService::replying([Reply::status(200, answer)]), Calls::default());
        chat(settings(&service)).ask(&prompt("公众号"), &meter, |_: &Verdict| Ok(())).await.unwrap();
        let (usage, system) = (meter.take()[0].unwrap(), estimate_tokens(service.requests()[0].system()) as i64);
        assert_eq!((usage.prompt_tokens, usage.completion_tokens), (system + 3, 1));
    }
}

mod replies {
    use super::*;

    #[tokio::test]
    async fn the_answer_is_found_behind_fences_thinking_and_prose() {
        for text in [
            "```json\n{\"score\": 7}\n```",
            "<think>Perhaps {\"score\": 2, \"note\": \"too low\"}</think>\n{\"score\": 7}",
            "Perhaps {\"score\": 2, \"note\": \"too low\"}</think>{\"score\": 7}",
            "Using {braces}, {} and {\"other\": \"a long example\"}, I get { {\"score\": 7} in the end}.",
            "{\"score\": 7, \"note\": \"it wrote </think> and }\"}",
        ] {
            assert_eq!(outcome(ModelApi::OpenAi, [Reply::content(text)]).await, (Ok(7), 1), "{text}");
        }
    }

    #[tokio::test]
    async fn a_bad_reply_gets_one_repair_that_says_why() {
        for (bad, why, schema_is_added) in [
            (score(11), "score is over 10", false),
            (Reply::content(json!({ "score": "private", "note": "" })), "does not follow the schema", false),
            (Reply::content("It went well {}."), "not one JSON object", true),
            (Reply::content("{\"score\":".repeat(50_000)), "not one JSON object", true),
        ] {
            let service = ModelService::replying([bad.clone(), score(7)]);
            assert_eq!(ask(&chat(settings(&service))).await.unwrap().score, 7);
            let repair = &service.requests()[1];
            assert!(repair.user().starts_with(QUESTION) && repair.user().contains(why) && repair.user().len() < 1000);
            assert_eq!(repair.system().contains(&schema_text::<Verdict>()), schema_is_added);
            assert_eq!(outcome(ModelApi::OpenAi, [bad]).await, (Err(ErrorKind::Invalid), 2));
        }
    }

    #[tokio::test]
    async fn an_unfinished_reply_gets_more_room_once() {
        for api in APIS {
            for unfinished in [
                Reply::CutOff(r#"{"score": 1}"#.into()),
                Reply::content("<think>Perhaps {\"score\": 1}"),
                Reply::content("<think>Hmm.</think>\n"),
                Reply::content(""),
            ] {
                let service = ModelService::replying([unfinished.clone(), score(7)]);
                assert_eq!(ask(&speaking(api, &service)).await.unwrap().score, 7);
                assert_eq!(service.requests()[1].body["max_tokens"], 8192);
                assert_eq!(outcome(api, [unfinished]).await, (Err(ErrorKind::TooLarge), 2));
            }
            let past_the_limit = [Reply::CutOff(String::new()), rejecting("max_tokens must be in [1, 4096]")];
            assert_eq!(outcome(api, past_the_limit).await, (Err(ErrorKind::TooLarge), 2));
        }
    }

    #[tokio::test]
    async fn a_refusal_is_final() {
        let choice = |choice| Reply::status(200, json!({ "choices": [choice] }));
        for (api, reply) in [
            (APIS[0], choice(json!({ "message": { "content": null, "refusal": "That is private." } }))),
            (APIS[0], choice(json!({ "message": { "content": "{}" }, "finish_reason": "content_filter" }))),
            (APIS[0], Reply::error(400, "data_inspection_failed", "")),
            (APIS[1], Reply::status(200, json!({ "content": [], "stop_reason": "refusal" }))),
        ] {
            assert_eq!(outcome(api, [reply]).await, (Err(ErrorKind::Invalid), 1));
        }
    }

    #[tokio::test]
    async fn a_huge_body_is_refused() {
        assert_eq!(outcome(APIS[0], [Reply::status(200, " ".repeat(9 << 20))]).await, (Err(ErrorKind::Invalid), 1));
    }
}

mod failures {
    use super::*;

    #[tokio::test]
    async fn passing_trouble_is_retried_twice() {
        let throttle =
            Reply::error(429, "insufficient_quota", "Allocated quota exceeded").with_header("retry-after", 0);
        let hidden = Reply::status(200, json!({ "error": { "code": 502 } }));
        let odd = [throttle, hidden, Reply::status(200, "<html>"), Reply::Dropped(b"{".to_vec())];
        let cases = [408, 409, 429, 500, 503, 529].map(busy).into_iter().chain(odd).map(|reply| async move {
            assert_eq!(outcome(APIS[0], [reply.clone(), score(7)]).await, (Ok(7), 2), "{reply:?}");
            let kind = if matches!(reply, Reply::Raw { status: 429, .. }) {
                ErrorKind::Throttled
            } else {
                ErrorKind::Unavailable
            };
            assert_eq!(outcome(APIS[0], [reply]).await, (Err(kind), 3));
        });
        futures::future::join_all(cases).await;
    }

    #[tokio::test]
    async fn a_timeout_is_retried() {
        let service = ModelService::replying([score(1).after(Duration::from_secs(600)), score(7)]);
        assert_eq!(ask(&chat(ModelSettings { timeout_seconds: 2, ..settings(&service) })).await.unwrap().score, 7);
    }

    #[tokio::test]
    async fn a_long_retry_after_is_handed_to_the_caller() {
        for header in ["3600".to_owned(), httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3600))] {
            let service = ModelService::replying([Reply::status(429, "").with_header("retry-after", header)]);
            let error = ask(&chat(settings(&service))).await.unwrap_err();
            assert_eq!((error.kind, service.requests().len()), (ErrorKind::Throttled, 1));
            assert!((3000..=3600).contains(&error.retry_after.unwrap().as_secs()));
        }
    }

    #[tokio::test]
    async fn words_that_a_service_only_echoes_do_not_pause_the_key() {
        let echo = json!({"detail": [{"msg": "Field required", "input": "Why do I get invalid_api_key?"}]});
        for reply in [Reply::status(422, echo), Reply::error(403, "content_filter", "")] {
            assert_eq!(outcome(APIS[0], vec![reply; 8]).await.0, Err(ErrorKind::Invalid));
        }
    }

    #[tokio::test]
    async fn what_only_a_person_can_fix_is_refused_at_once_with_a_hint() {
        for reply in [
            Reply::error(401, KEY, &format!("{KEY} may not ask: {QUESTION}")),
            Reply::error(403, QUESTION, ""),
            Reply::status(402, "Insufficient Balance"),
            Reply::error(404, "model_not_found", ""),
            Reply::error(429, "insufficient_quota", "You exceeded your current quota"),
            rejecting("Your credit balance is too low to access the API."),
            rejecting("Model Not Exist"),
            Reply::status(307, "").with_header("location", "/elsewhere"),
        ] {
            let service = ModelService::replying([reply.clone()]);
            let error = ask(&chat(settings(&service))).await.unwrap_err();
            assert_eq!((error.kind, service.requests().len()), (ErrorKind::Refused, 1), "{reply:?}");
            assert!(error.hint.is_some() && error.message.contains("status"));
        }
    }

    #[tokio::test]
    async fn overflow_is_too_large() {
        for reply in [
            Reply::error(400, "context_length_exceeded", ""),
            rejecting("prompt is too long: 210000 tokens > 200000 maximum"),
            rejecting("Range of input length should be [1, 30720]"),
            rejecting("'max_completion_tokens' is too large: this model's maximum context length is 4096"),
            Reply::error(429, "rate_limit_exceeded", "Request too large for this model's tokens per minute"),
            Reply::error(500, "", "the request exceeds the available context size"),
            Reply::status(413, ""),
        ] {
            assert_eq!(outcome(APIS[0], [reply]).await, (Err(ErrorKind::TooLarge), 1));
        }
    }

    fn troubles() -> Vec<Reply> {
        let (format, limit) = (rejecting("response_format"), rejecting("use max_completion_tokens"));
        vec![busy(503), format.clone(), limit, format, Reply::CutOff(String::new()), busy(429), score(11)]
    }

    #[tokio::test]
    async fn the_worst_case_takes_the_stated_number_of_calls() {
        assert_eq!(outcome(APIS[0], [troubles(), vec![score(7)]].concat()).await, (Ok(7), MAX_CALLS));
    }

    proptest! {
        #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn no_order_of_troubles_takes_more(replies in Just(troubles()).prop_shuffle()) {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            let (outcome, calls) = runtime.block_on(outcome(APIS[0], replies));
            prop_assert!(outcome.is_err() && calls <= MAX_CALLS);
        }
    }
}
