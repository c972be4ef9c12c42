//! The `skillmill` binary.

fn main() -> std::process::ExitCode {
    // SAFETY: no other thread exists yet. sqlx would pass this variable on, though it is meant for other databases.
    unsafe { std::env::remove_var("PGOPTIONS") };
    skillmill::cli::main()
}
