use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{REDACTED, redact, redact_conversation};
use crate::domain::conversation::{Conversation, Message, Role, ToolCall};

/// Each secret is between ⟦ and ⟧.
const SECRETS: &[&str] = &[
    "postgres://app:⟦p@ss9⟧@db.internal:5432/shop",
    "https://api.example.com/v1?token=⟦a1b2c3d4e5⟧&secret=⟦f6g7h8i9j0⟧&page=2",
    "curl -H 'Authorization: Basic ⟦dXNlcjpwYXNz⟧' -u admin:⟦letmein⟧ localhost",
    "my password is ⟦correct horse battery⟧",
    "here's my key: ⟦9f8e7d6c5b4a39281706⟧",
    "the db pass is ⟦Zebra!9911x⟧",
    "login with admin / ⟦Summ3r2024!⟧",
    "<password>⟦hunter24x⟧</password>",
    "export DB_PASSWORD=⟦sunshine⟧ && run",
    "PASSWORD=⟦supersecret⟧ redis-cli -h cache -a ⟦hunter2⟧",
    "STRIPE_KEY=⟦0a1b2c3d4e5f6a7b8c⟧",
    r#"{"user": "ann", "password": "⟦open (sesame)⟧", "api_key": "⟦9f8e7d6c5b4a⟧"}"#,
    r#""{\"client_secret\": \"⟦9f8e7d6c5b4a⟧\", \"password\": \"⟦sunshine⟧\"}""#,
    "db:\n  password: ⟦sunshine⟧\n  port: 5432",
    r#"let password: &str = "⟦sunshine⟧";"#,
    "Server=db;Password=⟦sunshine⟧;Trusted=no",
    "mysql -u root -p⟦hunter2⟧ shop",
    "deploy --password ⟦hunter2⟧ --api-key=⟦a1b2c3d4e5⟧ --token ⟦f6g7h8i9j0⟧",
    "CREATE USER ann WITH PASSWORD '⟦sunshine⟧';",
    "Charge ⟦4111 1111 1111 1111⟧, or ⟦378282246310005⟧. CVV: ⟦123⟧",
    "My password is ⟦Tr0ub4dor&3⟧.",
    "my wifi password is ⟦sunshine⟧, thanks",
    "The password for the staging box is ⟦hunter2⟧ if you need it",
    "log in with password ⟦hunter2⟧",
    "**Password:** ⟦hunter2⟧",
    "my passphrase is ⟦correct horse battery staple⟧",
    "My PIN is ⟦4821⟧ and the API key is ⟦a1b2c3d4e5⟧",
    "我的密码是⟦abc123456⟧，帮我登录",
    "数据库密码：⟦Qwer!234⟧。验证码是 ⟦884213⟧",
    "密码是“⟦芝麻开门⟧”",
];

const HARMLESS: &[&str] = &[
    "my password is wrong",
    "My password is expired, and the password is too short.",
    "The password is case-sensitive. The password is SHA256 hashed.",
    "my passphrase is not working at all",
    "我的密码是错的，密码是什么？",
    r#"password = os.environ["DB_PASSWORD"]"#,
    "connect(password=password, token=args.token, secret=get_secret(2))",
    "password: String,\npassword: Option<Vec<u8>>,\npassword: str\ntoken: Uint8Array",
    "colon_token: Token![:], session_token = args.s3_session_token",
    "max_tokens=100 total_tokens: 12345678 eos_token=\"</s>\"",
    "API_KEY=$API_KEY TOKEN=${TOKEN} PASSWORD=<password> SECRET=your-secret-here",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "PWD=/home/ann/shop2 OLDPWD=/tmp",
    r#"{"password": "Password is required"}"#,
    "pass the --password flag, or docker login --password-stdin",
    "commit 3f786850e387550fdab836ed7e6dc881de23001b at 1709251200000",
    "id 550e8400-e29b-41d4-a716-446655440000, loss 0.4111111111111111, order 4111111111111112",
    "ssh://git@example.com:22/shop.git and http://localhost:8080/@vite",
    "mkdir -p build && pip install scikit-learn task-runner-for-everything",
    "led_pin = 13",
    "starts with -----BEGIN PRIVATE KEY----- and ends alike",
];

fn unmarked(text: &str) -> String {
    text.replace(['⟦', '⟧'], "")
}

fn redacted(messages: &[Message]) -> Vec<Message> {
    let mut conversation = Conversation {
        id: "a".into(),
        project: None,
        started_at: None,
        messages: messages.into(),
        origin: Default::default(),
    };
    redact_conversation(&mut conversation);
    conversation.messages
}

/// The assistant speaks first.
fn dialogue(texts: &[impl AsRef<str>]) -> Vec<Message> {
    let roles = [Role::Assistant, Role::User].into_iter().cycle();
    roles.zip(texts).map(|(role, text)| Message::new(role, text.as_ref())).collect()
}

#[test]
fn the_secret_goes_and_the_text_around_it_stays() {
    let marked = regex::Regex::new("⟦.*?⟧").unwrap();
    let results = SECRETS.iter().map(|text| (redact(&unmarked(text)).into_owned(), marked.replace_all(text, REDACTED)));
    assert_eq!(results.filter(|(actual, expected)| actual != expected).collect::<Vec<_>>(), []);
}

#[test]
fn code_and_ordinary_talk_are_left_alone() {
    let changed: Vec<_> = HARMLESS.iter().filter(|text| redact(text) != **text).map(|text| redact(text)).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn a_key_is_known_by_its_shape_wherever_it_stands() {
    let body = "aB3dE6gH9j".repeat(4);
    let prefixes = ["sk-", "sk-ant-api03-", "sk-proj-", "sk_live_", "ghp_", "github_pat_", "xoxb-1", "AIza", "hf_"];
    let others = [["AKIA", "ABCDEFGH23456789"].concat(), format!("eyJ{body}.eyJ{body}.{body}")];
    for key in prefixes.map(|prefix| [prefix, &body].concat()).into_iter().chain(others) {
        assert_eq!(redact(&format!(r"用{key}调用\n{key}.")), format!(r"用{REDACTED}调用\n{REDACTED}."));
    }
}

#[test]
fn a_private_key_goes_whole_even_when_escaped_or_cut_short() {
    let edge = |word: &str| format!("-----{word} RSA {} KEY-----", "PRIVATE");
    let (begin, end, line) = (edge("BEGIN"), edge("END"), "MIIEow/+".repeat(8));
    for key in [
        format!("{begin}\n{line}\nAb==\n{end}"),
        format!(r"{begin}\n{line}\n{end}"),
        format!("{begin}\nProc-Type: 4,ENCRYPTED\n\n{line}\n{end}"),
        format!("{begin}\n{line}\n{line}"),
    ] {
        assert_eq!(redact(&format!("Key: {key}\nWhy?")), format!("Key: {REDACTED}\nWhy?"));
    }
}

#[test]
fn a_short_answer_to_a_request_for_a_secret_goes() {
    for (request, answer, expected) in [
        ("What is your PIN?", "4821", REDACTED),
        ("Please enter the admin password:", "It's sunshine.", "It's [REDACTED]."),
        ("Could I have your account name and your PIN, please?", "ann, 4821", "ann, [REDACTED]"),
        ("请提供您的密码。", "abc123", REDACTED),
        ("What is your password?", "I forgot it", "I forgot it"),
        ("What is your password?", "Sorry", "Sorry"),
        ("What is your order number?", "4821", "4821"),
        ("What should the password reset page use?", "Tailwind", "Tailwind"),
    ] {
        assert_eq!(redacted(&dialogue(&[request, answer]))[1].text, expected, "{request}");
    }
}

#[test]
fn a_secret_goes_where_it_recurs_later_and_never_earlier() {
    let texts =
        ["Room 4821?", "My PIN is 4821", "Using 4821 for order 948210", "DB_PASSWORD=postgres", "Start postgres"];
    let expected = [
        "Room 4821?",
        "My PIN is [REDACTED]",
        "Using [REDACTED] for order 948210",
        "DB_PASSWORD=[REDACTED]",
        "Start postgres",
    ];
    assert_eq!(redacted(&dialogue(&texts)), dialogue(&expected));
}

fn redacted_arguments(arguments: String) -> String {
    let message =
        Message { calls: vec![ToolCall { name: "run".into(), arguments }], ..Message::new(Role::Assistant, "") };
    redacted(&[message]).remove(0).calls.remove(0).arguments
}

#[test]
fn arguments_are_redacted_value_by_value() {
    let arguments = |pin: Value, secret: &str| {
        json!({"pin": pin, "login": {"password": secret}, "argv": ["--password", secret, "shop"], "max_tokens": 4096,
            "command": format!("echo \"a\"\nPGPASSWORD=\"{secret}\" psql")})
        .to_string()
    };
    assert_eq!(redacted_arguments(arguments(json!(4821), "sunshine")), arguments(json!(REDACTED), REDACTED));
    assert_eq!(redacted_arguments(r#"{ "path": "a" }"#.into()), r#"{ "path": "a" }"#);
    assert_eq!(redacted_arguments("{password: hunter2".into()), "{password: [REDACTED]");
}

fn mixed_text() -> impl Strategy<Value = String> {
    let asks = ["What is your password?", "hunter2", "4821", "password=", "\""];
    let pieces = [SECRETS, HARMLESS, &asks, &asks, &asks].concat();
    let piece = (prop::sample::select(pieces), "[ \n\"'\\\\,]?").prop_map(|(piece, glue)| unmarked(piece) + &glue);
    prop::collection::vec(piece, 0..4).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn redacting_twice_changes_nothing(text in mixed_text()) {
        let once = redact(&text);
        prop_assert_eq!(redact(&once), once.as_ref());
    }

    #[test]
    fn a_grown_conversation_keeps_its_redacted_prefix(texts in prop::collection::vec(mixed_text(), 4), cut in 0..4usize) {
        let whole = redacted(&dialogue(&texts));
        prop_assert_eq!(redacted(&dialogue(&texts[..cut])), &whole[..cut]);
        prop_assert_eq!(redacted(&whole), whole);
    }

    #[test]
    fn arguments_stay_json(text in mixed_text()) {
        let arguments = redacted_arguments(json!({"command": text, "count": 4821}).to_string());
        prop_assert!(serde_json::from_str::<Value>(&arguments).is_ok());
    }
}
