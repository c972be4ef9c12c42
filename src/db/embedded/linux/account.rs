//! Who runs PostgreSQL, which refuses to run as root, and how that account reaches its files.

use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use nix::unistd::{Gid, Uid, setgid, setgroups, setuid};
use walkdir::WalkDir;

const NOBODY: u32 = 65534;

/// How a program from [`command_in`] names its folder.
///
/// The kernel resolves this without looking at the folders above. So the data stays in a home that the account
/// cannot enter, and the socket's path is short however long the home's is.
pub const OWN_FOLDER: &str = "/proc/self/cwd";

/// A command that runs inside `folder` as the folder's owner, and inherits no settings.
pub fn command_in(folder: &Path, program: &Path) -> io::Result<Command> {
    let mut command = Command::new(program);
    command.current_dir(folder).env_clear().env("PATH", "/usr/bin:/bin").env("TZ", "UTC");
    if is_root() {
        hand_over(folder)?;
        let owner = fs::metadata(folder)?;
        let (user, group) = (Uid::from_raw(owner.uid()), Gid::from_raw(owner.gid()));
        // `Command::uid` would give up root before entering the folder.
        // SAFETY: the closure makes three system calls, and neither allocates nor locks.
        unsafe {
            command.pre_exec(move || {
                setgroups(&[])?;
                setgid(group)?;
                Ok(setuid(user)?)
            });
        }
    }
    Ok(command)
}

/// Gives a file or folder of root's to the unprivileged account. Anyone else's stays theirs.
pub fn hand_over(path: &Path) -> io::Result<()> {
    if fs::metadata(path)?.uid() == 0 {
        // The top goes last, so an interrupted hand-over is done again.
        for entry in WalkDir::new(path).contents_first(true) {
            lchown(entry?.path(), Some(NOBODY), Some(NOBODY))?;
        }
    }
    Ok(())
}

/// Whether the account can run programs from below `folder`, a canonical path.
pub fn can_reach(folder: &Path) -> bool {
    !is_root() || folder.ancestors().all(|above| fs::metadata(above).is_ok_and(|found| found.mode() & 0o001 != 0))
}

/// Lets every account read and run what is in `folder`, whatever the umask was.
pub fn open_to_all(folder: &Path) -> io::Result<()> {
    for entry in WalkDir::new(folder) {
        let entry = entry?;
        if !entry.path_is_symlink() {
            let mode = if fs::metadata(entry.path())?.mode() & 0o100 == 0 { 0o644 } else { 0o755 };
            fs::set_permissions(entry.path(), fs::Permissions::from_mode(mode))?;
        }
    }
    Ok(())
}

fn is_root() -> bool {
    Uid::effective().is_root()
}
