//! Embeds each line of a file with the local model, for `embedder.py`, and prints the time and the vectors.

use std::sync::Arc;
use std::time::Instant;

use serde_json::json;
use skillmill::domain::progress::Silent;
use skillmill::models::embedding::local::Local;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Some(path) = std::env::args().nth(1).filter(|argument| !argument.starts_with('-')) else {
        eprintln!("benches/embedder.py runs this benchmark.");
        return Ok(());
    };
    let texts = std::fs::read_to_string(path)?.lines().map(str::to_owned).collect();
    let cache = dirs::cache_dir().ok_or("there is no cache folder")?.join("skillmill");
    let embedder = Local::new(None, &cache, Arc::new(Silent))?;
    embedder.loaded().await?;
    let start = Instant::now();
    let vectors = embedder.embed(texts).await?;
    println!("{}", json!(start.elapsed().as_secs_f64()));
    vectors.iter().for_each(|vector| println!("{}", json!(vector)));
    Ok(())
}
