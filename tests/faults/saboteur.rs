//! Brings about the faults, one after another, while the users go on.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use itertools::Itertools;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use walkdir::WalkDir;

use super::site::Site;
use crate::support::dice::Dice;
use crate::support::superuser::Superuser;
use crate::support::worker::Worker;

/// Long enough for a job to use up its attempts.
const SPELL: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy)]
pub enum Fault {
    KillWorker,
    KillServer,
    KillPostgres,
    DeleteRepository,
    CorruptRepository,
    UnwritableHome,
    /// The chat model answers nothing but 500.
    Outage,
}

/// Gives the repositories that it damaged.
pub fn work(site: &Site, orders: Receiver<Fault>, mut dice: Dice) -> BTreeSet<PathBuf> {
    let (mut damaged, mut unwritable_since) = (BTreeSet::new(), None);
    loop {
        let order = orders.recv_timeout(SPELL / 20);
        let is_over = matches!(order, Err(RecvTimeoutError::Disconnected));
        let needs_disk = matches!(order, Ok(Fault::DeleteRepository | Fault::CorruptRepository));
        if unwritable_since.take_if(|since: &mut Instant| is_over || needs_disk || since.elapsed() > SPELL).is_some() {
            set_folder_modes(&site.machine.path(), 0o700);
        }
        site.processes.lock().unwrap().iter_mut().for_each(Worker::assert_running);
        let Ok(fault) = order else { if is_over { return damaged } else { continue } };
        // So that it falls into the middle of the users' next request.
        std::thread::sleep(Duration::from_millis(dice.below(100) as u64));
        match fault {
            Fault::KillWorker => {
                let successor = Worker::start(&site.machine);
                site.processes.lock().unwrap()[1 + dice.below(3)] = successor;
            }
            Fault::KillServer => {
                let mut processes = site.processes.lock().unwrap();
                drop(processes.remove(0));
                let (server, url) = Worker::serve(&site.machine);
                processes.insert(0, server);
                *site.url.lock().unwrap() = url;
            }
            Fault::KillPostgres => crash_postgres(site),
            Fault::DeleteRepository | Fault::CorruptRepository => {
                site.spare_machine.run(&["repositories", "rebuild"]);
                let Some(repository) = dice.pick(&site.machine.repositories()).cloned() else { continue };
                // A worker may be writing there, so either can fail half way, which is damage too.
                drop(match fault {
                    Fault::DeleteRepository => fs::remove_dir_all(&repository),
                    _ => corrupt(&repository, &mut dice),
                });
                damaged.insert(repository);
            }
            Fault::UnwritableHome => {
                set_folder_modes(&site.machine.path(), 0o500);
                unwritable_since = Some(Instant::now());
            }
            Fault::Outage => site.weather.begin_outage(SPELL),
        }
    }
}

/// Kills every process of the trial's own server, and starts it again.
fn crash_postgres(site: &Site) {
    let superuser = &site.platform.superuser;
    let pid_file = fs::read_to_string(superuser.server.data_folder().join("postmaster.pid")).unwrap();
    let postmaster = pid_file.lines().next().unwrap();
    let children = site.texts("SELECT pid::text FROM pg_stat_activity WHERE pid <> pg_backend_pid()");
    for pid in [postmaster].into_iter().chain(children.iter().map(String::as_str)) {
        // One of them may have ended by itself.
        let _ = kill(Pid::from_raw(pid.parse().unwrap()), Signal::SIGKILL);
    }
    std::thread::sleep(Duration::from_millis(500));
    Superuser::of(&site.platform.home).open_socket();
}

fn corrupt(repository: &Path, dice: &mut Dice) -> std::io::Result<()> {
    let files =
        WalkDir::new(repository).into_iter().flatten().filter(|entry| entry.file_type().is_file()).collect_vec();
    for file in &files {
        match dice.below(4) {
            0 => fs::write(file.path(), dice.word("junk"))?,
            1 => fs::remove_file(file.path())?,
            _ => {}
        }
    }
    fs::write(repository.join("refs/heads/main.lock"), "")
}

fn set_folder_modes(home: &Path, mode: u32) {
    for folder in WalkDir::new(home).into_iter().flatten().filter(|entry| entry.file_type().is_dir()) {
        // It may have been removed meanwhile.
        drop(fs::set_permissions(folder.path(), fs::Permissions::from_mode(mode)));
    }
}
