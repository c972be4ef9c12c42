//! A home folder of its own for each test, driven through the real binary.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use nix::libc;
use serde_json::Value;
use tempfile::TempDir;

use super::model_service::ModelService;

pub struct Home {
    folder: TempDir,
    pub variables: Vec<(&'static str, String)>,
    /// Commands lose root's right to write everywhere.
    pub obeys_permissions: bool,
    /// The bytes of heap that a command may have.
    pub memory_cap: Option<u64>,
}

impl Home {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), variables: Vec::new(), obeys_permissions: false, memory_cap: None }
    }

    pub fn with_model(service: &ModelService) -> Self {
        let mut home = Self::new();
        home.use_model(service);
        home
    }

    pub fn use_model(&mut self, service: &ModelService) {
        self.variables.extend([("SKILLMILL_MODEL_URL", service.url()), ("SKILLMILL_MODEL", "played".into())]);
    }

    pub fn use_embedder(&mut self, service: &ModelService) {
        self.variables
            .extend([("SKILLMILL_EMBEDDING_URL", service.url()), ("SKILLMILL_EMBEDDING_MODEL", "played".into())]);
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    /// A path in the folder that holds the home, which commands take for the person's own.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.beside(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn with_input(&self, arguments: &[&str], input: &str) -> Output {
        let mut process = self.command(arguments).stdin(Stdio::piped()).spawn().unwrap();
        std::io::Write::write_all(&mut process.stdin.take().unwrap(), input.as_bytes()).unwrap();
        process.wait_with_output().unwrap()
    }

    /// Writes a file beside the home, and gives its path.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path.to_str().unwrap().to_owned()
    }

    pub fn input(&self, conversations: &[Value]) -> String {
        self.file(
            "input.jsonl",
            conversations.iter().map(|conversation| format!("{conversation}\n")).collect::<String>(),
        )
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(binary());
        restrict(&mut command, self.obeys_permissions, self.memory_cap);
        for (name, _) in
            std::env::vars().filter(|(name, _)| name.starts_with("SKILLMILL_") && !name.ends_with("_MIRROR"))
        {
            command.env_remove(name);
        }
        // The agents of whoever runs the tests are none of their business.
        command.env("HOME", self.beside("")).env("XDG_CACHE_HOME", dirs::cache_dir().unwrap());
        command
            .env_remove("CLAUDE_CONFIG_DIR")
            .env_remove("CODEX_HOME")
            .env_remove("XDG_DATA_HOME")
            .env_remove("XDG_CONFIG_HOME");
        command.envs(self.variables.iter().cloned()).arg("--home").arg(self.path()).args(arguments);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The standard output of a command that must succeed.
    pub fn run(&self, arguments: &[&str]) -> String {
        succeeded(self.command(arguments).output().unwrap())
    }

    /// The standard error of a command that must exit with `code`.
    pub fn fail(&self, code: i32, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(code), "{errors}");
        errors
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[&["--json"], arguments].concat())).unwrap()
    }

    pub fn list(&self, arguments: &[&str]) -> Vec<Value> {
        serde_json::from_value(self.json(arguments)).unwrap()
    }

    /// Learns, and checks that no work is left over.
    pub fn learn(&self, conversations: &[Value]) -> Value {
        let report = self.json(&["learn", &self.input(conversations)]);
        assert_eq!(self.count("apalis.jobs WHERE status <> 'Done' AND run_at < now() + interval '1 day'"), 0);
        report
    }

    pub fn count(&self, rows: &str) -> i64 {
        self.json(&["sql", &format!("SELECT count(*) FROM {rows}")])[0]["count"].as_i64().unwrap()
    }

    pub fn atoms_of(&self, conversation: &str) -> Vec<Value> {
        self.list(&["atoms", "list"]).into_iter().filter(|atom| atom["conversation_id"] == conversation).collect()
    }

    pub fn served(&self) -> Vec<Value> {
        self.list(&["skills", "list"]).into_iter().filter(|skill| skill["state"] != "baby").collect()
    }

    /// The one served skill, as `skills list` gives it.
    pub fn skill(&self) -> Value {
        let served = self.served();
        assert_eq!(served.len(), 1, "{served:?}");
        served[0].clone()
    }

    pub fn skill_name(&self) -> String {
        self.skill()["name"].as_str().unwrap().to_owned()
    }

    pub fn skill_text(&self) -> String {
        self.run(&["skills", "show", &self.skill_name()])
    }

    pub fn repositories(&self) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.path().join("users")).min_depth(3).max_depth(3).into_iter().flatten();
        entries
            .map(walkdir::DirEntry::into_path)
            .filter(|path| path.extension().is_some_and(|ending| ending == "git"))
            .collect()
    }

    /// The text of each file and repository in the home, apart from the database's own.
    pub fn every_file(&self) -> Vec<(PathBuf, String)> {
        let entries =
            walkdir::WalkDir::new(self.path()).into_iter().filter_entry(|entry| entry.file_name() != "postgres");
        let text = |path: &Path| match path.extension().is_some_and(|ending| ending == "git") {
            true => git(path, &["cat-file", "--batch-all-objects", "--batch"]),
            false => String::from_utf8_lossy_owned(std::fs::read(path).unwrap_or_default()),
        };
        entries.flatten().map(|entry| (entry.path().to_owned(), text(entry.path()))).collect()
    }

    /// Every row of every table, and every object of every repository.
    pub fn everything_stored(&self) -> String {
        let dump = "SELECT query_to_xml(format('SELECT * FROM %I', tablename), false, false, '')::text \
            FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'api_tokens' AND rowsecurity";
        let objects = self
            .repositories()
            .into_iter()
            .map(|repository| git(&repository, &["cat-file", "--batch-all-objects", "--batch"]));
        objects
            .chain([
                self.run(&["--json", "sql", dump]),
                self.run(&["--json", "sql", "SELECT id, job, last_result ->> 'Err' FROM apalis.jobs ORDER BY id"]),
            ])
            .collect()
    }
}

/// `TEST_BINARY` names another build to test, such as an installed one.
fn binary() -> PathBuf {
    std::env::var_os("TEST_BINARY").map_or(env!("CARGO_BIN_EXE_skillmill").into(), PathBuf::from)
}

fn restrict(command: &mut Command, obeys_permissions: bool, memory_cap: Option<u64>) {
    const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
    let restrict = move || {
        // SAFETY: both calls only narrow what the new process may do. Whoever is not root has no right to drop.
        unsafe {
            if obeys_permissions && libc::geteuid() == 0 {
                nix::errno::Errno::result(libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0))?;
            }
            if let Some(bytes) = memory_cap {
                let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
                nix::errno::Errno::result(libc::setrlimit(libc::RLIMIT_DATA, &limit))?;
            }
        }
        Ok(())
    };
    // SAFETY: the closure neither allocates nor locks.
    unsafe { command.pre_exec(restrict) };
}

pub fn git(repository: &Path, arguments: &[&str]) -> String {
    succeeded(Command::new("git").arg("--git-dir").arg(repository).args(arguments).output().unwrap())
}

pub fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Waits for something that another process is about to do.
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if holds() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    panic!("never happened: {what}");
}
