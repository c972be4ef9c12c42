//! Finds the skills that an agent loaded from its skills folder.

use itertools::Itertools;
use serde_json::Value;

use super::conversation::{Message, Role, ToolCall};
use super::pattern::pattern;
use super::text::shell;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LoadedSkill {
    /// As the agent named it. A slash command may be the agent's own, and so name no skill at all.
    pub name: String,
    /// The message that loaded it.
    pub position: usize,
}

/// Every load, in order. A tool's output can name a skill but never load one.
pub fn loaded_skills(messages: &[Message]) -> Vec<LoadedSkill> {
    let mut loaded = Vec::new();
    for (position, message) in messages.iter().enumerate() {
        let names = match message.role {
            Role::User => slash_command(&message.text).into_iter().map(str::to_owned).collect(),
            Role::System => pattern!(r"(?m)^<skill>\s*<name>([^<\n]+)</name>")
                .captures_iter(&message.text)
                .map(|found| found[1].to_owned())
                .collect(),
            Role::Assistant if !was_refused(message, messages.get(position + 1)) => {
                message.calls.iter().flat_map(loaded_by).collect()
            }
            Role::Assistant | Role::Tool => Vec::new(),
        };
        loaded.extend(names.into_iter().unique().map(|name| LoadedSkill { name, position }));
    }
    loaded
}

/// The name in a message that opens with `/name`.
pub fn slash_command(text: &str) -> Option<&str> {
    Some(pattern!(r"^/([A-Za-z][\w:-]*)(\s|$)").captures(text)?.get(1)?.as_str())
}

fn was_refused(message: &Message, next: Option<&Message>) -> bool {
    message.calls.len() == 1 && next.is_some_and(|next| next.role == Role::Tool && next.text.starts_with("Error"))
}

fn loaded_by(call: &ToolCall) -> Vec<String> {
    let in_paths = |text: &str| -> Vec<String> {
        let path = pattern!(r"skills[/\\]+([\w.-]+)[/\\]+SKILL\.md");
        path.captures_iter(text).map(|found| found[1].to_owned()).collect()
    };
    if pattern!("(?i)^(skill|activate_skill|slashcommand)$").is_match(&call.name) {
        let arguments: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
        let named = ["skill", "name", "command"].iter().find_map(|key| arguments[key].as_str());
        named
            .and_then(|name| name.trim_start_matches('/').split_whitespace().next())
            .map(str::to_owned)
            .into_iter()
            .collect()
    } else if let Some(line) = shell::command_line(call) {
        let prints = pattern!(r"(?i)^(cat|bat|head|less|more|nl|sed -n|type|Get-Content) [^>]*(2>.*)?$");
        shell::commands(&line)
            .iter()
            .filter(|command| prints.is_match(command))
            .flat_map(|command| in_paths(command))
            .collect()
    } else if pattern!("(?i)^(read|view)").is_match(&call.name) {
        in_paths(&call.arguments)
    } else {
        Vec::new()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn calling(name: &str, arguments: Value) -> Message {
        let calls = vec![ToolCall { name: name.into(), arguments: arguments.to_string() }];
        Message { calls, ..Message::new(Role::Assistant, "") }
    }

    #[test]
    fn each_agents_way_to_load_a_skill_is_found() {
        let messages = [
            Message::new(Role::User, "/ship the fix"),
            Message::new(Role::System, "<skill>\n<name>ship</name>\n<path>x</path>\nSteps\n</skill>"),
            calling("Skill", json!({"skill": "ship"})),
            calling("skill", json!({"name": "ship"})),
            calling("activate_skill", json!({"name": "ship"})),
            calling("Read", json!({"file_path": r"C:\me\.claude\skills\ship\SKILL.md"})),
            calling("exec_command", json!({"cmd": "pwd && sed -n '1,200p' ~/.agents/skills/ship/SKILL.md"})),
        ];
        let expected: Vec<_> =
            (0..messages.len()).map(|position| LoadedSkill { name: "ship".into(), position }).collect();
        assert_eq!(loaded_skills(&messages), expected);
    }

    #[test]
    fn naming_writing_or_failing_to_load_a_skill_is_no_load() {
        let messages = [
            Message::new(Role::User, "/tmp/skills/ship/SKILL.md is out of date"),
            calling("Edit", json!({"file_path": "skills/ship/SKILL.md"})),
            calling("Bash", json!({"command": "cat draft.md > skills/ship/SKILL.md; ls skills/ship/SKILL.md"})),
            Message::new(Role::Tool, "<skill>\n<name>ship</name></skill>"),
            calling("Skill", json!({"skill": "ship"})),
            Message::new(Role::Tool, "Error: Unknown skill: ship"),
        ];
        assert_eq!(loaded_skills(&messages), []);
    }
}
