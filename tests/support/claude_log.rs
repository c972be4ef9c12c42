//! Writes Claude Code logs from a short script.
//!
//! `= DAY PROJECT` opens a log. In it, `>` is the user, `<` the assistant, `$` a command and `!` one that fails. Any
//! other word names a tool. A call's output follows ` => `, where `~N` stands for N lines of noise. `\n` is a line break.

use itertools::Itertools;
use serde_json::{Value, json};

use super::home::Home;

const NOISE: [&str; 5] = [
    "2026-03-04T10:12:{n} INFO worker {n} finished in {n}ms",
    "warning: module_{n} is deprecated and should not be used",
    "tests/case_{n}.py ........ [{n}%]",
    "#{n} [build 3/7] RUN step {n} CACHED",
    "  src/part_{n} | {n} ++--",
];

/// Gives the paths of the logs, oldest first.
pub fn write_logs(home: &Home, script: &str) -> Vec<String> {
    let write = |(number, session): (usize, &str)| {
        let (heading, lines) = session.split_once('\n').unwrap();
        let (day, project) = heading.split_once(' ').unwrap();
        let (id, directory) = (format!("s{number:02}"), format!("/Users/sam/code/{project}"));
        let messages = lines.lines().filter(|line| !line.is_empty()).flat_map(|line| messages(line, &directory));
        let mut records = messages.enumerate().map(|(index, (role, content))| {
            json!({
                "type": role, "uuid": index + 1, "parentUuid": index, "sessionId": id, "cwd": directory,
                "timestamp": format!("2026-03-{day:0>2}T09:{:02}:00Z", number % 60),
                "message": {"role": role, "content": content},
            })
        });
        home.file(&format!("{id}.jsonl"), records.join("\n"))
    };
    script.split("\n= ").skip(1).enumerate().map(write).collect()
}

fn messages(line: &str, directory: &str) -> Vec<(&'static str, Value)> {
    let line = line.replace("\\n", "\n");
    let (mark, rest) = line.split_once(' ').unwrap_or((&line, ""));
    let (argument, output) = rest.split_once(" => ").unwrap_or((rest, if mark == "Read" { "~80" } else { "" }));
    let (tool, input) = match mark {
        ">" if rest.starts_with('/') => return vec![("user", format!("<command-name>{rest}</command-name>").into())],
        ">" => return vec![("user", rest.into())],
        "<" => return vec![("assistant", json!([{"type": "text", "text": rest}]))],
        "$" | "!" => ("Bash", json!({"command": argument})),
        "Read" | "Edit" | "Write" => (mark, json!({"file_path": format!("{directory}/{argument}")})),
        "Todo" => ("TodoWrite", json!({"todos": []})),
        "Task" => (mark, json!({"prompt": argument})),
        "WebFetch" => (mark, json!({"url": argument})),
        _ => (mark, json!({"pattern": argument})),
    };
    let result =
        json!({"type": "tool_result", "tool_use_id": "t", "content": expanded(output), "is_error": mark == "!"});
    vec![
        ("assistant", json!([{"type": "tool_use", "id": "t", "name": tool, "input": input}])),
        ("user", json!([result])),
    ]
}

fn expanded(output: &str) -> String {
    let Some(counted) = output.strip_prefix('~') else { return output.into() };
    let (count, ending) = counted.split_once(' ').unwrap_or((counted, ""));
    let count: usize = count.parse().unwrap();
    let noise =
        (0..count).map(|line| NOISE[(line * 7 + count) % NOISE.len()].replace("{n}", &(line * 37 % 60).to_string()));
    noise.chain([ending.into()]).join("\n")
}
