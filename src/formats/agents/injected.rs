//! Separates what a person typed from what their agent added to the message.

use std::collections::HashSet;

use crate::domain::conversation::{Message, Role};
use crate::domain::pattern::pattern;
use crate::formats::content::{attachment, said};

/// The agent that a message was typed into.
#[derive(Clone, Copy)]
pub enum Host {
    ClaudeCode,
    Codex,
    Cursor,
    Gemini,
    OpenClaw,
    OpenCode,
}

impl Host {
    /// The turn, if anything was typed, and then what came with it.
    pub fn user_messages(self, text: &str) -> Vec<Message> {
        user_messages(self, text)
    }

    /// A tag that only other agents write was typed. Claude Code's count everywhere, as plugins for the others copy them.
    fn writes(self, tag: &str) -> bool {
        match tag {
            "skill" => matches!(self, Self::Codex | Self::OpenClaw | Self::OpenCode),
            "environment_context"
            | "user_instructions"
            | "turn_aborted"
            | "user_shell_command"
            | "subagent_notification" => matches!(self, Self::Codex),
            "user_info" | "user_query" | "attached_files" | "manually_attached_skills" => matches!(self, Self::Cursor),
            "session_context" | "state_snapshot" | "hook_context" => matches!(self, Self::Gemini),
            _ => true,
        }
    }
}

fn user_messages(host: Host, text: &str) -> Vec<Message> {
    let notice = pattern!(
        r"(?x)^\s*(\[Request\ interrupted\ by\ user[^\]]*\]\s*$ | Caveat:\ The\ messages\ below\ were\ generated
        | This\ session\ is\ being\ continued\ from\ a\ previous | Base\ directory\ for\ this\ skill:
        | \#\ AGENTS\.md\ instructions | Another\ language\ model\ started\ to\ solve | Stop\ hook\ feedback:
        | Warning:\ (apply_patch\ was\ requested|The\ maximum\ number\ of\ unified\ exec)
        | This\ is\ the\ Gemini\ CLI\.\ We\ are | System:\ Please\ continue\.\s*$ )"
    );
    if notice.is_match(text) {
        return said(Role::System, text).into_iter().collect();
    }
    let mut parts = Parts::default();
    parts.sort(host, text);
    let typed = match parts.query {
        // Where the typed text is marked, nothing around it was typed.
        Some(query) => {
            parts.outside.push_str(&parts.rest);
            query
        }
        None => {
            let preamble = pattern!(r"(?ms)\A\s*(#.*?)??^## My request for Codex:").find(&parts.rest);
            let (context, request) = parts.rest.split_at(preamble.map_or(0, |found| found.end()));
            parts.outside.push_str(context);
            format!("{} {}", parts.command, request.trim())
        }
    };
    [said(Role::User, &typed), said(Role::System, &parts.context), attachment(&parts.outside)]
        .into_iter()
        .flatten()
        .collect()
}

#[derive(Default)]
struct Parts {
    command: String,
    query: Option<String>,
    /// What the agent itself says.
    context: String,
    /// What it quotes from files, programs and other agents.
    outside: String,
    rest: String,
}

impl Parts {
    fn sort(&mut self, host: Host, mut text: &str) {
        let opening = pattern!(
            r"(?x)<(?: (?<context> system[-_]reminder | local-command-[a-z]+ | command-message | user-prompt-submit-hook
                | environment_context | user_instructions | user_info | skill | turn_aborted | session_context
                | state_snapshot | hook_context | manually_attached_skills | relevant-memories )
              | (?<outside> ide_[a-z_]+ | bash-(?:input|stdout|stderr) | task-notification | teammate-message
                | user_shell_command | subagent_notification | attached_files )
              | (?<typed> command-name | command-args | user_query | user-memory-input )
            )(?:\s[^<>]*)?>"
        );
        // A tag that is never closed is a person's mention of it. Remembering those keeps the search linear.
        let mut unclosed = HashSet::new();
        while let Some(found) = opening.captures(text) {
            let tag = found.get_match();
            let name = found.iter().skip(1).flatten().next().map_or("", |name| name.as_str());
            let closing = format!("</{name}>");
            let is_mention = !host.writes(name) || unclosed.contains(name) || text[..tag.start()].ends_with('`');
            let closed = if is_mention { None } else { text[tag.end()..].split_once(&closing) };
            let Some((inner, after)) = closed else {
                unclosed.extend((!is_mention).then_some(name));
                self.rest.push_str(&text[..tag.end()]);
                text = &text[tag.end()..];
                continue;
            };
            self.rest.push_str(&text[..tag.start()]);
            let element = [&text[tag.start()..text.len() - after.len()], "\n"];
            match name {
                "command-name" => self.command = format!("/{}", inner.trim().trim_start_matches('/')),
                "user_query" => self.query.get_or_insert_default().extend([inner.trim(), "\n"]),
                _ if found.name("typed").is_some() => self.rest.push_str(inner),
                _ if found.name("context").is_some() => self.context.extend(element),
                _ => self.outside.extend(element),
            }
            text = after;
        }
        self.rest.push_str(text);
    }
}
