//! Puts a case to a real agent: a command that the operator names.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use itertools::Itertools;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use walkdir::WalkDir;

use super::runner::{Task, enclosed};
use crate::domain::error::{Context, Error, ErrorKind, Result};
use crate::domain::gate::bundle::File;
use crate::domain::gate::digest;
use crate::domain::gate::results::{Answer, RunnerId};
use crate::domain::origin::RUNNER_FOLDER;
use crate::domain::redact::redact;
use crate::domain::skill_document::SKILL_FILE;
use crate::models::meter::estimate_tokens;
use crate::models::private_scratch;

const MAX_OUTPUT_BYTES: usize = 1 << 20;
const SKILLS_FOLDER: &str = "skills";
const LOAD_SKILLS: [&str; 5] = ["claude", "codex", "cursor-agent", "gemini", "opencode"];

/// It cannot be deserialised, so neither a skill's files nor a request can ever supply one.
pub struct Agent {
    words: Vec<String>,
    /// Its path from here, as it runs in another folder.
    program: PathBuf,
    timeout: Duration,
    hidden_variables: Vec<String>,
    /// Where agents find skills in whatever folder they run.
    skills_roots: Vec<PathBuf>,
}

impl Agent {
    /// `command` is split as a shell would split it, but no shell runs it.
    pub fn new(
        command: &str,
        timeout: Duration,
        hidden_variables: Vec<String>,
        skills_roots: Vec<PathBuf>,
    ) -> Result<Self> {
        let words = shlex::split(command).filter(|words| !words.is_empty());
        let words = words.ok_or_else(|| Error::usage("the runner's command is empty or has an open quote"))?;
        let program = match words[0].contains('/') {
            true => std::path::absolute(&words[0]).context("finding the runner")?,
            false => words[0].clone().into(),
        };
        Ok(Self { words, program, timeout, hidden_variables, skills_roots })
    }

    pub fn id(&self) -> RunnerId {
        let program = self.program.file_name().unwrap_or_default().to_string_lossy().into_owned();
        RunnerId::Command { program, digest: digest(&self.words) }
    }

    /// An agent that has a skill installed would use it for the answers that are to be without it.
    pub fn require_without(&self, skill: &str) -> Result<()> {
        let loads_skills = LOAD_SKILLS.iter().any(|name| self.program.ends_with(name));
        let mut folders = self.skills_roots.iter().map(|root| root.join(skill));
        match folders.find(|folder| loads_skills && folder.join(SKILL_FILE).exists()) {
            Some(folder) => Err(Error::invalid(format!(
                "the runner would also use {} when it is to have no skill; move that away for the run",
                folder.display()
            ))),
            None => Ok(()),
        }
    }

    /// Runs it in a new folder that holds the skill and the input files, with the prompt on standard input.
    pub async fn answer(&self, task: &Task<'_>) -> Result<Answer> {
        let folder = private_scratch(RUNNER_FOLDER).tempdir().context("making a folder for the runner")?;
        let mut given = task.inputs.iter().map(|&(path, file)| (path.to_owned(), file)).collect_vec();
        let mut parts = vec![task.case.system_prompt.clone()];
        if let Some(skill) = task.skill {
            let place = format!("{SKILLS_FOLDER}/{}", skill.name);
            given.extend(skill.shipped().map(|(path, file)| (format!("{place}/{path}"), file)));
            let instructions = enclosed(&format!("{place}/{SKILL_FILE}"), skill.instructions()?);
            parts.push(format!("Follow this skill where it applies. Its other files are beside it.\n\n{instructions}"));
        }
        parts.push(task.case.prompt.clone());
        parts.extend(task.inputs.iter().map(|(path, _)| format!("Input file: {path}")));
        let prompt = parts.iter().filter(|part| !part.trim().is_empty()).join("\n\n") + "\n";
        given
            .iter()
            .try_for_each(|(path, file)| place(folder.path(), path, file))
            .context("preparing the runner's folder")?;

        let start = Instant::now();
        let overdue = || Error::invalid(format!("the runner did not finish in {} s", self.timeout.as_secs()));
        let printed =
            tokio::time::timeout(self.timeout, self.run(folder.path(), &prompt)).await.map_err(|_| overdue())??;
        let millis = start.elapsed().as_millis() as u64;
        let text = with_written_files(printed, folder.path(), &given)?;
        if text.trim().is_empty() {
            return Err(Error::invalid("the runner printed and wrote nothing"));
        }
        // An agent can read the machine's secrets, and results are often committed.
        let text = redact(text.trim()).replace('\0', "");
        Ok(Answer { tokens: (estimate_tokens(&prompt) + estimate_tokens(&text)) as u64, text, millis })
    }

    async fn run(&self, folder: &Path, prompt: &str) -> Result<String> {
        let mut command = tokio::process::Command::new(&self.program);
        command.args(&self.words[1..]).current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        for name in &self.hidden_variables {
            command.env_remove(name);
        }
        #[cfg(unix)]
        command.process_group(0);
        let cannot_start =
            |error| Error::new(ErrorKind::Refused, format!("starting the runner {}: {error}", self.words[0]));
        let mut child = command.kill_on_drop(true).spawn().map_err(cannot_start)?;
        #[cfg(unix)]
        let _group = child.id().map(Group);
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let write = async move {
            // An agent that exits without reading is judged by its exit status.
            drop(input.write_all(prompt.as_bytes()).await);
            Ok(())
        };
        let read = async {
            let mut printed = Vec::new();
            output
                .take(MAX_OUTPUT_BYTES as u64 + 1)
                .read_to_end(&mut printed)
                .await
                .context("reading from the runner")?;
            if printed.len() > MAX_OUTPUT_BYTES { Err(too_much()) } else { Ok(printed) }
        };
        let ((), printed) = tokio::try_join!(write, read)?;
        match child.wait().await.context("waiting for the runner")? {
            status if status.success() => Ok(String::from_utf8_lossy_owned(printed)),
            status => Err(Error::invalid(format!("the runner ended with {status}"))),
        }
    }
}

/// Ends whatever the agent started, however its run ends.
#[cfg(unix)]
struct Group(u32);

#[cfg(unix)]
impl Drop for Group {
    fn drop(&mut self) {
        // It fails when nothing is left to end.
        let _ = nix::sys::signal::killpg(nix::unistd::Pid::from_raw(self.0 as i32), nix::sys::signal::SIGKILL);
    }
}

fn place(folder: &Path, path: &str, file: &File) -> std::io::Result<()> {
    if !Path::new(path).components().all(|part| matches!(part, std::path::Component::Normal(_))) {
        return Err(std::io::Error::other(format!("{path} leaves it")));
    }
    let path = folder.join(path);
    std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
    let mut options = std::fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if file.is_executable { 0o755 } else { 0o644 });
    std::io::Write::write_all(&mut options.write(true).create(true).truncate(true).open(path)?, &file.bytes)
}

/// An agent often puts its work in a file and prints only that it did.
fn with_written_files(mut output: String, folder: &Path, given: &[(String, &File)]) -> Result<String> {
    let is_shown = |entry: &walkdir::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    for entry in WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().filter_entry(is_shown) {
        let entry = entry.context("reading the runner's folder")?;
        if !entry.file_type().is_file() {
            continue;
        }
        let path = entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_string_lossy();
        let mut file = File::default();
        let source =
            std::fs::File::open(entry.path()).map(|source| std::io::Read::take(source, MAX_OUTPUT_BYTES as u64));
        source
            .and_then(|mut source| std::io::Read::read_to_end(&mut source, &mut file.bytes))
            .context("reading the runner's files")?;
        let was_given = |(name, old): &(String, &File)| {
            *name == path && old.bytes[..old.bytes.len().min(MAX_OUTPUT_BYTES)] == file.bytes
        };
        if !given.iter().any(was_given) {
            output += &format!("\n\n{}", enclosed(&path, file.text().unwrap_or("(not text)")));
        }
        if output.len() > MAX_OUTPUT_BYTES {
            return Err(too_much());
        }
    }
    Ok(output)
}

fn too_much() -> Error {
    Error::too_large(format!("the runner's output has more than {} MiB", MAX_OUTPUT_BYTES >> 20))
}
