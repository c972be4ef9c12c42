//! xskill's `traj_*.md`: a preamble, then a Markdown section for each message and tool call.
//!
//! That form has no system messages or ratings, so ours are marked with comments.

mod escape;
mod read;
mod write;

use super::Format;
pub use write::to_markdown;

pub(super) const FORMAT: Format = Format { name: "xskill's traj_*.md", claims: read::claims, read: read::read };

const USER: &str = "## User";
const INITIAL_QUERY: &str = "## Initial Query";
const ASSISTANT: &str = "## Assistant";
const SYSTEM: &str = "## System <!-- not a turn -->";
const TOOL_CALL: &str = "## Tool Call:";
const TOOL_OUTPUT: &str = "## Tool Output:";
const SKILL_MARKER: &str = "<!-- xskill:";
const RATING: &str = "<!-- rating:";
const PROJECT: &str = "**cwd**:";
