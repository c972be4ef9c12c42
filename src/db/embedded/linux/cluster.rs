//! One home's database cluster: its files, and the programs that create and serve it.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use uuid::Uuid;

use super::account::{self, OWN_FOLDER};
use super::private_file;
use crate::db::embedded::USE_EXISTING_SERVER;
use crate::domain::error::{Context, Error, Result};

pub const SUPERUSER: &str = "postgres";
/// Only part of the socket's name: nothing listens on the network.
pub const PORT: u16 = 5432;

const DATA: &str = "data";
const LOG: &str = "server.log";
const PASSWORD: &str = "password";
const PID_FILE: &str = "postmaster.pid";
const UNFINISHED: &str = "unfinished-";

/// Passwords here are random, so stretching them would only slow down each connection.
const CHEAP_LOGIN: &str = "--scram_iterations=16";

/// Given at each start, so that an old home gets the settings of a new release.
const SETTINGS: &[&str] = &[
    "--listen_addresses=",
    "--unix_socket_permissions=0700",
    CHEAP_LOGIN,
    "--max_connections=200",
    "--shared_buffers=128MB",
    "--max_wal_size=256MB",
    // A log file that is reused would keep erased text. With no replicas, a table is written anew without the log.
    "--wal_recycle=off",
    "--wal_level=minimal",
    "--max_wal_senders=0",
    "--jit=off",
    "--default_toast_compression=lz4",
    // Fewer helper processes to start and stop with every command.
    "--io_method=sync",
    "--max_logical_replication_workers=0",
    // Errors quote the values that caused them, so they go to the client alone. LOG ranks above ERROR here.
    "--log_min_messages=log",
    "--log_min_error_statement=panic",
    "--log_error_verbosity=terse",
    "--log_parameter_max_length=0",
    "--log_checkpoints=off",
];

pub struct Cluster {
    folder: PathBuf,
    data: PathBuf,
    programs: PathBuf,
    /// The data folder by way of `_handle`: short enough for a socket, and right even after the home has moved.
    short_data: PathBuf,
    _handle: File,
}

impl Cluster {
    pub fn open(home: &Path, programs: PathBuf) -> Result<Self> {
        let folder = std::path::absolute(home.join("postgres")).context("finding the home folder")?;
        let handle = (DirBuilder::new().recursive(true).mode(0o700).create(&folder))
            .and_then(|()| File::open(&folder))
            .context(format!("opening {}", folder.display()))?;
        let process = fs::canonicalize("/proc/self").context("reading /proc, which the embedded PostgreSQL needs")?;
        let short_data = process.join(format!("fd/{}/{DATA}", handle.as_raw_fd()));
        Ok(Self { data: folder.join(DATA), folder, programs, short_data, _handle: handle })
    }

    pub fn data_folder(&self) -> &Path {
        &self.data
    }

    pub fn socket_folder(&self) -> &Path {
        &self.short_data
    }

    pub fn lock_file(&self, name: &str) -> Result<File> {
        private_file(&self.folder.join(name).with_extension("lock"))
    }

    pub fn password(&self) -> Result<String> {
        let path = self.folder.join(PASSWORD);
        fs::read_to_string(&path).context(format!("reading {}", path.display()))
    }

    /// Creates the data folder unless it exists. It appears whole or not at all.
    pub fn create(&self) -> Result<()> {
        if self.data.try_exists().context("looking for the database")? {
            return Ok(());
        }
        let password = Uuid::new_v4().simple().to_string();
        let mut stored = private_file(&self.folder.join(PASSWORD))?;
        (stored.write_all(password.as_bytes()).and_then(|()| stored.sync_all()))
            .and_then(|()| self.run_initdb(&password))
            .context("creating the database")
            .map_err(|error| error.with_hint(format!("mend the cause and try again, or {USE_EXISTING_SERVER}")))
    }

    fn run_initdb(&self, password: &str) -> io::Result<()> {
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            if entry.file_name().to_string_lossy().starts_with(UNFINISHED) {
                // The initdb of a killed process may still be writing there, which must not stop this one.
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        let scratch = tempfile::Builder::new().prefix(UNFINISHED).tempdir_in(&self.folder)?;
        let (data, password_copy) = (scratch.path().join(DATA), scratch.path().join(PASSWORD));
        fs::create_dir(&data)?;
        fs::write(&password_copy, password)?;
        account::hand_over(&password_copy)?;
        let output = account::command_in(&data, &self.programs.join("initdb"))?
            .args(["--pgdata", OWN_FOLDER, "--username", SUPERUSER, "--pwfile=/proc/self/fd/0"])
            .args(["--auth-local=scram-sha-256", "--auth-host=reject", "--encoding=UTF8", "--locale=C.UTF-8"])
            .args(["--set", CHEAP_LOGIN.trim_start_matches('-')])
            .stdin(File::open(password_copy)?)
            .output()?;
        if !output.status.success() {
            let said = last_lines(&output.stderr);
            return Err(io::Error::other(format!("initdb ended with {}: {said}", output.status)));
        }
        fs::rename(data, &self.data)?;
        File::open(&self.folder)?.sync_all()
    }

    /// Starts the server under its keeper. The caller has locked `running`, which proves that no server is left.
    pub fn launch(&self, running: File, leases: File) -> Result<()> {
        let log = private_file(&self.folder.join(LOG))?;
        // PostgreSQL would take a zombie, or a stranger with the number in these files, for a live server.
        for stale in [self.data.join(PID_FILE), self.data.join(format!("{}.lock", socket_name()))] {
            if stale.exists() {
                fs::remove_file(&stale).context(format!("removing {}", stale.display()))?;
            }
        }
        let mut server = account::command_in(&self.data, Path::new("/bin/sh"))
            .context("preparing the data folder")?
            .args(["-c", include_str!("keeper.sh"), "keeper"])
            .arg(self.programs.join("postgres"))
            .args(["-D", OWN_FOLDER, "-k", OWN_FOLDER, "-p", &PORT.to_string()])
            .args(SETTINGS)
            .stdin(running)
            .stdout(leases)
            .stderr(log)
            // Out of reach of the terminal's Ctrl-C, since other commands may be using the server.
            .process_group(0)
            .spawn()
            .context("starting PostgreSQL")?;
        std::thread::spawn(move || server.wait());
        Ok(())
    }

    pub fn is_ready(&self) -> bool {
        const STATUS_LINE: usize = 7;
        self.pid_file_line(STATUS_LINE).is_some_and(|status| status == "ready")
            && UnixStream::connect(self.short_data.join(socket_name())).is_ok()
    }

    /// Asks for a fast shutdown. The keeper does so too, unless someone has killed it.
    pub fn ask_to_stop(&self) {
        let pid = self.pid_file_line(0).and_then(|line| line.parse().ok());
        // In a container that shares the home with another, the number may belong to something else.
        let is_postgres = |pid: &i32| fs::read(format!("/proc/{pid}/comm")).is_ok_and(|name| name == b"postgres\n");
        if let Some(pid) = pid.filter(|pid| is_postgres(pid) && self.is_ready()) {
            let _ = kill(Pid::from_raw(pid), Signal::SIGINT);
        }
    }

    /// An error that says what the server `did`, and how its log ends.
    pub fn failure(&self, did: &str) -> Error {
        let log = self.folder.join(LOG);
        let said = last_lines(&fs::read(&log).unwrap_or_default());
        Error::unavailable(format!("the embedded PostgreSQL {did}: {said}"))
            .with_hint(format!("see {}, or {USE_EXISTING_SERVER}", log.display()))
    }

    fn pid_file_line(&self, index: usize) -> Option<String> {
        let text = fs::read_to_string(self.short_data.join(PID_FILE)).ok()?;
        Some(text.lines().nth(index)?.trim().to_owned())
    }
}

fn socket_name() -> String {
    format!(".s.PGSQL.{PORT}")
}

fn last_lines(output: &[u8]) -> String {
    String::from_utf8_lossy(output).lines().tail(6).join("; ")
}
