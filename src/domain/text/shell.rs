//! Takes apart the shell commands in tool calls.

use serde_json::Value;

use super::pattern;
use crate::domain::conversation::ToolCall;

/// The command line of a call to any agent's shell tool.
pub fn command_line(call: &ToolCall) -> Option<String> {
    let Ok(Value::Object(arguments)) = serde_json::from_str(&call.arguments) else {
        return pattern!(r"(?i)^(bash|shell|sh|terminal)$").is_match(&call.name).then(|| call.arguments.clone());
    };
    match arguments.get("command").or(arguments.get("cmd"))? {
        Value::String(line) => Some(line.clone()),
        Value::Array(words) => match words.iter().filter_map(Value::as_str).collect::<Vec<_>>().as_slice() {
            [_, "-c" | "-lc", line] => Some((*line).to_owned()),
            words => shlex::try_join(words.iter().copied()).ok(),
        },
        _ => None,
    }
}

/// The words of a command, with their quotes as written.
pub fn tokens(command: &str) -> impl Iterator<Item = &str> {
    pattern!(r#"(?:"(?:\\.|[^"\\])*"|'[^']*'|[^\s;])+|[;\n]"#).find_iter(command).map(|token| token.as_str())
}

/// The commands in a chain. A pipeline is one command, and so is a loop.
pub fn commands(line: &str) -> Vec<String> {
    // An inline script is written for one occasion.
    let line =
        line.split_once("<<").map_or(line, |(before, _)| before.rsplit_once("&&").map_or("", |(chain, _)| chain));
    let line = line.replace("\\\n", " ");
    let tokens: Vec<&str> = tokens(&line).collect();
    if tokens.iter().any(|token| matches!(*token, "do" | "then")) {
        return vec![tokens.join(" ").replace('\n', ";")];
    }
    let parts = tokens.split(|token| matches!(*token, "&&" | ";" | "\n"));
    parts.filter(|part| part.first().is_some_and(|first| !first.starts_with('#'))).map(|part| part.join(" ")).collect()
}

/// The program, after any variable assignments, and its operands up to the first pipe.
pub fn operands(command: &str) -> impl Iterator<Item = &str> {
    let words = tokens(command).skip_while(|token| token.contains('=')).take_while(|token| *token != "|");
    words.filter(|token| !token.starts_with('-'))
}

/// What two runs of one command have in common: the program, its subcommands and its flags.
pub fn shape(command: &str) -> String {
    let plain = pattern!("^[a-z][a-z:_-]*$");
    let mut words = operands(command);
    let program = words.next();
    let mut flags: Vec<&str> = tokens(command)
        .take_while(|token| *token != "|")
        .filter(|token| pattern!("^--?[A-Za-z]").is_match(token))
        .filter_map(|flag| flag.split('=').next())
        .collect();
    flags.sort_unstable();
    let subcommands = words.take(2).take_while(|word| plain.is_match(word));
    program.into_iter().chain(subcommands).chain(flags).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_splits_outside_quotes() {
        assert_eq!(
            commands(r#"git commit -m "a && b; c" && git log | head; ls"#),
            [r#"git commit -m "a && b; c""#, "git log | head", "ls"]
        );
    }

    #[test]
    fn runs_with_other_operands_have_one_shape() {
        assert_eq!(shape("pytest tests/a.py --count 50 -q"), shape("pytest -q tests/b.py --count 9"));
        assert_ne!(shape("git tag v1.0"), shape("git tag -a v1.0"));
    }
}
