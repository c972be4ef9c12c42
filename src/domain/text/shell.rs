//! Takes apart the shell commands in tool calls.

use serde_json::Value;

use super::language::cues;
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
    let message = pattern!(r#"(?s)"\$\(cat <<-? ?['"]?\w+['"]?\n.*?\n\s*\w+\n\s*\)""#);
    let line = message.replace_all(line, "\"<text>\"");
    // An inline script is written for one occasion.
    let line =
        line.split_once("<<").map_or(&*line, |(before, _)| before.rsplit_once("&&").map_or("", |(chain, _)| chain));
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

/// The command without a last stage that only keeps its output short.
pub fn without_trimming(command: &str) -> &str {
    let trimming = pattern!(r"( 2>&1| 2>/dev/null)?( \| (head|tail)( -n)?( -?\d+)?| \| cat)?$");
    &command[..trimming.find(command).map_or(command.len(), |found| found.start())]
}

pub fn only_browses(command: &str) -> bool {
    only(command, |stage| cues().browsing.marks(stage))
}

pub fn only_glances(command: &str) -> bool {
    only(command, |stage| cues().glance.marks(stage))
}

/// Whether a pipeline opens with such a stage, and does nothing with its output but look.
fn only(command: &str, opens: impl Fn(&str) -> bool) -> bool {
    let tokens: Vec<&str> = tokens(command).collect();
    let mut stages = tokens.split(|token| matches!(*token, "|" | "||")).map(|stage| stage.join(" "));
    !tokens.iter().any(|token| token.starts_with('>') || matches!(*token, "-delete" | "-exec"))
        && stages.next().is_some_and(|first| opens(&first))
        && stages.all(|stage| cues().browsing.marks(&stage) || cues().glance.marks(&stage))
}

/// The program that does the work and its subcommands, such as `gh pr create`, however it was started.
pub fn action(command: &str) -> String {
    // Options that say where to work may stand before the subcommand.
    let place = pattern!(r"^(\S+)( (-[Cfnpw]|--(context|filter|namespace|profile)) [^\s-]\S*| -[\w-]+=\S+)+");
    let command = place.replace(cues().runner.strip(command), "$1");
    let mut words = tokens(&command);
    let program = words.next().map(|program| program.rsplit('/').next().unwrap_or(program));
    // What follows git's subcommand is a branch or a remote.
    let depth = if program == Some("git") { 1 } else { 2 };
    let subcommands = words.take(depth).take_while(|word| is_subcommand(word));
    program.into_iter().chain(subcommands).collect::<Vec<_>>().join(" ")
}

fn is_subcommand(word: &str) -> bool {
    pattern!("^[a-z][a-z0-9:_-]*$").is_match(word)
}

/// What two runs of one command have in common: the program, its subcommands and its flags.
pub fn shape(command: &str) -> String {
    let mut flags: Vec<&str> = tokens(command)
        .take_while(|token| *token != "|")
        .filter(|token| pattern!("^--?[A-Za-z]").is_match(token))
        .filter_map(|flag| flag.split('=').next())
        .collect();
    flags.sort_unstable();
    flags.insert(0, "");
    action(command) + &flags.join(" ")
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
    fn a_quoted_message_and_a_trimmed_output_leave_the_command_whole() {
        let line = "git commit -m \"$(cat <<'EOF'\nfix: a && b\nEOF\n)\" && git push";
        assert_eq!(commands(line), [r#"git commit -m "<text>""#, "git push"]);
        assert_eq!(without_trimming("make test 2>&1 | tail -n 20"), "make test");
    }

    #[test]
    fn work_is_told_from_looking_and_from_how_it_was_started() {
        assert!(only_browses("grep -rn 'a > b' src | head -5") && only_glances("git status --short"));
        assert!(!only_browses("cat dump.sql | psql") && !only_browses("echo 3 > VERSION"));
        assert_eq!(action("CI=1 uv run alembic upgrade head"), action(".venv/bin/alembic upgrade head --sql"));
        assert_eq!(action("kubectl -n edge rollout status deploy/web"), "kubectl rollout status");
    }

    #[test]
    fn runs_with_other_operands_have_one_shape() {
        assert_eq!(shape("pytest tests/a.py --count 50 -q"), shape("pytest -q tests/b.py --count 9"));
        assert_ne!(shape("git tag v1.0"), shape("git tag -a v1.0"));
    }
}
