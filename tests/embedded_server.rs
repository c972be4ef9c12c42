//! The private PostgreSQL: its life cycle, its privacy, and its recovery from being killed.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use skillmill::db::embedded::{Options, Server};
use skillmill::domain::error::{Error, ErrorKind};
use skillmill::domain::progress::{Progress, Silent, Unit};
use sqlx::{Connection, PgConnection};
use tempfile::{TempDir, tempdir};

use crate::support::home::eventually;

fn options(home: &Path) -> Options {
    Options { home: home.to_owned(), cache: dirs::cache_dir().unwrap().join("skillmill"), mirror: None }
}

async fn start(home: &Path) -> Server {
    Server::start(&options(home), Arc::new(Silent)).await.unwrap()
}

async fn failure(options: &Options) -> Error {
    Server::start(options, Arc::new(Silent)).await.err().expect("the server must not start")
}

async fn connect(server: &Server) -> PgConnection {
    PgConnection::connect_with(&server.connect_options()).await.unwrap()
}

async fn run(server: &Server, statements: &'static str) {
    sqlx::raw_sql(statements).execute(&mut connect(server).await).await.unwrap();
}

async fn text(server: &Server, query: &'static str) -> String {
    sqlx::query_scalar(query).fetch_one(&mut connect(server).await).await.unwrap()
}

const WRITE_NOTE: &str = "CREATE TABLE notes AS SELECT 'kept' AS note";
const READ_NOTE: &str = "SELECT note FROM notes";

fn pid_file(home: &Path) -> PathBuf {
    home.join("postgres/data/postmaster.pid")
}

fn server_pid(home: &Path) -> Pid {
    Pid::from_raw(fs::read_to_string(pid_file(home)).unwrap().lines().next().unwrap().parse().unwrap())
}

fn running_lock(home: &Path) -> File {
    File::open(home.join("postgres/running.lock")).unwrap()
}

fn assert_stopped_cleanly(home: &Path) {
    assert!(running_lock(home).try_lock().is_ok(), "a server process is left");
    assert!(!pid_file(home).exists());
}

/// A cache of its own that the unprivileged account can reach, so that root installs there too.
fn empty_cache() -> TempDir {
    let cache = tempdir().unwrap();
    fs::set_permissions(&cache, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    cache
}

#[tokio::test]
async fn serves_pgvector_privately_and_keeps_values_out_of_its_log() {
    let home = tempdir().unwrap();
    let server = start(home.path()).await;
    run(&server, "CREATE EXTENSION vector; CREATE TABLE names (name text PRIMARY KEY)").await;
    assert_eq!(text(&server, "SELECT ('[0,3]'::vector <-> '[4,0]')::text").await, "5");
    let settings = "SELECT string_agg(name || '=' || setting, ' ' ORDER BY name) FROM pg_settings
                    WHERE name IN ('fsync', 'jit', 'listen_addresses', 'max_connections', 'server_encoding')";
    assert_eq!(
        text(&server, settings).await,
        "fsync=on jit=off listen_addresses= max_connections=200 server_encoding=UTF8"
    );

    assert!(PgConnection::connect_with(&server.connect_options().password("wrong")).await.is_err());
    let password = home.path().join("postgres/password");
    assert_eq!(fs::read_to_string(&password).unwrap(), server.password());
    assert_eq!(fs::metadata(password).unwrap().mode() & 0o777, 0o600);
    let data = fs::metadata(server.data_folder()).unwrap();
    assert_eq!(data.mode() & 0o777, 0o700);
    assert_ne!(data.uid(), 0);

    for failing in ["SELECT $1::text::int, 'confidential'", "INSERT INTO names VALUES ($1), ($1)"] {
        assert!(sqlx::query(failing).bind("confidential").execute(&mut connect(&server).await).await.is_err());
    }
    drop(server);
    assert_stopped_cleanly(home.path());
    let log = fs::read_to_string(home.path().join("postgres/server.log")).unwrap();
    assert!(log.contains("ready to accept connections") && !log.contains("confidential"), "{log}");
}

#[tokio::test]
async fn data_moves_with_its_home_and_goes_with_it() {
    let folder = tempdir().unwrap();
    let first = folder.path().join("我的 'home', $x ".repeat(8)).join("long".repeat(50));
    let second = folder.path().join("moved");
    run(&start(&first).await, WRITE_NOTE).await;

    fs::rename(&first, &second).unwrap();
    let moved = start(&second).await;
    assert_eq!(text(&moved, READ_NOTE).await, "kept");

    // The server still runs, and may write a file into a folder that has just been emptied.
    eventually("the home is deleted", || fs::remove_dir_all(&second).is_ok());
    assert_eq!(text(&start(&second).await, "SELECT (to_regclass('notes') IS NULL)::text").await, "true");
}

#[tokio::test]
async fn leases_share_one_server_until_the_last_is_dropped() {
    let home = tempdir().unwrap();
    let (first, second) = tokio::join!(start(home.path()), start(home.path()));
    let pid = server_pid(home.path());
    run(&first, WRITE_NOTE).await;
    drop(first);
    assert_eq!(text(&second, READ_NOTE).await, "kept");
    assert_eq!(server_pid(home.path()), pid);

    let _still_open = connect(&second).await;
    drop(second);
    assert_stopped_cleanly(home.path());
}

#[tokio::test]
async fn starts_and_stops_may_overlap() {
    let home = tempdir().unwrap();
    run(&start(home.path()).await, "CREATE TABLE visits ()").await;
    let visit_often = || async {
        for _ in 0..8 {
            run(&start(home.path()).await, "INSERT INTO visits DEFAULT VALUES").await;
        }
    };
    tokio::join!(visit_often(), visit_often(), visit_often());
    assert_eq!(text(&start(home.path()).await, "SELECT count(*)::text FROM visits").await, "24");
    assert_stopped_cleanly(home.path());
}

#[tokio::test]
async fn a_killed_server_is_started_again_for_old_leases_too() {
    let home = tempdir().unwrap();
    let old = start(home.path()).await;
    run(&old, WRITE_NOTE).await;
    kill(server_pid(home.path()), Signal::SIGKILL).unwrap();
    running_lock(home.path()).lock().unwrap();
    // As after a reboot, when the recorded number belongs to some other process.
    fs::write(pid_file(home.path()), "1\n").unwrap();

    let new = start(home.path()).await;
    assert_eq!(text(&old, READ_NOTE).await, "kept");
    drop((new, old));
    assert_stopped_cleanly(home.path());
}

const HOLDER_HOME: &str = "SKILLMILL_TEST_HOLDER_HOME";

/// Runs the test below in another process, as a shell runs a foreground job, until it holds a lease.
fn spawn_holder(home: &Path) -> Child {
    let mut holder = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "embedded_server::the_server_ends_with_its_last_process", "--nocapture"])
        .env(HOLDER_HOME, home)
        .envs([("PGHOST", "/missing"), ("PGPORT", "1"), ("PGUSER", "other"), ("PGPASSWORD", "wrong")])
        .envs([("PGDATABASE", "other"), ("PGSSLMODE", "require"), ("PGDATA", "/missing")])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .process_group(0)
        .spawn()
        .unwrap();
    assert!(BufReader::new(holder.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap().ends_with("holding")));
    holder
}

fn end(mut holder: Child, signal: Signal) {
    killpg(Pid::from_raw(holder.id().try_into().unwrap()), signal).unwrap();
    holder.wait().unwrap();
}

#[tokio::test]
async fn the_server_ends_with_its_last_process() {
    if let Some(home) = std::env::var_os(HOLDER_HOME) {
        let server = start(home.as_ref()).await;
        println!("{}", text(&server, "SELECT 'holding'").await);
        std::io::stdin().lines().next();
        return;
    }
    let home = tempdir().unwrap();
    let starter = spawn_holder(home.path());
    let pid = server_pid(home.path());
    let joiner = spawn_holder(home.path());

    end(starter, Signal::SIGINT);
    run(&start(home.path()).await, WRITE_NOTE).await;
    assert_eq!(server_pid(home.path()), pid);

    end(joiner, Signal::SIGKILL);
    running_lock(home.path()).lock().unwrap();
    assert!(!pid_file(home.path()).exists());
}

#[tokio::test]
async fn a_server_that_cannot_start_says_why() {
    let home = tempdir().unwrap();
    drop(start(home.path()).await);
    fs::write(home.path().join("postgres/data/PG_VERSION"), "9\n").unwrap();
    let error = failure(&options(home.path())).await;
    assert!(error.message.contains("incompatible"), "{error}");
    assert!(error.hint.unwrap().contains("server.log"));
}

#[derive(Default)]
struct BytesSeen(AtomicU64);

impl Progress for BytesSeen {
    fn update(&self, _task: &str, done: u64, _total: Option<u64>, unit: Unit) {
        assert_eq!(unit, Unit::Bytes);
        self.0.store(done, Ordering::Relaxed);
    }
}

#[tokio::test]
async fn half_made_installations_and_databases_are_made_again() {
    let (home, cache) = (tempdir().unwrap(), empty_cache());
    let options = Options { cache: cache.path().to_owned(), ..options(home.path()) };
    let seen = Arc::new(BytesSeen::default());
    drop(Server::start(&options, seen.clone()).await.unwrap());
    assert!(seen.0.load(Ordering::Relaxed) > 10_000_000);

    let mut entries = fs::read_dir(&cache).unwrap().map(|entry| entry.unwrap().path());
    let installation = entries.find(|path| path.join("installed-at").exists()).unwrap();
    fs::remove_file(installation.join("installed-at")).unwrap();
    fs::remove_file(installation.join("bin/postgres")).unwrap();
    let unfinished = home.path().join("postgres/unfinished-1");
    fs::rename(home.path().join("postgres/data"), &unfinished).unwrap();

    let seen = Arc::new(BytesSeen::default());
    let server = Server::start(&options, seen.clone()).await.unwrap();
    assert_eq!(text(&server, "SELECT current_user::text").await, "postgres");
    assert_eq!(seen.0.load(Ordering::Relaxed), 0, "the downloads are reused");
    assert!(!unfinished.exists());
}

#[tokio::test]
async fn a_bad_mirror_is_reported() {
    let (home, cache) = (tempdir().unwrap(), empty_cache());
    let from = |mirror: String| Options { home: home.path().into(), cache: cache.path().into(), mirror: Some(mirror) };
    assert_eq!(failure(&from("mirror".into())).await.kind, ErrorKind::Usage);

    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mirror = format!("http://{}/channel", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new()).into_future());
    let error = failure(&from(mirror.clone())).await;
    assert_eq!(error.kind, ErrorKind::Unavailable);
    assert!(error.message.contains(&format!("{mirror}/")), "{error}");
    assert!(error.hint.unwrap().contains("SKILLMILL_DATABASE_URL"));
}
