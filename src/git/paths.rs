//! Which files a commit may hold: none that could escape a checkout, or that `git fsck --strict` rejects.

use gix::validate::path::component::{Mode, Options};

const LONGEST_PATH: usize = 1024;
/// Git's own limit.
const LONGEST_ATTRIBUTES_LINE: usize = 2047;

/// Says what is wrong with a file, if anything.
pub fn fault(path: &str, text: &str) -> Option<String> {
    if path.len() > LONGEST_PATH {
        return Some(format!("a path is longer than {LONGEST_PATH} bytes"));
    }
    if path.contains(|character: char| character == '\\' || character.is_control()) {
        return Some("a path holds a backslash or a control character".into());
    }
    let options = Options { protect_windows: false, ..Options::default() };
    let mut names = path.split('/').peekable();
    while let Some(name) = names.next() {
        // The rules for links also refuse `.gitmodules`, whose content fsck would judge.
        if let Err(error) = gix::validate::path::component(name.into(), Some(Mode::Symlink), options) {
            return Some(format!("a path is unsafe in git ({error})"));
        }
        let is_folder = names.peek().is_some();
        if is_attributes(name) && (is_folder || text.split('\n').any(|line| line.len() > LONGEST_ATTRIBUTES_LINE)) {
            return Some(".gitattributes is a folder or has too long a line".into());
        }
    }
    None
}

/// Also true for the spellings that macOS and Windows take for the same file.
fn is_attributes(name: &str) -> bool {
    let plain = name.chars().filter(char::is_ascii).collect::<String>().to_ascii_lowercase();
    [".gitattributes", "gitatt~", "gi7d29~"].iter().any(|spelling| plain.starts_with(spelling))
}
