//! The `skillmill` binary.

/// The system's allocator keeps what each thread has freed, so a server's memory would grow with its work.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // SAFETY: no other thread exists yet. sqlx would pass this variable on, though it is meant for other databases.
    unsafe { std::env::remove_var("PGOPTIONS") };
    skillmill::cli::main()
}
